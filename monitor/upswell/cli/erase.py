"""`upswell erase`."""

from dataclasses import asdict
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from upswell.cli.options import DEFAULT_STATE, Config, State, TableOrJson, Yes, opened
from upswell.cli.output import confirm, say, show_json, show_table, tell

if TYPE_CHECKING:
    from upswell.curation.erasure.erase import Receipt

_IDS_SHOWN = 20
_MEANINGS = {
    "posts": "deleted, and taken out of the counts",
    "copies": "repeats and retweets that were set apart, deleted",
    "rejects": "deleted",
    "terms": "rare words and phrases dropped from the model",
    "topics": "with a typical post, a word or a label taken out",
    "incidents": "with evidence or a label taken out",
    "messages": "in the outbox, with a quote or a label taken out",
    "notes": "names, reasons and log entries with a rare word blanked",
}


def erase(
    authors: Annotated[
        list[str] | None,
        typer.Option("--author", metavar="NAME", help="As the source or `export posts` gives it."),
    ] = None,
    post_ids: Annotated[
        list[str] | None, typer.Option("--post", metavar="ID", help="A post's id in its source.")
    ] = None,
    times: Annotated[
        list[str] | None,
        typer.Option("--at", metavar="TIME", help="Its date or time, if posts share the id."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would go.")] = False,
    yes: Yes = False,
    format: TableOrJson = "table",
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Erase an author or a post for good, and print a receipt."""
    from upswell.curation.erasure.erase import erase
    from upswell.curation.erasure.subject import Subject
    from upswell.records import REPORT_FILE
    from upswell.views import history

    subject = Subject(authors or [], post_ids or [], times or [])
    with opened(state, config) as (store, _):
        run = partial(erase, store, datetime.now(UTC), subject, quoting_files=[state / REPORT_FILE])
        if not (yes or dry_run):
            _confirm(run(dry_run=True))
        receipt = run(dry_run=dry_run)
        if not dry_run:
            history.refresh(store)
    if format == "json":
        show_json(asdict(receipt))
    else:
        _show(receipt)
    if not (receipt.post_ids or receipt.erased["rejects"]):
        tell("Nothing stored matches. Check the spelling and --state, unless it is already erased.")
    if not (dry_run or receipt.space_cleared):
        tell(
            "Error: The rows are deleted, but their bytes are still in SQLite's files, because "
            "another process is in the middle of reading. Let it finish, and run this again."
        )
        raise typer.Exit(1)


def _confirm(receipt: "Receipt") -> None:
    found = ", ".join(
        f"{name}: {receipt.erased[name]:,}" for name in ("posts", "copies", "rejects")
    )
    confirm(f"Found {found}. This cannot be undone. Erase?", "Nothing was erased.")


def _show(receipt: "Receipt") -> None:
    title = "Dry run: nothing has changed" if receipt.dry_run else "Erasure receipt"
    rows = [(name, f"{count:,}", _MEANINGS[name]) for name, count in receipt.erased.items()]
    show_table(f"{title}, {receipt.made_at}", ("what", "count", ""), rows)
    will = "would" if receipt.dry_run else "will"
    if ids := receipt.post_ids:
        more = f" and {len(ids) - _IDS_SHOWN:,} more" * (len(ids) > _IDS_SHOWN)
        say(f"Posts: {', '.join(ids[:_IDS_SHOWN])}{more}. They {will} not be stored again.")
    for name in receipt.authors:
        say(f"Author: {name}. No post of theirs, old or new, {will} be stored from now on.")
    for file in receipt.files_deleted:
        verb = "Would delete" if receipt.dry_run else "Deleted"
        say(f"{verb} {file}, which quotes posts. `upswell report` writes a new one.")
    if receipt.space_cleared:
        say("The database has been vacuumed.")
    say()
    say("Beyond its reach", "bold")
    for line in receipt.not_reached:
        say(f"- {line}")
