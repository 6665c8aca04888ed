"""The word-intrusion test: if a topic makes sense, people can spot a word that is not its own.

Chang, Boyd-Graber, Gerrish, Wang and Blei (2009), "Reading tea leaves".
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import polars as pl
from statsmodels.stats.proportion import proportion_confint

from upswell.analysis.scorecard.judge import Card
from upswell_connectors.errors import InputError
from upswell_connectors.files import read_table

OWN_WORDS = 5
CHANCE = 1 / (OWN_WORDS + 1)
QUESTIONS_PER_MODEL = 10
_WORDS = [f"word_{n + 1}" for n in range(OWN_WORDS + 1)]


@dataclass(frozen=True)
class Precision:
    name: str
    answers: int
    precision: float  # the share of answers that found the intruder
    low: float  # its 95% Wilson interval
    high: float


def questions(cards: Sequence[Card], near: int, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A sheet that names no model, and its key. Each method has its count nearest `near`."""
    rng, asked = Random(seed), []
    for name in dict.fromkeys(card.name for card in cards):
        card = min((c for c in cards if c.name == name), key=lambda c: abs(c.topics - near))
        topics = [words for words in card.words if len(words) >= OWN_WORDS]
        for words in rng.sample(topics, min(len(topics), QUESTIONS_PER_MODEL)):
            # A word that leads another topic, and that this one does not count among its own.
            strangers = [w for other in topics if {*other[:3]}.isdisjoint(words) for w in other[:3]]
            if strangers:
                shown = [*words[:OWN_WORDS], intruder := rng.choice(strangers)]
                rng.shuffle(shown)
                asked.append((*shown, intruder, f"{name}, {card.topics} topics"))
    rng.shuffle(asked)
    schema = dict.fromkeys([*_WORDS, "intruder", "model"], pl.String)
    key = pl.DataFrame(asked, schema, orient="row").with_row_index("question", 1)
    return key.select("question", *_WORDS, answer=pl.lit(None, pl.String)), key


def score(sheets: Sequence[Path], key_path: Path) -> list[Precision]:
    """An answer is the word, or its place from 1 to 6. A blank is passed over."""
    key = {row["question"]: row for row in _rows(key_path, "key", ("intruder", "model"))}
    marks: dict[str, list[bool]] = defaultdict(list)
    for sheet in sheets:
        rows = _rows(sheet, "sheet", ("answer",))
        for row in {row["question"]: row for row in rows if row["answer"]}.values():
            place, asked = f"{sheet}, question {row['question']}", key.get(row["question"])
            words = [_plain(row[column]) for column in _WORDS]
            if not asked or words != [_plain(asked[column]) for column in _WORDS]:
                raise InputError(
                    f"{place}: these are not the words in {key_path}. "
                    "Name the --key that was written with this sheet."
                )
            choices = {str(n): word for n, word in enumerate(words, 1)} | {w: w for w in words}
            if (answer := choices.get(_plain(row["answer"]))) is None:
                raise InputError(
                    f"{place}: {row['answer'][:40]!r} is none of its words. "
                    f"Write one of them, or its place from 1 to {len(words)}."
                )
            marks[asked["model"]].append(answer == _plain(asked["intruder"]))
    if not marks:
        raise InputError(f"{sheets[0]}: no question is answered. Fill in the column `answer`.")
    results = []
    for name, right in sorted(marks.items()):
        low, high = proportion_confint(sum(right), len(right), method="wilson")
        results.append(Precision(name, len(right), sum(right) / len(right), low, high))
    return sorted(results, key=lambda result: -result.precision)


def _rows(path: Path, what: str, columns: Sequence[str]) -> list[dict[str, str]]:
    table = {values.name.lower(): values.fill_null("") for values in read_table(path)}
    wanted = ("question", *_WORDS, *columns)
    if absent := [name for name in wanted if name not in table]:
        raise InputError(
            f"{path} has no column {absent[0]!r}, so it is no {what} from "
            "`upswell evaluate --intrusion-sheet`."
        )
    return pl.DataFrame({name: table[name] for name in wanted}).to_dicts()


def _plain(word: str) -> str:
    return word.casefold().removeprefix("'").removesuffix(".0")
