"""How glad or cross English text sounds. At about 0.3 ms a post, it is for samples only."""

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
CLEAR = 0.05  # VADER's own line between neutral and the rest
_READ_CHARS = 1000  # VADER's time grows with the square of a text's length
# By default praise is sent to nobody, so a complaint taken for praise would go unheard.
_PRAISE, _PRAISE_SHARE = 0.25, 0.7
# Courtesy outweighs a grievance in both lexicons: "thanks, but my refund has not arrived".
_GRIEVANCE = re.compile(
    r"\?|n['’]t\b|\b(but|however|although|unfortunately|not|no|never|nothing|nobody|cannot|cant"
    r"|dont|didnt|doesnt|hasnt|havent|isnt|wont|still|yet|please|pls|why|when will|need|waiting"
    r"|wish|hope|would (be|like|love|appreciate)|(can|could|would) (you|someone)|in advance)\b",
    re.IGNORECASE,
)


def polarity(texts: Sequence[str]) -> list[float]:
    """The mean of VADER and TextBlob for each text, from -1 to 1."""
    scorers = _scorers() if texts else ()
    return [fmean(score(_shortened(text)) for score in scorers) for text in texts]


def tones(texts: Sequence[str]) -> list[Tone]:
    """Each text's tone. Kind words around a question, a denial or a request are not praise."""
    return [_tone_of(text, score) for text, score in zip(texts, polarity(texts), strict=True)]


def tone(texts: Sequence[str]) -> Tone:
    """A group's tone: positive only if nearly all of it is praise."""
    return overall(tones([text for text in texts if text.strip()]))


def overall(each: Sequence[Tone]) -> Tone:
    if not each:
        return "unknown"
    positive, negative = (each.count(side) / len(each) for side in ("positive", "negative"))
    if positive >= _PRAISE_SHARE:
        return "positive"
    return "negative" if negative >= 1 / 3 and negative > positive else "neutral"


def _tone_of(text: str, score: float) -> Tone:
    if score >= _PRAISE and not _GRIEVANCE.search(text):
        return "positive"
    return "negative" if score <= -CLEAR else "neutral"


def _shortened(text: str) -> str:
    """A long review gives its verdict at the start or the end."""
    half = _READ_CHARS // 2
    return text if len(text) <= _READ_CHARS else f"{text[:half]} {text[-half:]}"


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
