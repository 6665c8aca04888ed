import numpy as np
import polars as pl
import pytest

from upswell.arrays import unit
from upswell.calendar import DAY, HOUR
from upswell.text.corpus import Corpus, Signature
from upswell.text.rows import Rows
from upswell.text.vectors import LENGTH
from upswell.trends.trail import Trail
from upswell.trends.window import Window

HOURS, DIMENSIONS = 40 * 24, 256


@pytest.mark.parametrize(("last_cosine", "calm"), [(0.9, False), (0.7, False), (0.0, True)])
def test_a_problem_is_over_only_when_nothing_like_it_comes(last_cosine, calm):
    """A post an hour. Every eighth is the problem's for two days, then this like it for four."""
    vectors = unit(np.random.default_rng(0).normal(size=(HOURS, DIMENSIONS)))
    subject, began, changed = unit(np.ones(DIMENSIONS)), HOURS - 144, HOURS - 96
    for hour in range(began, HOURS, 8):
        cosine = 0.9 if hour < changed else last_cosine
        vectors[hour] = cosine * subject + np.sqrt(1 - cosine**2) * vectors[hour]
    posts = pl.DataFrame({"created_at": np.arange(HOURS) * HOUR}).with_columns(
        id=pl.lit("p"), channel=None, batch=1, author=0, wording=0, long=False, weight=1.0
    )
    no_terms = Rows.of_lengths(np.zeros(HOURS, np.int64), np.empty(0, np.uint32))
    window = Window(DIMENSIONS)
    window.append(posts, Corpus(no_terms, np.clip(vectors * LENGTH, -127, 127).astype(np.int8)))
    window.move_to(40 * DAY)

    assert Trail.of(Signature(subject, reach=0.8), window, began, 6).is_calm(window) == calm
