"""What the tokeniser needs to know of a language: its stems, small words and negations."""

from collections.abc import Sequence

import Stemmer
from stop_words import get_stop_words

# The published English lists drop words that carry a complaint: "still", "down", "back", "again".
_ENGLISH_SMALL_WORDS = """
a about actually after all already also am an and another any anyone anything are as at be because
been before being both but by can could dear did do does doing during each either else etc even
ever every for from get gets getting got had has have having he hello her here hers hey hi him his
how however i i'd i'll i'm i've if im in into is it its itself ive just kindly let like me might
mine much must my myself of oh ok okay on one onto or our ours own please pls quite rather really
shall she should since so some something such than that the their theirs them then there these they
they'd they'll they're they've this those though through to u until upon ur us very via was we we'd
we'll we're we've were what when where whether which while who whom whose why will with would yes
you you'd you'll you're you've your yours amp rt
"""
_NEGATIONS = {
    "ar": "لا لم لن ليس",
    "da": "ikke ingen aldrig uden",
    "de": "nicht kein keine keinen keinem keiner nie niemals nichts ohne",
    "en": "not no never without nothing none nobody nor",
    "es": "no nunca nada sin ni ningún ninguna",
    "fi": "ei en eivät emme ilman",
    "fr": "pas jamais aucun aucune rien sans non",
    "hu": "nem sem soha nincs nélkül",
    "id": "tidak bukan belum tanpa",
    "it": "non mai nessun nessuna niente senza",
    "nb": "ikke ingen aldri uten",
    "nl": "niet geen nooit niets zonder",
    "pl": "nie nigdy bez brak",
    "pt": "não nunca nada sem nenhum nenhuma",
    "ro": "nu niciodată fără",
    "ru": "не нет никогда без ни",
    "sv": "inte ingen inget aldrig utan",
    "tr": "değil yok hiç asla",
}
DATE_STEMS = frozenset(
    """januari februari march april may june juli august septemb octob novemb decemb
    jan feb mar apr jun jul aug sep sept oct nov dec""".split()
)
_ENGLISH_NOT = frozenset(
    """aint arent cannot cant couldnt didnt doesnt dont hadnt hasnt havent isnt shouldnt wasnt
    werent wont wouldnt""".split()
)


class Language:
    """`code` is one of `settings.LanguageCode`; "none" keeps every word as it is written."""

    def __init__(self, code: str) -> None:
        self.negations = frozenset(_NEGATIONS.get(code, "").split())
        self._english = code == "en"
        self._stemmer = None
        small: list[str] = []
        if code != "none":
            self._stemmer = Stemmer.Stemmer("no" if code == "nb" else code, 0)
            small = _ENGLISH_SMALL_WORDS.split() if self._english else get_stop_words(code)
        self.small_words = frozenset(small) - self.negations

    def plain(self, word: str) -> str:
        """The word that a contraction stands for: "hasn't" is "not", "it's" is "it"."""
        if self._english and (word.endswith("n't") or word in _ENGLISH_NOT):
            return "not"
        if self._english:
            return word.removesuffix("'s")
        elided, _, rest = word.partition("'")
        return rest if rest and len(elided) <= 2 else word

    def stems(self, words: Sequence[str]) -> list[str]:
        return list(self._stemmer.stemWords(words) if self._stemmer else words)
