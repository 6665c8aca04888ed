import numpy as np
import pytest

from tests.streams import retailer
from upswell.pipeline.features import Featuriser
from upswell.records import UNASSIGNED
from upswell.settings import TextSettings
from upswell.text.corpus import Signature
from upswell.topics import learning, vocabulary
from upswell.topics.model import Model
from upswell.topics.vocabulary import Vocabulary
from upswell.trends.neighbours import direction_of

FEATURISER = Featuriser(TextSettings())
NOTHING = Model.empty(np.zeros(256, np.float32))


def grown(words, model, texts, authors=None):
    authors = np.arange(len(texts)) if authors is None else np.array(authors)
    return words.grow(model, FEATURISER.lexicon, FEATURISER.of_texts(texts).words, authors)


def corpus(model, texts):
    return FEATURISER.of_texts(texts).centred(model.mean)


@pytest.fixture(scope="module")
def model():
    texts = [post["text"] for post in retailer().posts[:1000]]
    start = grown(Vocabulary(), Model.empty(FEATURISER.of_texts(texts).mean()), texts)
    return learning.refit(start, corpus(start, texts), 9, 1, np.random.default_rng(0))


def test_a_word_needs_three_authors_however_far_apart_and_is_shown_as_written():
    words = Vocabulary()
    model = grown(words, NOTHING, ["deliveries"] * 5, [1, 1, 1, 2, 2])
    assert model.spellings == ()
    assert not any(b"deliver" in array.tobytes() for array in words.to_arrays().values())
    restarted = Vocabulary.from_arrays(words.to_arrays())
    assert grown(restarted, model, ["deliveries"], [3]).spellings == ("deliveries",)


def test_phrases_are_learned_as_the_stream_runs():
    words, others = Vocabulary(), ["box", "parcel", "refund", "driver", "label", "price"]
    model = grown(words, NOTHING, others * 10)
    assert "still waiting" not in model.spellings
    model = grown(words, model, [f"I am still waiting. {other}" for other in others])
    assert "still waiting" in model.spellings


def test_the_vocabulary_is_bounded_and_keeps_the_terms_in_use(model, monkeypatch):
    monkeypatch.setattr(vocabulary, "MOST_TERMS", 200)
    made_up = [f"zq{a}{b}" for a in "bcdfghjklm" for b in "bcdfghjklm"]
    smaller = grown(Vocabulary(), model, made_up * 3)
    assert len(smaller.terms) == 200
    assert {"refund", "zqbb"} <= set(smaller.spellings)
    row = model.spellings.index("refund")
    assert (smaller.counts[smaller.spellings.index("refund")] == model.counts[row]).all()


def test_learning_leaves_the_published_version_frozen(model):
    posts = corpus(model, [post["text"] for post in retailer().posts[1000:1256]])
    before = model.score(posts).proportions
    learner, _ = learning.update(model, posts)
    assert (model.score(posts).proportions == before).all()
    assert (learner.score(posts).proportions != before).any()
    assert (Model.from_arrays(model.to_arrays()).score(posts).proportions == before).all()


def test_a_post_that_fits_nothing_is_unassigned(model):
    scores = model.score(corpus(model, ["...", "photosynthesis in ferns", "where is my refund"]))
    assert scores.topic_ids[:2].tolist() == [UNASSIGNED, UNASSIGNED]
    assert scores.proportions.sum(axis=1) == pytest.approx([0, 0, 1], abs=1e-5)


def test_a_refit_adds_topics_and_old_ids_keep_their_subjects(model):
    posts = corpus(model, [post["text"] for post in retailer().posts[:2000]])
    larger = learning.refit(model, posts, 11, 50, np.random.default_rng(0))
    assert larger.topic_ids.tolist() == [*model.topic_ids.tolist(), 50, 51]
    assert np.median(np.sum(larger.centroids[:9] * model.centroids, axis=1)) > 0.95


def test_a_narrow_topic_takes_only_the_posts_inside_its_signature(model):
    members = corpus(model, ["the kettle caught fire", "my kettle is on fire", "kettle fire"])
    born = model.with_topic(99, members, Signature(direction_of(members.vectors), 0.6))
    others = corpus(model, [post["text"] for post in retailer().posts[:300]])
    assert born.score(corpus(model, ["kettle burst into fire"])).topic_ids.tolist() == [99]
    assert (born.score(others).topic_ids == model.score(others).topic_ids).all()


def test_a_duplicate_merges_into_the_older_topic_unless_it_is_protected(model):
    twin = Signature(model.centroids[2], 0.5)
    doubled = model.with_topic(99, corpus(model, ["refund"]), twin)
    merged, moves = learning.merge_duplicates(doubled, protected=set(model.topic_ids.tolist()))
    assert moves == {99: model.topic_ids[2]}
    assert merged.topic_ids.tolist() == model.topic_ids.tolist()
    assert learning.merge_duplicates(doubled, set(doubled.topic_ids.tolist()))[1] == {}
