"""What the studies' commands share: options, the check for the extra, and showing results."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from upswell.cli import output
from upswell_connectors.errors import InputError

if TYPE_CHECKING:
    from upswell.analysis.comparison import Progress
    from upswell.report.blocks import Section

DEFAULT_LIMIT = 20_000  # posts: more cost minutes, and move the figures little
_EXTRA = ("sklearn", "imblearn", "statsmodels", "tomotopy")

Posts = Annotated[
    Path | None, typer.Argument(help="A file or folder of posts. Without it, the stored posts.")
]
Page = Annotated[
    Path | None, typer.Option("--out", metavar="FILE", help="Also write a page of HTML.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seeds all that is random.")]
Limit = Annotated[int, typer.Option(min=100, help="Study the latest posts only, up to this many.")]


def require_extra() -> None:
    if absent := [name for name in _EXTRA if not find_spec(name)]:
        raise InputError(
            f"This command needs {absent[0]}. Install it with: pip install 'upswell[analysis]'"
        )


def check_destinations(
    state: Path, inputs: Sequence[Path | None], outputs: Sequence[tuple[str, Path | None]]
) -> None:
    """Refuse now what would otherwise fail, or destroy an input, after minutes of work."""
    from upswell.store.database import SQLITE_FILE

    taken = [path for path in (*inputs, state / SQLITE_FILE) if path]
    for flag, path in outputs:
        if path is None:
            continue
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"{flag} {path}: name a file in a folder that exists.")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"{flag} {path}: there is no permission to write it. Name another.")
        if any(_same(path, other) for other in taken):
            raise InputError(f"{flag} {path} is already read or written here. Name another.")
        taken.append(path)


def _same(path: Path, other: Path) -> bool:
    both = path.exists() and other.exists()
    return path.samefile(other) if both else path.resolve() == other.resolve()


def refuse_mapping(posts_map: list[str] | None) -> None:
    if posts_map:
        raise InputError("--map says how to read a file. Name the file, or leave --map out.")


@contextmanager
def progress() -> Iterator["Progress"]:
    """A bar on a terminal; in a log, a line for each step."""
    if sys.stderr.isatty():
        with output.progress_bar() as show:
            yield show
    else:
        yield lambda step, done, total: output.tell(f"[{min(done + 1, total)}/{total}] {step}")


def show_sections(lead: str, sections: Sequence["Section"]) -> None:
    from upswell.report.blocks import Facts, Table, Text

    output.say(lead)
    for section in sections:
        output.say()
        output.say(section.title, "bold")
        for block in section.blocks:
            if isinstance(block, Table):
                output.show_table("", block.headers, block.rows)
            elif isinstance(block, Text):
                output.say(block.text, {"note": "dim", "notice": "bold"}.get(block.style))
            elif isinstance(block, Facts):
                for name, value, remark in block.figures:
                    output.say(f"{name}: {value} ({remark})")


def save_page(path: Path, title: str, lead: str, sections: Sequence["Section"]) -> None:
    from upswell.report.page import write_page

    write_page(path, title, lead, sections)
    output.tell(f"Wrote {path}.")
