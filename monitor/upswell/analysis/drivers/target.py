"""What counts as a bad experience: `sentiment`, `rating<7`, `status=returned` or `churned`."""

import operator
import re
from dataclasses import dataclass

import polars as pl

from upswell.analysis.sample import Sample
from upswell.text import sentiment
from upswell_connectors.errors import InputError
from upswell_connectors.files import parse_numbers
from upswell_connectors.numerals import parse_rating

SENTIMENT = "sentiment"
_NEGATIVE = -0.05  # VADER's own line between neutral and negative
_FORM = re.compile(r"([^<>=!≤≥]+)(?:(<=|>=|!=|==|[<>=≤≥])([^<>=]+))?", re.S)
_SPELLINGS = {"==": "=", "≤": "<=", "≥": ">="}
_COMPARE = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "=": operator.eq, "!=": operator.ne,
}  # fmt: skip
_ANSWERS = dict.fromkeys(("1", "1.0", "y", "yes", "t", "true"), True) | dict.fromkeys(
    ("0", "0.0", "n", "no", "f", "false"), False
)


@dataclass(frozen=True)
class Target:
    column: str
    comparison: str = ""
    value: str = ""

    @classmethod
    def parse(cls, written: str) -> "Target":
        match = _FORM.fullmatch(written.strip())
        parts = match.groups("") if match else ("", "", "")
        column, comparison, value = (part.strip().strip("'\"") for part in parts)
        if not column or (comparison and not value):
            raise InputError(
                f"--target {written!r} is not understood. Write sentiment, a comparison in quotes "
                "such as 'rating<7' or 'status=returned', or the name of a yes-or-no column."
            )
        return cls(column, _SPELLINGS.get(comparison, comparison), value)

    @property
    def from_text(self) -> bool:
        return self.column.lower() == SENTIMENT and not self.comparison

    def __str__(self) -> str:
        written = f"{self.column} {self.comparison} {self.value}".strip()
        return "negative sentiment" if self.from_text else written

    def of(self, sample: Sample) -> pl.Series:
        """Whether each post is a case; null where that is unknown."""
        if self.from_text:
            return _negative(sample)
        cells = sample.answers(self.column, "--target")
        if not self.comparison:
            cases = cells.str.to_lowercase().replace_strict(_ANSWERS, default=None)
            return self._read(cells, cases, f"yes or no. Compare it, as in '{self.column}=VALUE'")
        as_ratings = pl.Series([cell and parse_rating(cell) for cell in cells], dtype=pl.Float64)
        compare, numbers = _COMPARE[self.comparison], parse_numbers(cells).fill_null(as_ratings)
        limit = parse_numbers(pl.Series([self.value]))[0]
        if self.comparison in ("=", "!=") and (limit is None or not numbers.count()):
            return pl.Series(compare(cells.str.to_lowercase(), self.value.lower()))
        if limit is None:
            raise InputError(f"--target: {self.value!r} is no number, so use = or != with it.")
        return self._read(cells, compare(numbers, limit), "a number. Compare text with = or !=")

    def _read(self, cells: pl.Series, cases: pl.Series, wanted: str) -> pl.Series:
        """A stray "unknown" is a missing value. Many of them, or a 3 for yes or no, are not."""
        unread = cells.filter(cases.is_null()).drop_nulls()
        if len(unread) > cases.count() or parse_numbers(unread).count():
            raise InputError(
                f"--target: column {self.column!r} holds {unread[0][:40]!r}, which is not {wanted}."
            )
        return cases


def _negative(sample: Sample) -> pl.Series:
    if sample.text.language != sentiment.LANGUAGE:
        raise InputError(
            f"--target sentiment reads English only, and text.language is "
            f"{sample.text.language!r}. Use a column, as in --target 'rating<3'."
        )
    negative: pl.Series = pl.Series(sentiment.polarity(sample.posts["text"].to_list())) <= _NEGATIVE
    language = sample.posts["language"].fill_null("und")
    readable = language.str.contains(r"^(en|eng|english|und)\b")
    return negative.set(~readable, None)
