"""What the connectors' tests share."""

import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from upswell_connectors.files import read_orders, read_posts
from upswell_connectors.records import join_batches
from upswell_connectors.settings import FieldMapping

NOW = datetime(2025, 6, 1, 12, tzinfo=UTC)
ZONE = ZoneInfo("UTC")
NEW_YORK = ZoneInfo("America/New_York")


def micros(iso):
    return round(datetime.fromisoformat(iso).timestamp() * 1_000_000)


def post(n, **fields):
    at = f"2025-03-01T10:{n // 60 % 60:02}:{n % 60:02}Z"
    return {"id": f"p{n}", "created_at": at, "text": f"parcel {n} is late"} | fields


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def save(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def posts_of(*paths, zone=ZONE, report=print, **mapping):
    return join_batches(read_posts(paths, FieldMapping(**mapping), zone, NOW, report))


def orders_of(*paths, zone=ZONE, report=print, **mapping):
    return join_batches(read_orders(paths, FieldMapping(**mapping), zone, NOW, report))
