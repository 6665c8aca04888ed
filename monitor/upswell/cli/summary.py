"""What `replay` and `demo` say when they are done."""

from datetime import UTC, datetime
from pathlib import Path

from upswell.cli import tables
from upswell.cli.output import say, tell
from upswell.pipeline.ingest import Outcome
from upswell.records import REPORT_FILE, UNASSIGNED
from upswell.report.weekly import write_report
from upswell.settings import Settings
from upswell.store.database import Store
from upswell.views.alerts import alert_records
from upswell.views.standings import standings
from upswell.views.status import status
from upswell_connectors.errors import InputError

_TOP_TOPICS, _MOVERS, _ALERTS = 10, 5, 12


def show_summary(
    store: Store, settings: Settings, outcome: Outcome, rejected_orders: int, state_folder: Path
) -> None:
    """Print the week's tables, then write the report into the state folder."""
    _show_tables(store, outcome)
    if rejected_orders:
        say(f"Rows of orders rejected: {rejected_orders:,}. `upswell rejects` gives each reason.")
    path = state_folder / REPORT_FILE
    try:
        write_report(path, store, settings, datetime.now(UTC))
    except InputError as error:  # the posts are stored, so the replay itself has succeeded
        tell(f"{error} Use `upswell report --out FILE`.")
    else:
        say(f"Report: {path.absolute()}")


def _show_tables(store: Store, outcome: Outcome) -> None:
    with store.read() as connection:
        week, alerts = standings(connection), alert_records(connection, store.calendar)
        state = status(connection, store.calendar)
    if week:
        top = week.rows.filter(week.rows["posts"] > 0)
        if top.height > 1:
            top = top.filter(top["topic_id"] != UNASSIGNED)
        tables.show_standings("Top topics", week, top.head(_TOP_TOPICS))
        if (movers := week.movers()).height:
            tables.show_standings("Movers", week, movers.head(_MOVERS))
        elif week.rows["usual"].count():
            say("No movers: no topic's change in that week is clear of the noise.")
            say()
    title = "Alerts" if len(alerts) <= _ALERTS else f"Alerts, the last {_ALERTS} of {len(alerts)}"
    tables.show_alerts(title, alerts[-_ALERTS:])
    tables.show_outcomes("What became of every post", vars(outcome))
    for note in state["notes"]:
        say(note)
    if week and week.unit != state["unit"]:
        first, last = state["orders"]["first_day"], state["orders"]["last_day"]
        say(
            f"The week of {week.week} lacks some or all of its orders, so topics are measured by "
            f"their share of posts. The orders run from {first} to {last}."
        )
