"""Makes customers' text safe to show: one line that cannot ping, link or reorder its neighbours."""

import re
import unicodedata

# Persian, Indic scripts and emoji need the joiners; other invisible characters only disguise.
_JOINERS = "\u200c\u200d"
_INVISIBLE = ("Cc", "Cf", "Cs")
# Slack's mentions and links are written in angle brackets.
_ANGLES = str.maketrans("<>", "‹›")

# Mail clients and Slack link whatever looks like an address, even in plain text. Brackets round
# the character that makes it one stop that, and leave prices, times and versions alone.
_LINKING = re.compile(
    r"""
      (?<=[^\s.]) \. (?= [\u200c\u200d]* [^\W\d_] [^\s.,;:!?)] )   # example.com
    | (?<=[a-z0-9]) [\u3002\uff0e\uff61\u2024\ufe52] (?=[a-z]{2})  # dots that browsers accept
    | (?<=www) \. (?=\S)
    | (?<=\d) \. (?=\d{1,3}\.\d{1,3}\.\d)                          # 192.0.2.1
    | (?<=[a-z]) : (?=\S) | : (?=//)                               # https://, mailto:
    | @ (?=\S)                                                     # @channel, name@host
    | \\ (?=\\)                                                    # \\server\share
    """,
    re.IGNORECASE | re.VERBOSE,
)


def inert(text: str, limit: int) -> str:
    """Returns at most `limit` characters. HTML still needs escaping."""
    visible = "".join(
        char
        for char in text[: 10 * limit]
        if char.isspace() or char in _JOINERS or unicodedata.category(char) not in _INVISIBLE
    )
    line = _LINKING.sub(r"[\g<0>]", " ".join(visible.split()).translate(_ANGLES))
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"
