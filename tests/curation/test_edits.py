from datetime import timedelta

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.curation.helpers import FIRST_WEEKS, assert_consistent, edit, largest, now, split_at
from upswell.curation import edits
from upswell.curation.undo import undo
from upswell.store import changes, mutes, topics
from upswell.views.themes import weekly_themes
from upswell.views.topics import topic_list
from upswell_connectors.errors import InputError


def posts_by_topic(monitor):
    return dict(monitor.rates().group_by("topic_id").agg(pl.sum("posts")).rows())


def test_a_merge_and_a_rejection_move_the_posts_of_every_week(monitor):
    (a, b, c), before = largest(monitor, 3), posts_by_topic(monitor)
    edit(monitor, edits.merge, [a], b)
    edit(monitor, edits.reject, [c])
    after = posts_by_topic(monitor)
    assert (after[b], after[0]) == (before[a] + before[b], before[0] + before[c])
    assert a not in after and c not in after
    assert_consistent(monitor)


def test_changes_survive_learning_and_a_restart(monitor):
    a, b, c, d = largest(monitor, 4)
    edit(monitor, edits.rename, a, "  Refunds,\n late ")
    edit(monitor, edits.merge, [b], a)
    edit(monitor, edits.reject, [c])
    edit(monitor, edits.group, [a, d], "Money")
    version = monitor.rates()["model_version"].max()
    monitor.replay(split_at(FIRST_WEEKS)[1])
    assert monitor.rates()["model_version"].max() > version
    listed = {row["topic_id"]: row for row in monitor.read(topic_list, True).to_dicts()}
    assert (listed[a]["label"], listed[a]["theme"]) == ("Refunds, late", "Money")
    assert [listed[t]["status"] for t in (a, b, c, d)] == ["active", "merged", "noise", "active"]


def test_a_theme_sums_its_topics_and_keeps_its_first_spelling(monitor):
    a, b, c = largest(monitor, 3)
    edit(monitor, edits.group, [a], "Money")
    edit(monitor, edits.group, [b], "MONEY")
    edit(monitor, edits.merge, [c], b)
    themes = monitor.read(weekly_themes)
    parts = monitor.rates().filter(pl.col("topic_id").is_in([a, b]))
    summed = parts.group_by("week").agg(pl.sum("posts", "per_10k_orders")).sort("week")
    assert set(themes["theme"]) == {"Money"}
    assert themes["posts"].to_list() == summed["posts"].to_list()
    assert themes["per_10k_orders"].to_list() == pytest.approx(summed["per_10k_orders"].to_list())


def test_a_merge_cannot_close_a_loop_and_nor_can_its_undoing(monitor):
    a, b, c = largest(monitor, 3)
    with pytest.raises(InputError, match="under itself"):
        edit(monitor, edits.merge, [a], a)
    edit(monitor, edits.merge, [a], b)
    edit(monitor, edits.merge, [b], c)
    with pytest.raises(InputError, match="under itself"):
        edit(monitor, edits.merge, [c], a)
    undo(monitor.store, now())
    moved = edit(monitor, edits.merge, [a], c)
    edit(monitor, edits.merge, [b], c)
    with monitor.store.write() as connection:
        changes.set_column(connection, b, "counted_as", a)
    with pytest.raises(InputError, match="under itself"):
        undo(monitor.store, now(), moved.id)


def test_an_earlier_change_is_undone_unless_a_later_one_rests_on_it(monitor):
    a, b = largest(monitor, 2)
    first, other = edit(monitor, edits.rename, a, "One"), edit(monitor, edits.rename, b, "Other")
    second = edit(monitor, edits.rename, a, "Two")
    with pytest.raises(InputError, match=f"Change {second.id} .* Undo it first"):
        undo(monitor.store, now(), first.id)
    undo(monitor.store, now(), other.id)
    undo(monitor.store, now())
    assert [monitor.read(topics.read)[t].name for t in (a, b)] == ["One", None]
    with pytest.raises(InputError, match="already undone"):
        undo(monitor.store, now(), second.id)


def test_undoing_a_mute_brings_back_the_one_that_it_replaced(monitor):
    (a,), until = largest(monitor), now() + timedelta(days=3)
    edit(monitor, edits.mute, a, until, "known fault")
    (first,) = monitor.read(mutes.active, now())
    edit(monitor, edits.mute, a, None, None)
    edit(monitor, edits.unmute, a)
    assert monitor.read(mutes.active, now()) == []
    undo(monitor.store, now())
    assert [mute.expires_at for mute in monitor.read(mutes.active, now())] == [None]
    undo(monitor.store, now())
    (again,) = monitor.read(mutes.active, now())
    assert (again.topic_id, again.expires_at, again.reason) == (a, first.expires_at, "known fault")


@pytest.mark.parametrize("name", ["", " \n", "x" * 121, "a\x00b", "caf\udce9"])
def test_a_name_that_is_no_text_is_refused_and_not_logged(monitor, name):
    with pytest.raises(InputError, match="The name"):
        edit(monitor, edits.rename, largest(monitor)[0], name)
    assert monitor.read(changes.read) == []


_IDS = st.integers(1, 4)
_SOME = st.lists(_IDS, min_size=1, max_size=3)
_WORD = st.sampled_from(["a", "B", "{0}", None])
_EDITS = st.one_of(
    st.tuples(st.just(edits.rename), _IDS, _WORD),
    st.tuples(st.just(edits.group), _SOME, _WORD),
    st.tuples(st.just(edits.merge), _SOME, _IDS),
    st.tuples(st.just(edits.reject), _SOME),
)


@settings(
    max_examples=30,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(_EDITS, max_size=8))
def test_any_edits_keep_the_totals_and_undo_to_the_start(monitor, steps):
    before, total, made = monitor.read(topics.read), monitor.rates()["posts"].sum(), 0
    for step in steps:
        try:
            edit(monitor, *step)
            made += 1
        except InputError:
            continue
    shown = monitor.rates()
    assert shown["posts"].sum() == total
    assert all(
        monitor.read(topics.read)[t].counted_as is None for t in set(shown["topic_id"]) - {0}
    )
    for _ in range(made):
        undo(monitor.store, now())
    assert monitor.read(topics.read) == before
