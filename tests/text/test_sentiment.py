import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from upswell.text.sentiment import polarity, tone

PRAISE = [
    "Maria on the till was wonderful, so kind and helpful.",
    "Excellent service from start to finish. Thank you!",
    "Lovely staff, great advice.",
]
COMPLAINTS = ["Terrible service, and the box was broken.", "Awful. The worst shop I have used."]


def test_polarity_is_the_mean_of_the_two_libraries():
    from textblob import TextBlob
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    texts = [*PRAISE, *COMPLAINTS, "not very good :(", "It arrived terribly late", ""]
    vader = SentimentIntensityAnalyzer()
    means = [(vader.polarity_scores(t)["compound"] + TextBlob(t).polarity) / 2 for t in texts]
    assert polarity(texts) == pytest.approx(means)


def test_scoring_leaves_nltk_unloaded_and_textblob_usable():
    script = (
        "import sys; from upswell.text.sentiment import polarity; assert polarity(['good'])[0] > 0;"
        "assert 'nltk' not in sys.modules;"
        "from textblob import TextBlob; assert TextBlob('good').polarity > 0"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "text",
    [
        "thanks, but my refund has not arrived",
        "Lovely staff, great shop. Where is my parcel?",
        "Love the jacket! Sadly it hasn’t been refunded",
        "Good morning, kindly send my order. Many thanks in advance",
        "My gift card shows a zero balance",
    ],
)
def test_a_polite_complaint_is_not_praise(text):
    assert polarity([text])[0] > 0
    assert tone([text] * 5) != "positive"


def test_a_group_is_praise_only_when_it_clearly_is():
    assert tone(PRAISE) == "positive"
    assert tone(COMPLAINTS) == "negative"
    assert tone(PRAISE + COMPLAINTS) == "neutral"
    assert tone(["The parcel came on Tuesday."]) == "neutral"
    assert tone([]) == tone([" "]) == "unknown"


def test_a_long_post_is_judged_by_its_ends():
    filler = "the parcel came on a day " * 40
    assert polarity([f"Wonderful! {filler}{'awful ' * 200_000}{filler}"])[0] > 0


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text() | st.lists(st.sampled_from(["GREAT", "awful", "!", "not", ":)"])).map(" ".join))
def test_any_text_scores_from_minus_one_to_one(text):
    assert -1 <= polarity([text])[0] <= 1
