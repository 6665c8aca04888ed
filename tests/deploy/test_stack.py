"""The Compose stack's demo profile, with real processes on loopback in place of containers.

Two workers, PostgreSQL, Prometheus and Mailpit run on the files in deploy/. Only addresses and
intervals differ. The test sends the dashboards' queries itself, since it has no Grafana.
"""

import math
import os
import re
import subprocess
import sys
import time
import tomllib
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import pytest
import yaml

from tests.broker import free_port
from tests.daemon.process import Daemon, Feed
from tests.deploy.history import DASHBOARDS, MENU, History, queries
from tests.deploy.places import ROOT, RULES, program
from tests.postgres import Postgres

PARTITIONS = 6
NEED_AN_INCIDENT = {"Incidents", "Posts behind the incidents", "annotation"}


@contextmanager
def serving(command, port, ready):
    """A client for a server, once it answers."""
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=30) as client:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        try:
            while process.poll() is None:
                with suppress(httpx.TransportError):
                    if client.get(ready).is_success:
                        break
                time.sleep(0.1)
            assert process.poll() is None, f"{command[0]} did not start"
            yield client
        finally:
            process.kill()
            process.wait()


def mailpit(folder, smtp_port):
    port = free_port()
    command = [program("mailpit"), "--disable-version-check", "--smtp-disable-rdns"]
    command += ["--listen", f"127.0.0.1:{port}", "--smtp", f"127.0.0.1:{smtp_port}"]
    return serving([*command, "--database", folder / "mail.db"], port, "/readyz")


def prometheus(folder, workers):
    settings = yaml.safe_load(RULES.with_name("prometheus.yml").read_text())
    settings["global"] = dict.fromkeys(settings["global"], "2s")
    settings["rule_files"] = [str(RULES.with_name(name)) for name in settings["rule_files"]]
    [job] = settings["scrape_configs"]
    del job["dns_sd_configs"]
    job["static_configs"] = [{"targets": [f"127.0.0.1:{worker.port}" for worker in workers]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(settings))
    port = free_port()
    command = [program("prometheus"), f"--config.file={folder / 'prometheus.yml'}"]
    command += [f"--storage.tsdb.path={folder / 'tsdb'}", f"--web.listen-address=127.0.0.1:{port}"]
    return serving(command, port, "/-/ready")


class Stack:
    def __init__(self, folder, broker, running):
        self.folder, self.started = folder, time.time()
        self.history = History(running.enter_context(Postgres()))
        running.callback(self.history.close)
        settings = tomllib.loads((ROOT / "deploy/upswell.toml").read_text())
        settings["kafka"] |= Feed(broker, PARTITIONS).settings
        settings["email"] |= {"host": "127.0.0.1", "port": free_port()}
        settings["store"] = {"url": self.history.monitor_url}
        self.mail = running.enter_context(mailpit(folder, settings["email"]["port"]))
        self.workers = [Daemon(folder / "state", **settings) for _ in range(2)]
        self.prometheus = running.enter_context(prometheus(folder, self.workers))
        for worker in self.workers:
            running.enter_context(worker)
        self.wait_until = self.workers[0].wait_until
        self.wait_until(lambda: self.values("sum(upswell_kafka_up) == 2"))
        produced = re.search(r"Produced ([\d,]+) posts", self.demo())
        self.posts = int(produced[1].replace(",", ""))
        self.leader = self.wait_until(self._finished_leader, every=1)
        in_history = "SELECT sum(posts) AS posts FROM dashboard.rates"
        counted = self.leader.metrics().total("upswell_posts_total", outcome="counted")
        self.wait_until(lambda: self.history.ask(in_history)[0]["posts"] == counted, every=1)
        self.wait_until(self._history_is_of_the_last_model, every=1)
        self.wait_until(lambda: self.values(f"sum(upswell_posts_total) == {self.posts}"))

    def _finished_leader(self):
        return next((w for w in self.workers if w.metrics().done(self.posts)), None)

    def _history_is_of_the_last_model(self):
        return self.history.ask(
            "SELECT 1 FROM dashboard.rates JOIN dashboard.about USING (model_version)"
        )

    def demo(self):
        path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        env = os.environ | self.workers[0].env | path
        command = ["sh", ROOT / "deploy/demo.sh"]
        return subprocess.check_output(command, env=env, cwd=self.folder, text=True)

    def values(self, expression, since=None):
        """The numbers that an expression gives now, or has given since a time."""
        query = {"query": expression.replace("$__rate_interval", "1m")}
        span = {"start": since, "end": time.time(), "step": 1} if since else {}
        response = self.prometheus.get(
            f"/api/v1/query{'_range' if since else ''}", params=query | span
        )
        assert response.is_success, response.text
        found = response.json()["data"]["result"]
        samples = [sample for one in found for sample in one.get("values") or [one["value"]]]
        return [number for _, value in samples if math.isfinite(number := float(value))]


@pytest.fixture(scope="module")
def stack(tmp_path_factory, broker):
    with ExitStack() as running:
        yield Stack(tmp_path_factory.mktemp("stack"), broker, running)


def test_promtool_passes_each_workers_metrics(stack):
    for worker in stack.workers:
        command = [program("promtool"), "check", "metrics"]
        done = subprocess.run(command, input=worker.metrics().text, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_the_demos_problem_reaches_mailpit_with_a_link_to_its_dashboard(stack):
    def linked_topics():
        messages = stack.mail.get("/api/v1/messages").json()["messages"]
        texts = [stack.mail.get(f"/api/v1/message/{m['ID']}").json()["Text"] for m in messages]
        return re.findall(r"http://localhost:3000/d/upswell-topic\?var-topic=(\d+)", str(texts))

    still_open = stack.history.panels("overview")["Open incidents"]
    topics = stack.wait_until(lambda: {str(i["Topic"]) for i in still_open} & {*linked_topics()})
    assert all(stack.history.panels("topic", min(topics)).values())


def test_every_query_of_the_overview_returns_data(stack):
    for title, rows in stack.history.panels("overview").items():
        assert rows, title
        assert all(any(row[name] is not None for row in rows) for name in rows[0]), title


def test_every_query_of_the_topic_dashboard_returns_data_for_every_topic(stack):
    ask = stack.history.ask
    menu = {int(row["__value"]) for row in ask(MENU)}
    busy = {row["topic_id"] for row in ask("SELECT * FROM dashboard.standings WHERE posts > 0")}
    troubled = {row["topic_id"] for row in ask("SELECT * FROM dashboard.incidents")}
    assert len(busy) > 5 and busy <= menu and busy & troubled
    for topic in menu:
        empty = {title for title, rows in stack.history.panels("topic", topic).items() if not rows}
        excused = set() if topic in troubled else NEED_AN_INCIDENT
        if topic == 0:  # the unassigned posts have nothing in common
            excused = excused | {"Typical posts"}
        assert empty <= excused if topic in busy else "Words" not in empty, (topic, empty)


def test_the_rules_load_and_read_only_series_that_exist(stack):
    [group] = stack.prometheus.get("/api/v1/rules").json()["data"]["groups"]
    assert {rule["health"] for rule in group["rules"]} == {"ok"}
    assert not stack.values('ALERTS{alertstate="firing"}')
    selectors = set(re.findall(r"\bup(?:swell_\w+|\b)(?:\{.*?\})?", RULES.read_text()))
    assert [selector for selector in selectors if not stack.values(selector)] == []


def test_the_demo_profile_does_not_run_twice(stack):
    assert "already holds data" in stack.demo()


def test_every_query_of_the_operations_dashboard_returns_data(stack):
    """Last, since it stops a worker to give the panel of health rules something to show."""
    follower = next(worker for worker in stack.workers if worker is not stack.leader)
    assert follower.stop() == 0
    stack.leader.wait_until(lambda: stack.values('ALERTS{alertname="UpswellWorkerDown"}'))
    stack.leader.wait_until(lambda: stack.values("upswell_consumer_lag"))
    targets = [(p["title"], t) for p in DASHBOARDS["operations"]["panels"] for t in p["targets"]]
    empty = [
        (title, target["expr"])
        for title, target in targets
        if not stack.values(target["expr"], stack.started if target["range"] else None)
    ]
    assert empty == []
    assert not queries("overview", "expr") + queries("topic", "expr"), "test these too"
