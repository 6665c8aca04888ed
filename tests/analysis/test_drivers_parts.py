import math
import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from upswell.analysis.comparison import Examples
from upswell.analysis.drivers.associations import prevalence, together
from upswell.analysis.drivers.features import Share, TopicGroups, columns_of
from upswell.analysis.drivers.rules import read_tree
from upswell.analysis.drivers.target import Target
from upswell.analysis.drivers.traits import Trait
from upswell.analysis.drivers.tree import Grower


def selected(condition, values):
    """The posts that a reader would take the words to mean."""
    numbers = [float(n) for n in re.findall(r"-?[\d.]+", condition.replace(",", ""))]
    low = numbers[0] if "at least" in condition or " to " in condition else -math.inf
    high = numbers[-1] if "under" in condition else math.inf
    return ((values >= low) & (values < high)) | (np.isnan(values) & ("or unknown" in condition))


@settings(derandomize=True, max_examples=4, deadline=None)
@given(st.integers(0, 1000))
def test_a_rules_words_select_exactly_the_posts_that_it_counts(seed):
    rng = np.random.default_rng(seed)
    share, income = rng.uniform(0, 100, 500), rng.normal(0, 3000, 500).round(2)
    cases = (rng.random(500) < 0.05) | ((share > 60) & (income > 500) & (income < 4000))
    income[rng.random(500) < 0.1] = np.nan
    [(feature, filled)] = columns_of(Trait("income", pl.Series(income, nan_to_null=True)))
    columns = np.column_stack([share, filled])
    _, pipeline = Grower(TopicGroups(1), 12, seed).grow(Examples(columns, cases.astype(int)))
    _, leaves = read_tree(pipeline, [Share("refunds"), feature], columns, cases)
    assert len(leaves) > 2
    for conditions, rows in leaves:
        meant = [selected(c, income if "income" in c else share.round()) for c in conditions]
        assert np.array_equal(np.all(meant, axis=0), rows)


def test_rare_topics_in_small_segments_do_not_differ_by_chance():
    rng, false_finds = np.random.default_rng(0), 0
    for _ in range(10):
        mix = rng.dirichlet(np.full(30, 0.02), 2000)
        countries = Trait("country", pl.Series(rng.geometric(0.2, 2000)).cast(pl.String))
        found = prevalence(list(map(str, range(30))), mix, [countries])
        assert len(found) > 300
        false_finds += any(each.clear for each in found)
    assert false_finds <= 1


def test_a_topic_that_a_large_segment_never_mentions_is_a_clear_difference():
    mix = np.zeros((400, 1))
    mix[:60] = 1
    [found] = prevalence(["snow"], mix, [Trait("half", pl.Series(["a"] * 200 + ["b"] * 200))])
    assert (found.value, found.difference, found.clear) == ("b", pytest.approx(-0.3), True)


def test_only_topics_that_share_posts_beyond_chance_occur_together():
    mix = 0.3 * (np.random.default_rng(0).random((1000, 4)) < 0.2)
    mix[:, 1] = mix[:, 0]
    [pair] = together(list("abcd"), mix, mix[:, 0] > 0)
    assert (pair.topics, pair.negative_share) == (("a", "b"), 1)
    assert pair.lift == pytest.approx(1 / np.mean(mix[:, 0] > 0))


def test_a_value_with_few_posts_is_no_segment_and_case_makes_no_difference():
    trait = Trait.of("city", pl.Series(["Oslo"] * 15 + ["OSLO"] * 10 + ["Ann's farm"] * 3 + [None]))
    assert [(value, rows.sum()) for value, rows in trait.segments()] == [("Oslo", 25)]


@pytest.mark.parametrize("written", ["rating<=3", " rating <= 3 ", "rating≤3", "'rating<=3'"])
def test_a_target_reads_the_same_however_it_is_typed(written):
    assert Target.parse(written) == Target("rating", "<=", "3")


@pytest.mark.parametrize("seed", range(3))
def test_a_small_file_gives_no_rules_about_noise(seed):
    rng = np.random.default_rng(seed)
    columns = rng.uniform(0, 100, (400, 4))
    cases = rng.random(400) < np.where(columns[:, 0] > 50, 0.65, 0.1)
    _, pipeline = Grower(TopicGroups(1), 12, seed).grow(Examples(columns, cases.astype(int)))
    assert pipeline["tree"].get_n_leaves() == 2
