import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from upswell.calendar import DAY, HOUR, TICK
from upswell.text.corpus import Corpus
from upswell.text.rows import Rows
from upswell.trends import window as module
from upswell.trends.neighbours import nearest
from upswell.trends.surprise import NEIGHBOURS, rank_surprise
from upswell.trends.window import HISTORY, POSTS_PER_TICK, SPANS, Window, thinned


def frame(times):
    plain = {"batch": 1, "author": 1, "wording": 0, "long": False, "channel": "chat", "weight": 1.0}
    rows = pl.DataFrame({"created_at": times, "id": [f"p{at}-{n}" for n, at in enumerate(times)]})
    return rows.with_columns(**{name: pl.lit(value) for name, value in plain.items()})


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.lists(
        st.tuples(st.integers(1, 900), st.integers(1, 40), st.booleans()), min_size=1, max_size=12
    )
)
def test_the_window_counts_terms_rightly_through_sliding_compaction_and_rewinds(steps):
    window, now, times = Window(4, room=16), 0, np.empty(0, np.int64)

    def load(some):
        terms = Rows(np.arange(len(some) + 1), (some % 7 * 4).astype(np.uint32))
        window.append(frame(some), Corpus(terms, np.tile(some[:, None] % 7, 4).astype(np.int8)))

    for hours, count, again in steps:
        new = np.linspace(now, now + hours * HOUR - 1, count).astype(np.int64)
        times, now = np.append(times, new), now + hours * HOUR
        load(new)
        window.move_to(now)
        if again:
            window.rewind(now - DAY)
            if (times >= now - DAY).any():
                load(times[times >= now - DAY])
            window.move_to(now)
        for column, span in enumerate([*SPANS, HISTORY]):
            expected = np.bincount(times[times >= now - span] % 7, minlength=7)
            assert window.term_counts[:7, column].tolist() == expected.tolist()
        held, visible = times[times >= now - HISTORY], window.corpus(window.start, window.end)
        assert window.times[window.start : window.end].tolist() == held.tolist()
        assert (
            (visible.terms.values // 4).tolist()
            == visible.vectors[:, 0].tolist()
            == (held % 7).tolist()
        )


def test_a_busy_tick_is_sampled_the_same_in_one_piece_or_several():
    rows = frame(np.append(np.arange(2000), TICK))
    whole = thinned(rows)
    assert (whole.height, whole["weight"].sum()) == (POSTS_PER_TICK + 1, 2001)
    assert thinned(pl.concat([thinned(rows[:900]), rows[900:]])).equals(whole)


def test_posts_that_carry_only_a_date_are_not_taken_for_a_busy_tick():
    assert thinned(frame(np.zeros(2000, np.int64))).height == 2000 < module.POSTS_PER_DATE


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 1000), st.integers(1, 300))
def test_nearest_agrees_with_a_full_sort(seed, count):
    vectors = np.random.default_rng(seed).normal(0, 25, (200, 256)).astype(np.int8)
    rows, _ = nearest(vectors, 20, 200, vectors[50], count)
    dots = vectors.astype(int) @ vectors[50].astype(int)
    assert dots[rows].tolist() == sorted(dots[20:], reverse=True)[:count]


def test_chance_seldom_surprises_and_a_cluster_of_recent_neighbours_does():
    rng, starts = np.random.default_rng(0), 10_000 - 10_000 * SPANS // HISTORY
    chances = 1 - starts / 10_000
    by_chance = [
        rank_surprise(rng.integers(10_000, size=NEIGHBOURS), starts, chances)[0]
        for _ in range(3000)
    ]
    assert max(by_chance) < 11
    burst = np.append(np.full(6, 9_900), rng.integers(10_000, size=NEIGHBOURS - 6))
    surprise, span = rank_surprise(burst, starts, chances)
    assert surprise > 15
    assert SPANS[span] == DAY
