"""Posts to plant in the retailer's stream."""

import itertools
import random
from datetime import UTC, datetime, time, timedelta

from tests.streams import MONDAY

START = datetime.combine(MONDAY, time(), UTC)
KETTLES = [
    f"{thing} {fault}{after}"
    for thing, fault, after in itertools.product(
        ("The kettle", "My new kettle", "This electric kettle", "Your steel kettle", "Our kettle"),
        (
            "leaks boiling water",
            "is leaking hot water",
            "drips water from the base",
            "leaks when it boils",
        ),
        (
            "",
            " all over the worktop",
            " every morning",
            " from the handle",
            " already",
            ", dangerous",
        ),
    )
]
random.Random(0).shuffle(KETTLES)


def at(day):
    return START + timedelta(days=day)


def planted(texts, day, days=1.0, name="x", author=lambda n: f"planted{n}", **fields):
    """One post for each text, evenly spread."""
    return [
        {
            "id": f"{name}{n}",
            "created_at": at(day + days * n / len(texts)).isoformat(),
            "text": text,
            "author": author(n),
        }
        | fields
        for n, text in enumerate(texts)
    ]


def kettles(count, day, days, **fields):
    return planted(list(itertools.islice(itertools.cycle(KETTLES), count)), day, days, **fields)


def when(record, field="created_at"):
    return datetime.fromisoformat(record[field])


def in_order(*parts):
    return sorted(itertools.chain(*parts), key=when)
