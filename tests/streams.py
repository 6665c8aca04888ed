"""Small streams, and a state to run them through, for tests of the whole pipeline."""

import json
import os
import subprocess
import sys
from datetime import UTC, date, datetime
from functools import cache
from itertools import chain

from upswell.demo.retailer import generate
from upswell.pipeline.replay import replay
from upswell.settings import Settings
from upswell.store.database import open_store
from upswell.views.alerts import alert_records
from upswell.views.rates import weekly_rates
from upswell_connectors.files import read_orders, read_posts
from upswell_connectors.settings import FieldMapping

MONDAY = date(2025, 1, 6)


@cache
def retailer(weeks=8, seed=1, posts_per_week=250, problem=True):
    """The demo's generator, at a size that replays in a second or two. Do not change its lists."""
    return generate(MONDAY, weeks, seed, posts_per_week, problem)


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def upswell(*arguments, status=0, env=None, **options):
    """Run the real command, check its exit status, and give the finished process."""
    command = [sys.executable, "-m", "upswell", *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | (env or {}), **options
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


class Monitor:
    """A state in a folder, driven in this process."""

    def __init__(self, folder, **settings):
        self.folder, self.settings = folder, Settings(**settings)
        self.store = open_store(folder, self.settings)
        self.inputs = folder.with_name(f"{folder.name}-inputs")
        self.inputs.mkdir(exist_ok=True)

    def replay(self, posts=(), orders=(), keep=()):
        def batches(read, name, records, mapping):
            files = [write_jsonl(self.inputs / name, records)] if records else []
            return read(files, mapping, self.store.calendar.zone, now)

        now = datetime.now(UTC)
        both = chain(
            batches(read_orders, "orders.jsonl", orders, FieldMapping()),
            batches(read_posts, "posts.jsonl", posts, FieldMapping(metadata=list(keep))),
        )
        self.outcome = replay(self.store, self.settings, both, now)
        return self

    def read(self, view, *arguments):
        with self.store.read() as connection:
            return view(connection, *arguments)

    def rates(self, by=""):
        return self.read(weekly_rates, by)

    def alerts(self, *kinds):
        records = self.read(alert_records, self.store.calendar)
        return [record for record in records if not kinds or record["kind"] in kinds]
