"""`upswell status`."""

from upswell.cli.options import DEFAULT_STATE, Config, State, TableOrJson, opened
from upswell.cli.output import say, show_json, show_table


def status(
    format: TableOrJson = "table", state: State = DEFAULT_STATE, config: Config = None
) -> None:
    """Show what the state holds, and what became of every post. Works while the daemon runs."""
    from upswell.views.status import status as read_status

    with opened(state, config) as (store, _), store.read() as connection:
        found = read_status(connection, store.calendar)
    if format == "json":
        show_json(found)
        return
    from upswell.cli.tables import show_outcomes

    show_outcomes("Posts", found["posts"])
    orders, still_open = found["orders"], found["alerts"]["open"]
    facts = {
        "posts from": found["first_post"] and f"{found['first_post']} to {found['last_post']}",
        "evaluated until": found["evaluated_until"],
        "orders from": orders["first_day"] and f"{orders['first_day']} to {orders['last_day']}",
        "rejected orders": orders["rejected"] or None,
        "topics": f"{found['topics']} in model version {found['model_version']}",
        "unassigned posts": f"{found['unassigned']:,}",
        "open alerts": ", ".join(f"{n} {kind}" for kind, n in still_open.items()) or "none",
        "mutes": found["mutes"] or None,
        "last stored": found["offsets"] and found["last_stored"],
        "weeks": f"from {found['week_start'].title()}, in {found['zone']}",
    }
    for destination, messages in found["outbox"].items():
        facts[f"messages to {destination}"] = ", ".join(
            f"{n} {s}" for s, n in messages.items() if n
        )
    show_table("", ("State", ""), [(name, fact) for name, fact in facts.items() if fact])
    for note in found["notes"]:
        say(note)
