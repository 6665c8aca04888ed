"""SQLite and PostgreSQL hold the same things and give the same answers."""

import json
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.daemon.process import environment
from tests.postgres import PASSWORD
from tests.streams import Monitor, retailer, upswell, write_jsonl
from upswell.settings import Settings
from upswell.store import state
from upswell.store.database import open_store
from upswell.views.status import status

AWKWARD = ["100% %s ?", 'it\'s \\N\ta\\ "tab"\nline', "nul \0 byte", "Ünï 😀 中文", "\\."]


def test_both_give_the_same_results_on_awkward_input(tmp_path, postgres_url):
    stream, monitors = retailer(), []
    at = stream.posts[900]["created_at"]
    odd = [
        {"id": word, "created_at": when, "text": word, "region": word, "author": word, "tag": word}
        for word in AWKWARD
        for when in (at, "never")
    ]
    singles = [{"order_id": word, "created_at": at} for word in AWKWARD]
    for name, store in (("sqlite", {}), ("postgres", {"url": postgres_url})):
        monitor = Monitor(tmp_path / name, store=store)
        monitor.replay(stream.posts[300:] + odd, stream.orders + singles, keep=["tag"])
        monitor.replay(stream.posts[:400] + odd, singles, keep=["tag"])  # late, and resent
        monitors.append(monitor)
    one, other = monitors
    assert one.alerts() == other.alerts() != []
    for by in ("", "region"):
        assert_frame_equal(one.rates(by), other.rates(by), check_exact=True)
    first, second = (m.read(status, m.store.calendar) | {"last_stored": 0} for m in monitors)
    assert first == second and first["posts"]["rejected"] == 2 * len(AWKWARD)
    exports = [
        upswell("export", "posts", "--format", "csv", "--state", m.folder, env=env).stdout
        for m, env in ((one, {}), (other, environment(store={"url": postgres_url})))
    ]
    rows = [pl.read_csv(text.encode()).drop("author") for text in exports]  # keyed by each state
    assert rows[0].equals(rows[1]) and "中文" in exports[0]


def test_processes_that_start_together_make_one_state(tmp_path, new_store):
    env = environment(store=new_store())
    file = write_jsonl(tmp_path / "posts.jsonl", retailer().posts[:5])
    command = ("replay", file, "--state", tmp_path / "state")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: upswell(*command, env=env), range(3)))
    shown = upswell("status", "--format", "json", "--state", tmp_path / "state", env=env)
    assert json.loads(shown.stdout)["posts"] == {
        "read": 15, "counted": 5, "duplicate": 10, "campaign": 0, "rejected": 0,
    }  # fmt: skip


def test_a_read_sees_one_snapshot_and_a_failed_write_leaves_nothing(tmp_path, new_store):
    store = open_store(tmp_path, Settings(store=new_store()))
    with store.read() as reading:
        assert state.read(reading).batch == 0
        with store.write() as writing:
            state.update(writing, batch=1)
        assert state.read(reading).batch == 0
    with pytest.raises(KeyError), store.write() as writing:
        state.update(writing, batch=2)
        raise KeyError
    with store.read() as reading:
        assert state.read(reading).batch == 1


def test_no_error_shows_a_password(postgres):
    cases = {
        postgres.url(password="wr0ng-s3cret"): (1, "authentication failed"),
        postgres.url("absent"): (1, "does not exist"),
        postgres.url(password="half@s3cret"): (2, "%40"),
        f"postgresql://upswell:{PASSWORD}@127.0.0.1:port/x": (2, "no URL"),
        f"mysql://upswell:{PASSWORD}@127.0.0.1/x": (2, "must be postgresql"),
    }
    for url, (exit_status, cause) in cases.items():
        error = upswell("status", env=environment(store={"url": url}), status=exit_status).stderr
        assert cause in error and "s3cret" not in error
