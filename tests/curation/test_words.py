"""Ranked words, and the model card."""

import json
import math

import numpy as np
import pytest

from tests.curation.helpers import edit, largest, now
from upswell.curation import edits
from upswell.curation.model_card import model_card, npmi
from upswell.settings import Settings
from upswell.text.corpus import Corpus
from upswell.text.rows import Rows
from upswell.topics.ranking import ranked
from upswell.views.words import ranked_words

# A word that is everywhere, one that is mostly here, one that is only here, and one that is not.
COUNTS = np.array([[60, 540], [30, 9], [10, 0], [0, 51]], np.float32)


@pytest.mark.parametrize(
    ("rank", "order", "best"),
    [
        ("probability", [0, 1, 2], 0.6),
        ("lift", [2, 1, 0], 0.1 / (11 / 700)),
        ("relevance", [1, 0, 2], 0.6 * math.log(0.3) + 0.4 * math.log(0.3 / (40 / 700))),
        ("frex", [1, 0, 2], 2 / 3),
        ("score", [1, 2, 0], 0.3 * math.log(0.3 / 0.015) / 2),
    ],
)
def test_each_ranking_follows_its_formula(rank, order, best):
    rows, values = ranked(COUNTS, 0, rank, 10)
    assert rows.tolist() == order
    assert values[0] == pytest.approx(best, rel=0.01)


def test_a_merged_topic_lends_its_words(monitor):
    a, b = largest(monitor, 2)
    theirs = monitor.read(ranked_words, b, "relevance", 1)["word"][0]
    assert theirs not in monitor.read(ranked_words, a, "relevance", 5)["word"]
    edit(monitor, edits.merge, [b], a)
    assert theirs in monitor.read(ranked_words, a, "relevance", 5)["word"]


def test_npmi_runs_from_never_together_to_always():
    posts = Corpus(Rows(np.arange(0, 9, 2), np.array([1, 2, 1, 2, 3, 4, 3, 5])), np.zeros((4, 1)))
    assert [npmi(posts, pair) for pair in ([1, 2], [1, 3], [3, 4])] == pytest.approx([1, -1, 0.5])


def test_the_card_has_the_overrides_and_no_secret(monitor):
    a, b, c = largest(monitor, 3)
    edit(monitor, edits.rename, a, "Refunds")
    edit(monitor, edits.merge, [b], a)
    edit(monitor, edits.reject, [c])
    settings = Settings(slack={"webhook_url": "https://127.0.0.1/s3cret"}, topics={"seed": 7})
    card = monitor.read(model_card, monitor.store, settings, now())
    assert card["overrides"] == {
        "names": {a: "Refunds"}, "themes": {}, "merged_into": {b: a}, "noise": [c], "muted": [],
    }  # fmt: skip
    assert (card["model"]["seed"], len(card["changes"])) == (7, 3)
    assert card["corpus"]["posts"]["counted"] == monitor.rates()["posts"].sum()
    assert 0 < card["quality"]["npmi"] < 1
    assert "s3cret" not in json.dumps(card)
