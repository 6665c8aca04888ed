"""Writes each dashboard as JSON: `python -m grafana.build`."""

import json
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from grafana.operations import operations
from grafana.overview import overview
from grafana.topic import topic

FOLDER = Path(__file__).with_name("dashboards")


def files() -> dict[str, str]:
    """Each file's name and content."""
    return {
        f"{make.__name__}.json": json.dumps(make(), cls=JSONEncoder, indent=2) + "\n"
        for make in (overview, topic, operations)
    }


if __name__ == "__main__":
    for name, content in files().items():
        (FOLDER / name).write_text(content, encoding="utf-8")
