from typing import get_args

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from upswell.pipeline.features import Featuriser
from upswell.settings import LanguageCode, TextSettings
from upswell.text import tokens
from upswell.text.language import Language
from upswell.text.tokens import Lexicon, pair_key, word_key
from upswell.text.vectors import cosines
from upswell.text.watchlist import Watchlist

FEATURISER = Featuriser(TextSettings())
NO_MEAN = np.zeros(256, np.float32)


def terms(text, language="en"):
    lexicon = Lexicon(Language(language))
    return set(lexicon.terms(lexicon.split(pl.Series([text]))).values.tolist())


def keys(*spelled):
    stems = (term.split() for term in spelled)
    return {pair_key(*map(word_key, s)) if len(s) == 2 else word_key(s[0]) for s in stems}


@pytest.mark.parametrize(
    "text", ["My refund hasn't been received", "REFUNDS hasn’t received", "refund not received"]
)
def test_negation_is_kept_however_it_is_spelled(text):
    assert terms(text) == keys("refund", "not", "receiv", "refund not", "not receiv")


def test_hashtags_and_emoji_are_terms_and_placeholders_are_not():
    assert terms("@user #Fail. [link] 😡") == keys("fail", "😡")


def test_a_phrase_does_not_run_across_a_clause():
    assert terms("still waiting, box") == keys("still", "wait", "box", "still wait")


def test_scripts_without_spaces_give_characters_and_their_pairs():
    assert terms("退款") == keys("退", "款", "退 款")


def test_the_language_sets_the_stems_and_keeps_its_negations():
    assert terms("Die Lieferungen nicht", "de") == terms("lieferung nicht", "de")
    assert keys("nicht") <= terms("Die Lieferung nicht", "de")
    assert terms("deliveries", "none") != terms("delivery", "none")


@pytest.mark.parametrize("code", get_args(LanguageCode))
def test_every_language_loads(code):
    assert terms("zebra", code)


def test_posts_in_other_words_lie_closer_than_posts_on_other_subjects():
    texts = ["my parcel never arrived", "the delivery did not show up", "lovely helpful staff"]
    vectors = FEATURISER.of_texts(texts).centred(NO_MEAN).vectors
    near = cosines(vectors, vectors[:1] / np.float32(400))[:, 0]
    assert near[0] == pytest.approx(1, abs=0.02)
    assert near[1] > near[2] + 0.1


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.text(st.characters(exclude_categories=["Cs"]), max_size=30), min_size=1, max_size=6)
)
def test_a_post_has_the_same_features_alone_and_in_any_batch(texts):
    together = FEATURISER.of_texts(texts).centred(NO_MEAN)
    for text, own_terms, vector in zip(texts, together.terms, together.vectors, strict=True):
        alone = FEATURISER.of_texts([text]).centred(NO_MEAN)
        assert alone.terms.values.tolist() == own_terms.tolist()
        assert len(set(own_terms.tolist())) == len(own_terms)
        assert (alone.vectors[0] == vector).all()


def test_the_word_cache_is_bounded_and_emptying_it_changes_nothing(monkeypatch):
    monkeypatch.setattr(tokens, "CACHED_WORDS", 50)
    featuriser = Featuriser(TextSettings())
    before = featuriser.of_texts(["late parcel"])
    for number in range(20):
        featuriser.of_texts([" ".join(f"word{number}x{n}" for n in range(20))])
        assert len(featuriser.lexicon.words) <= 70
    after = featuriser.of_texts(["late parcel"])
    assert (after.vectors == before.vectors).all()
    assert (after.terms.values == before.terms.values).all()


def test_the_watchlist_matches_whole_words_in_order_within_one_post():
    lexicon = Lexicon(Language("en"))
    watchlist = Watchlist(["caught fire", "on fire", "burn"], lexicon)
    posts = [
        "It CAUGHT FIRE!",
        "fire caught",
        "I caught",
        "fire sale",
        "burned me",
        "Burnley",
        "on fire",
    ]
    hits = watchlist.hits(lexicon.split(pl.Series(posts)))
    assert {phrase: rows.tolist() for phrase, rows in hits.items()} == {
        "caught fire": [0],
        "on fire": [6],
        "burn": [4],
    }


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(" \nab'’#@user[link]ΣΑ好́ﬁ.1😀", max_size=25), max_size=6))
def test_splitting_chunk_by_chunk_gives_the_words_of_the_whole_text(texts):
    lexicon, column = FEATURISER.lexicon, pl.Series(texts, dtype=pl.String)
    split = [[lexicon.words[number] for number in post] for post in lexicon.split(column)]
    assert split == tokens.normalise(column).str.extract_all(tokens._TOKEN).to_list()


def test_words_keep_their_numbers_while_the_cache_grows():
    lexicon, spelled = Lexicon(Language("none")), [f"w{n}" for n in range(50_000)]
    lexicon.split(pl.Series([" ".join(spelled[:5_000])]))
    words = lexicon.split(pl.Series([" ".join(reversed(spelled)), " ".join(spelled)]))
    assert [lexicon.words[number] for number in words.values] == spelled[::-1] + spelled
