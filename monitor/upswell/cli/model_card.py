"""`upswell export model-card`."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import typer

from upswell.cli.options import DEFAULT_STATE, Config, State, opened
from upswell.cli.output import plain, show_json, show_table

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$@]")


def model_card(
    format: Annotated[
        Literal["table", "markdown", "json"],
        typer.Option("--format", help="Tables for people, Markdown to publish, or JSON."),
    ] = "table",
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """The corpus, preprocessing, version, settings, seed, quality and your overrides."""
    from upswell.curation.model_card import model_card

    with opened(state, config) as (store, settings), store.read() as connection:
        card = model_card(connection, store, settings, datetime.now(UTC))
    if format == "json":
        show_json(card)
        return
    if format == "markdown":
        print("# Model card")
    for title, headers, rows in _tables(card):
        if format == "table":
            show_table(title, headers, rows)
            continue
        print(f"\n## {title}\n")
        for row in (headers, ["---"] * len(headers), *rows):
            print("|", " | ".join(_MARKUP.sub(r"\\\g<0>", plain(cell)) for cell in row), "|")


def _tables(card: dict[str, Any]) -> Iterator[tuple[str, list[str], list[list[str]]]]:
    for name, part in card.items():
        if not part:
            continue
        if isinstance(part, dict):
            headers, rows = ["item", "value"], [[_key(k), _text(v)] for k, v in part.items()]
        elif isinstance(part[0], dict):
            headers, rows = [*map(_key, part[0])], [[*map(_text, row.values())] for row in part]
        else:
            headers, rows = ["note"], [[line] for line in part]
        yield name.capitalize(), headers, rows


def _key(name: object) -> str:
    return str(name).replace("_", " ")


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{_key(k)}: {_text(v) or 'none'}" for k, v in value.items()) or "none"
    if isinstance(value, list):
        return ", ".join(map(_text, value)) or "none"
    return "" if value is None else str(value)
