"""Defining and splitting topics, which change the model."""

import polars as pl
import pytest

from tests.curation.helpers import (
    FIRST_WEEKS,
    assert_consistent,
    edit,
    found,
    largest,
    now,
    split_at,
    subjects_in,
)
from tests.streams import Monitor, retailer
from upswell.curation import edits
from upswell.curation.define import Definition, define
from upswell.curation.revision import revise
from upswell.curation.split import Division, split
from upswell.curation.undo import undo
from upswell.pipeline.evaluate import Evaluator
from upswell.pipeline.rebuild import rebuild
from upswell.store import changes, state, topics
from upswell.views.topics import topic_list
from upswell_connectors.errors import InputError

PACKAGING = Definition("Packaging", ["damaged box", "crushed packaging"])


def placed(monitor):
    return dict(found(monitor).select("id", "topic_id").rows())


def assert_collects(monitor, topic_id, subject, posts):
    collected = subjects_in(monitor, topic_id)
    assert (collected == subject).mean() > 0.9
    assert len(collected) > 0.5 * sum(retailer().subjects[p["id"]] == subject for p in posts)


def test_two_phrases_collect_their_subject_in_past_and_coming_weeks(tmp_path, new_store):
    monitor, (past, coming) = Monitor(tmp_path / "s", store=new_store()), split_at(FIRST_WEEKS)
    monitor.replay(past, retailer().orders)
    (made,) = define(monitor.store, now(), PACKAGING).topics
    assert_collects(monitor, made.topic_id, "damaged packaging", past)
    assert_consistent(monitor)
    monitor.replay(coming)
    assert_collects(monitor, made.topic_id, "damaged packaging", past + coming)
    assert_consistent(monitor)
    assert all(alert["topic_id"] != made.topic_id for alert in monitor.alerts())
    monitor.store.close()


def test_example_posts_define_a_topic(monitor):
    ids = [i for i in placed(monitor) if retailer().subjects[i] == "sizing"][:4]
    (made,) = define(monitor.store, now(), Definition("Sizes", example_ids=ids)).topics
    assert_collects(monitor, made.topic_id, "sizing", split_at(FIRST_WEEKS)[0])


def test_a_subject_that_nobody_has_raised_is_empty_until_they_do(monitor):
    (fire,) = define(monitor.store, now(), Definition("Fire", ["battery caught fire"])).topics
    (cards,) = define(
        monitor.store, now(), Definition("Cards", ["gift card", "zero balance"])
    ).topics
    assert found(monitor, "battered").height and (fire.posts, cards.posts) == (0, 0)
    coming = split_at(FIRST_WEEKS)[1]
    monitor.replay(coming)
    assert_collects(monitor, cards.topic_id, "gift card shows zero balance", coming)
    assert [alert["topic_id"] for alert in monitor.alerts("emerging", "rising")] == [cards.topic_id]


def test_a_preview_says_what_will_happen_and_changes_nothing(monitor):
    before = monitor.read(state.read), monitor.read(topics.read)
    preview = define(monitor.store, now(), PACKAGING, dry_run=True)
    split(monitor.store, now(), Division(largest(monitor)[0]), dry_run=True)
    assert (monitor.read(state.read), monitor.read(topics.read)) == before
    assert define(monitor.store, now(), PACKAGING).topics == preview.topics
    assert found(monitor, topic_ids=[preview.topics[0].topic_id]).height == preview.topics[0].posts


@pytest.mark.parametrize("narrow", [False, True])
def test_parts_share_out_the_whole_and_undo_restores_it(monitor, narrow):
    if narrow:
        whole = define(monitor.store, now(), PACKAGING).topics[0].topic_id
    else:
        (whole,) = largest(monitor)
    edit(monitor, edits.group, [whole], "Kept")
    before = placed(monitor)
    parts = [t.topic_id for t in split(monitor.store, now(), Division(whole, 3)).topics]
    had = {i for i, topic_id in before.items() if topic_id == whole}
    have = set(found(monitor, topic_ids=parts)["id"])
    assert len(had & have) > 0.75 * len(had | have)
    assert {monitor.read(topics.read)[part].theme for part in parts} == {"Kept"}
    assert whole not in monitor.rates()["topic_id"]
    assert_consistent(monitor)
    undo(monitor.store, now())
    assert placed(monitor) == before
    assert_consistent(monitor)
    assert split(monitor.store, now(), Division(whole)).topics[0].topic_id == parts[-1] + 1


@pytest.mark.parametrize(("weeks", "refits"), [(2, True), (FIRST_WEEKS, False)])
def test_parts_keep_their_posts_through_refits_and_learning(tmp_path, weeks, refits):
    monitor, (past, coming) = Monitor(tmp_path / "s"), split_at(weeks)
    monitor.replay(past, retailer().orders)
    parts = [t.topic_id for t in split(monitor.store, now(), Division(largest(monitor)[0])).topics]
    before = placed(monitor)
    fitted = monitor.read(state.read).progress["next_fit_posts"]
    after = placed(monitor.replay(coming))
    assert (monitor.read(state.read).progress["next_fit_posts"] > fitted) == refits
    assert set(parts) <= set(monitor.read(topic_list)["topic_id"])
    for part in parts:
        assert pl.Series([after[i] == part for i in before if before[i] == part]).mean() > 0.5
    undo(monitor.store, now())
    assert not set(parts) & set(placed(monitor).values())
    assert_consistent(monitor)


def test_phrases_steer_a_split(monitor):
    whole = define(monitor.store, now(), Definition("Both", ["refund", "wrong size"], reach=0.25))
    wanted = Division(whole.topics[0].topic_id, around=["size", "refund"])
    sizes, refunds = (t.topic_id for t in split(monitor.store, now(), wanted).topics)
    assert (subjects_in(monitor, sizes) == "sizing").mean() > 0.8
    assert (subjects_in(monitor, refunds) == "missing refund").mean() > 0.8


def test_undoing_a_definition_waits_for_what_rests_on_it(monitor):
    before = placed(monitor)
    outcome = define(monitor.store, now(), PACKAGING)
    made = outcome.topics[0].topic_id
    edit(monitor, edits.merge, [min(set(before.values()) - {0})], made)
    with pytest.raises(InputError, match="Undo that first"):
        undo(monitor.store, now(), outcome.change.id)
    with pytest.raises(InputError, match="Undo that merge first"):
        split(monitor.store, now(), Division(made))
    undo(monitor.store, now())
    split(monitor.store, now(), Division(made))
    with pytest.raises(InputError, match="Undo it first"):
        undo(monitor.store, now(), outcome.change.id)
    undo(monitor.store, now())
    undo(monitor.store, now())
    assert placed(monitor) == before
    assert define(monitor.store, now(), PACKAGING).topics[0].topic_id == made + 3


def test_a_revision_outlasts_evaluation_but_starts_again_after_a_publication(monitor):
    coming, versions = split_at(FIRST_WEEKS)[1], []

    def attempt(revision):
        versions.append(revision.catalogue.version)
        if len(versions) == 1:
            define(monitor.store, now(), PACKAGING)
        else:
            fence = monitor.read(state.read).revision
            assert monitor.replay(coming[:3]).read(state.read).revision > fence
        return revision.publish(lambda model: model, "test", lambda connection: "done")

    assert revise(monitor.store, attempt) == "done"
    assert versions == [versions[0], versions[0] + 1]
    assert_consistent(monitor)


def test_an_evaluator_that_is_running_takes_up_the_change(monitor):
    evaluator = Evaluator(monitor.store, monitor.settings)
    evaluator.catch_up()
    (made,) = define(monitor.store, now(), PACKAGING).topics
    with evaluator.evaluation() as evaluation:
        assert made.topic_id in evaluation.modeller.learner.topic_ids


@pytest.mark.parametrize(
    ("change", "wanted", "message"),
    [
        (define, Definition("x"), "Give from 1"),
        (define, Definition("x", ["the of"]), "no word that names a subject"),
        (define, Definition("x", example_ids=["nowhere"]), "no stored text has that id"),
        (split, Division(999), "no topic 999"),
        (split, Division(1, parts=1), "2 to 12 parts"),
    ],
)
def test_what_cannot_be_done_is_refused(monitor, change, wanted, message):
    with pytest.raises(InputError, match=message):
        change(monitor.store, now(), wanted)
    assert monitor.read(changes.read) == []


def test_a_topic_with_too_few_posts_is_not_split(monitor):
    (empty,) = define(monitor.store, now(), Definition("Fire", ["battery caught fire"])).topics
    with pytest.raises(InputError, match="0 stored posts do not make 2"):
        split(monitor.store, now(), Division(empty.topic_id))


def test_a_rebuild_keeps_a_definition_unless_it_starts_afresh(monitor):
    (made,) = define(monitor.store, now(), PACKAGING).topics
    rebuild(monitor.store, monitor.settings, monitor.store.text, False, print)
    assert_collects(monitor, made.topic_id, "damaged packaging", split_at(FIRST_WEEKS)[0])
    rebuild(monitor.store, monitor.settings, monitor.store.text, True, print)
    with pytest.raises(InputError, match="a rebuild has retired"):
        undo(monitor.store, now())


def test_a_definition_wins_from_learned_topics_and_says_which_narrow_ones_it_loses_to(monitor):
    (sizes,) = define(monitor.store, now(), Definition("Sizes", ["wrong size"])).topics
    (both,) = define(monitor.store, now(), Definition("Both", ["refund", "wrong size"])).topics
    assert list(both.kept_by) == [sizes.topic_id]
    assert (found(monitor, "refund")["topic_id"] == both.topic_id).mean() > 0.9
