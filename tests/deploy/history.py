"""PostgreSQL as the Compose stack sets it up, and the dashboards' SQL as Grafana sends it."""

import json
import os
import re
import subprocess
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import yaml

from tests.deploy.places import ROOT
from tests.postgres import program

PASSWORDS = {"MONITOR_DB_PASSWORD": "monitor-pw", "READER_DB_PASSWORD": "reader-pw"}
DASHBOARDS = {
    path.stem: json.loads(path.read_text()) for path in (ROOT / "grafana/dashboards").glob("*.json")
}
SOURCES = {
    source["uid"]: source
    for source in yaml.safe_load(
        (ROOT / "grafana/provisioning/datasources/upswell.yml").read_text()
    )["datasources"]
}
MENU = DASHBOARDS["topic"]["templating"]["list"][0]["query"]


def queries(dashboard, key):
    """Each panel's and annotation's title, with its `rawSql` or `expr`."""
    board = DASHBOARDS[dashboard]
    found = [(p["title"], target) for p in board["panels"] for target in p["targets"]]
    found += [("annotation", a["target"]) for a in board["annotations"].get("list", ())]
    return [(title, target[key]) for title, target in found if key in target]


class History:
    """Close it after use."""

    def __init__(self, server):
        import psycopg

        script = ROOT / "deploy/postgres/roles.sql"
        command = [program("psql"), "-qX", "-f", script, server.url()]
        subprocess.run(command, env=os.environ | PASSWORDS, check=True)
        source = SOURCES["upswell-history"]
        database = source["jsonData"]["database"]
        password = PASSWORDS[source["secureJsonData"]["password"].removeprefix("$")]
        reader_url = server.url(database, source["user"], password)
        self._reader = psycopg.connect(reader_url, row_factory=psycopg.rows.dict_row)
        self.monitor_url = server.url(database, "upswell_monitor", PASSWORDS["MONITOR_DB_PASSWORD"])
        self.now = datetime.now(UTC)

    def ask(self, sql, topic=""):
        """The rows that Grafana's role gets, over the dashboards' default time range."""
        start, end = (f"'{t.isoformat()}'" for t in (self.now - timedelta(weeks=16), self.now))
        sql = sql.replace("${topic:percentencode}", quote(str(topic), safe=""))
        sql = re.sub(r"\$__timeFilter\((\w+)\)", rf"\1 BETWEEN {start} AND {end}", sql)
        sql = sql.replace("$__timeFrom()", start).replace("$__timeTo()", end)
        with self._reader.transaction():
            return self._reader.execute(sql).fetchall()

    def close(self):
        self._reader.close()

    def panels(self, dashboard, topic=""):
        return {title: self.ask(sql, topic) for title, sql in queries(dashboard, "rawSql")}
