"""What a page is made of. Give text as it is: every block escapes it."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from markupsafe import Markup


@dataclass(frozen=True)
class Text:
    """A paragraph. `style` may be "note" (small and grey) or "notice" (boxed)."""

    kind: ClassVar[str] = "text"
    text: str
    style: str = ""


@dataclass(frozen=True)
class Facts:
    """A row of headline figures, each as (name, value, remark)."""

    kind: ClassVar[str] = "facts"
    figures: Sequence[tuple[str, str, str]]


@dataclass(frozen=True)
class Table:
    """Cells are text, or None. Columns of figures align right and sort as numbers."""

    kind: ClassVar[str] = "table"
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""
    sortable: bool = False

    @property
    def numeric(self) -> list[bool]:
        return [
            all(set(str(row[n] or "").replace(" to ", "")) <= _FIGURE for row in self.rows)
            for n in range(len(self.headers))
        ]


@dataclass(frozen=True)
class Figure:
    """A Plotly chart as plain dicts, drawn when it comes into view, over the page's own layout.

    Plotly reads some HTML in its labels, so every string is escaped unless it is `Markup`. Mark
    only constants, such as a `hovertemplate`, and pass users' text to it as `customdata` or `text`.
    """

    kind: ClassVar[str] = "figure"
    description: str  # for screen readers
    traces: Sequence[Mapping[str, Any]]
    layout: Mapping[str, Any] = field(default_factory=dict)
    height: int = 320
    caption: str = ""

    @property
    def spec(self) -> Any:
        return _escaped({"data": self.traces, "layout": self.layout})


Block = Text | Facts | Table | Figure
_FIGURE = set("0123456789.,%+-−±×()[] ")


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def _escaped(value: Any) -> Any:
    if isinstance(value, str):
        return str(value) if isinstance(value, Markup) else html.escape(value, quote=False)
    if isinstance(value, Mapping):
        return {key: _escaped(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_escaped(item) for item in value]
    return _escaped(value.tolist()) if hasattr(value, "tolist") else value
