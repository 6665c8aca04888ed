"""How glad or cross English text sounds. It is too slow for every post: score samples."""

import importlib.util
import re
import runpy
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean

from upswell_alerts.settings import Tone

LANGUAGE = "en"  # of both lexicons
_CLEAR = 0.05  # VADER's own line between neutral and the rest
_READ_CHARS = 1000  # VADER's time grows with the square of a text's length
# By default praise is sent to nobody, so a complaint taken for praise would go unheard.
_PRAISE, _PRAISE_SHARE = 0.2, 0.5
# Courtesy outweighs a grievance in both lexicons: "thanks, but my refund has not arrived".
_GRIEVANCE = re.compile(
    r"\?|n['’]t\b|\b(but|however|although|unfortunately|not|no|never|nothing|nobody|cannot|cant"
    r"|dont|didnt|doesnt|hasnt|havent|isnt|wont|still|yet|please|pls|why|when will|need|waiting"
    r"|wish|hope|would (be|like|love|appreciate)|(can|could|would) (you|someone)|in advance)\b",
    re.IGNORECASE,
)


def polarity(texts: Sequence[str]) -> list[float]:
    """The mean of VADER and TextBlob for each text, from -1 to 1."""
    return [fmean(_scores(text)) for text in texts]


def tones(texts: Sequence[str]) -> list[Tone]:
    """Each text's tone. Kind words around a question, a denial or a request are not praise."""
    return [_tone_of(text) for text in texts]


def tone(texts: Sequence[str]) -> Tone:
    """A group's tone: positive only if at least half is clear praise and few complain."""
    return overall(tones([text for text in texts if text.strip()]))


def overall(each: Sequence[Tone]) -> Tone:
    if not each:
        return "unknown"
    positive, negative = (each.count(side) / len(each) for side in ("positive", "negative"))
    if positive >= _PRAISE_SHARE and negative < positive / 4:
        return "positive"
    return "negative" if negative >= 1 / 3 and negative > positive else "neutral"


def _tone_of(text: str) -> Tone:
    scores = _scores(text)
    # Both must agree: to VADER alone, "my gift card is empty" is good news.
    if min(scores) >= _PRAISE and not _GRIEVANCE.search(text):
        return "positive"
    return "negative" if fmean(scores) <= -_CLEAR else "neutral"


def _scores(text: str) -> list[float]:
    if len(text) > _READ_CHARS:  # a long review gives its verdict at the start or the end
        text = f"{text[: _READ_CHARS // 2]} {text[-_READ_CHARS // 2 :]}"
    return [score(text) for score in _scorers()]


@cache
def _scorers() -> tuple[Callable[[str], float], ...]:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    vader = SentimentIntensityAnalyzer()
    return (lambda text: vader.polarity_scores(text)["compound"], _textblob())


def _textblob() -> Callable[[str], float]:
    """TextBlob's own scorer. Importing its package would load NLTK, which takes seconds."""
    package = importlib.util.find_spec("textblob")
    assert package and package.origin
    folder = Path(package.origin).parent
    spec = importlib.util.spec_from_file_location("textblob._text", folder / "_text.py")
    assert spec and spec.loader
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    sys.modules.setdefault(spec.name, module)
    english = runpy.run_path(str(folder / "en" / "__init__.py"))
    score: Callable[[str], float] = english["polarity"]
    score("good")  # reads the lexicon now, before threads can share it
    return score
