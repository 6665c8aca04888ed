"""Remove what identifies a person before anything is stored."""

import hashlib
from collections.abc import Sequence

import numpy as np
import polars as pl

LINK = "[link]"
HANDLE = "@user"
PLACEHOLDERS = r"\[(?:link|email|card|phone)\]|@user"

# Scripts written without spaces end an address, or it would swallow the sentence around it.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_NAME = rf"[\w&&[^{_UNSPACED}]]"
_PATH = rf"[^\s{_UNSPACED}]"
_GAP = r"[\p{Zs}\p{Pd}.]"

# In order: an earlier rule takes what a later one would cut in half.
_RULES = (
    (rf"(?i)(?:[a-z]{{3,5}}://|www\.){_PATH}+", LINK),
    (rf"(?:{_NAME}|[.%+'-])+[@＠](?:{_NAME}|-)+(?:\.(?:{_NAME}|-)+)+", "[email]"),
    (rf"(?i)(?:[a-z0-9-]+\.)+[a-z]{{2,}}[/?][a-z0-9@#~_]{_PATH}*", LINK),
    (rf"[@＠]{_NAME}+(?:[.-]{_NAME}+)*|(?-u:\b)u/[A-Za-z0-9_-]{{3,}}", HANDLE),
    (rf"\+\d(?:(?:{_GAP}|[()/]){{0,3}}\d){{6,}}", "[phone]"),
    (rf"\d(?:{_GAP}{{0,3}}\d){{12,}}", "[card]"),
    # Nine digits, since a date has eight; then the usual local forms.
    (rf"\(?\d(?:(?:{_GAP}|[()]){{0,2}}\d){{8,}}|0\d{{2,4}} ?/ ?\d(?: ?\d){{4,}}", "[phone]"),
    (r"(?-u:\b)(?:\d{3}[-. ]\d{4}|\d{4} \d{4}|\d\d(?: \d\d){3})(?-u:\b)", "[phone]"),
)
# Most posts hold none of these, and are spared the rules.
_SUSPECT = r"[@＠/]|(?i:www\.)|\.[A-Za-z]{2,}\?|\d(?:[^\p{L}\d]{0,3}\d){6}"

# What sources write when they have no author. Taken for a name, it would make many people one.
_NOBODY = (
    "", "-", "0", "?", "[deleted]", "a google user", "anon", "anonymous", "customer", "guest",
    "n/a", "na", "none", "null", "unknown", "user", "verified buyer",
)  # fmt: skip


def redact(texts: pl.Series) -> pl.Series:
    """Replace e-mail addresses, links, handles, card and phone numbers with placeholders."""
    suspects = texts.str.contains(_SUSPECT).arg_true()
    if suspects.is_empty():
        return texts
    clean = pl.first()
    for pattern, placeholder in _RULES:
        clean = clean.str.replace_all(pattern, placeholder)
    return texts.clone().scatter(suspects, texts[suspects].to_frame().select(clean).to_series())


def pseudonym(name: str, key: bytes) -> int:
    """A keyed 64-bit stand-in for a name. Letter case and a leading @ make no difference."""
    return int(pseudonymise(pl.Series([name]), key, nobody=())[0])


def pseudonymise(names: pl.Series, key: bytes, nobody: Sequence[str] = _NOBODY) -> pl.Series:
    plain = names.str.strip_chars().str.strip_prefix("@").str.to_lowercase().fill_null("")
    spelled, digest = plain.cast(pl.Binary).to_list(), hashlib.blake2s
    hashes = np.frombuffer(b"".join([digest(key + name).digest() for name in spelled]), "<i8")[::4]
    return pl.Series(names.name, hashes).set(plain.is_in(nobody), None)
