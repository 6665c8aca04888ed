"""Write one HTML file that holds its styles, scripts and chart library, and can load nothing else.

write_page(path, "Drivers", "What goes with a low rating", [Section("Rules", [Table(...)])])
"""

import base64
import hashlib
import os
import re
import tempfile
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import orjson
from markupsafe import Markup

from upswell.report.blocks import Section
from upswell_connectors.errors import InputError

# Control characters, and those that reorder the text around them.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_OPENING = b"<!doctype html>"
_OTHER_FORMATS = (".pdf", ".docx", ".pptx", ".xlsx", ".csv", ".json", ".png")


def write_page(path: Path, title: str, lead: str, sections: Sequence[Section]) -> None:
    """A page of titled sections. Raises InputError if the file cannot be written."""
    write_html(path, render("sections.html", title=title, lead=lead, sections=sections))


def render(template: str, own_scripts: Sequence[str] = (), /, **context: Any) -> str:
    """Fill a template that extends page.html. No script runs but those named."""
    scripts = [
        files("plotly").joinpath("package_data", "plotly.min.js").read_text("utf-8"),
        *map(_asset, ("page.js", *own_scripts)),
    ]
    digests = (base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests)
    # Plotly styles its charts inline. With every source closed, a style can fetch nothing.
    policy = (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )
    shell = {"scripts": map(Markup, scripts), "asset": lambda name: Markup(_asset(name))}
    return _environment().get_template(template).render(context, policy=policy, **shell)


def write_html(path: Path, page: str) -> None:
    if path.suffix.lower() not in (".html", ".htm") and not replaceable(path, _OPENING):
        raise InputError(f"{path} is not a web page, so it was kept. Name a .html file.")
    if path.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"{path}: the page is HTML. Name a .html file, and print that to PDF.")
    write_private(path, page)


def write_private(path: Path, text: str) -> None:
    """Replace the file in one step, readable by its owner only: it quotes customers."""
    try:
        if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            path.write_bytes(text.encode())
            return
        target = path.resolve()
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(dir=target.parent, prefix=".upswell-")
        try:
            with os.fdopen(handle, "wb") as file:
                file.write(text.encode())
            Path(draft).replace(target)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name another file.") from error


def replaceable(path: Path, opening: bytes) -> bool:
    """Whether any file there begins as ours do: a slip must not cost an export or the state."""
    try:
        if not path.is_file():
            return True
        with path.open("rb") as file:
            return file.read(len(opening)) in (b"", opening)
    except OSError:
        return False


def _asset(name: str) -> str:
    return files("upswell.report").joinpath("templates", name).read_text("utf-8")


def _printable(value: object) -> object:
    if value is None:
        return ""
    return _UNPRINTABLE.sub(" ", value) if type(value) is str else value


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("upswell.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_function"] = lambda value, **_: orjson.dumps(value).decode()
    return environment
