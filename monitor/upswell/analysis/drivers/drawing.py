"""The tree, drawn in characters and as a chart. Each node has a row, so that labels never meet."""

from collections.abc import Iterator

from markupsafe import Markup

from upswell.analysis.drivers.rules import Node
from upswell.analysis.wording import percent
from upswell.report.blocks import Figure, Table

_ROW_PIXELS = 28
_LABEL_STEPS = 14  # room on the right for labels, in steps of depth
_COLOURS = [[0, "#14668f"], [0.5, "#e3e6e9"], [1, "#c2372e"]]


def in_characters(tree: Node) -> Table:
    return Table(["Conditions", "Posts", "Negative"], list(_rows(tree, "", "")))


def _rows(node: Node, branch: str, trunk: str) -> Iterator[list[str]]:
    yield [branch + node.condition, f"{node.posts:,}", percent(node.negative_share)]
    for child in node.children:
        last = child is node.children[-1]
        yield from _rows(child, trunk + ("└ " if last else "├ "), trunk + ("  " if last else "│ "))


def as_chart(tree: Node) -> Figure:
    depths, nodes = zip(*tree.walk(), strict=True)
    latest: dict[int, int] = {}  # the last row at each depth, which is the next one's parent
    across: list[int | None] = []
    down: list[int | None] = []
    for row, depth in enumerate(depths):
        latest[depth] = row
        if depth:
            across += [depth - 1, depth - 1, depth, None]
            down += [latest[depth - 1], row, row, None]
    branches = {"x": across, "y": down, "mode": "lines", "line": {"color": "#b4bcc5", "width": 1}}
    points = {
        "x": depths,
        "y": list(range(len(nodes))),
        "mode": "markers+text",
        "text": [f" {n.condition}: {percent(n.negative_share)} of {n.posts:,}" for n in nodes],
        "textposition": "middle right",
        "hovertemplate": Markup("%{text}<extra></extra>"),
        "marker": {
            "color": [node.negative_share for node in nodes],
            "colorscale": _COLOURS,
            "cmid": tree.negative_share,
            "size": [8 + 14 * (node.posts / tree.posts) ** 0.5 for node in nodes],
            "symbol": ["circle" if node.children else "square" for node in nodes],
            "line": {"color": "#586574", "width": 1},
            "opacity": 1,
        },
    }
    layout = {
        "showlegend": False,
        "xaxis": {"visible": False, "range": [-0.5, max(depths) + _LABEL_STEPS + 2 * max(depths)]},
        "yaxis": {"visible": False, "range": [len(nodes) - 0.4, -0.6]},
    }
    return Figure(
        "The decision tree. The table of rules says the same in words.",
        [branches | {"hoverinfo": "skip"}, points],
        layout,
        _ROW_PIXELS * len(nodes) + 24,
        "Each row gives its share of negative posts. Red is above the usual share, blue below. "
        "A square is a rule.",
    )
