"""An erasure from start to finish: one transaction, then the files, then a receipt."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path

import polars as pl
from sqlalchemy import Connection

from upswell.calendar import moment_of
from upswell.curation.erasure.mentions import Mentions
from upswell.curation.erasure.subject import Subject, posts_of, rejects_of
from upswell.curation.erasure.survey import Survey, survey
from upswell.curation.erasure.uncount import uncount
from upswell.curation.erasure.vocabulary import learner_without_traces, without_traces
from upswell.curation.revision import Revision, revise
from upswell.pipeline.recount import Movable
from upswell.store import changes, erasure, posts, state, tombstones
from upswell.store.changes import Detail
from upswell.store.database import Store
from upswell.topics.model import Model
from upswell_connectors.errors import InputError

_PATIENCE_SECONDS = 30.0  # for a reader, such as an export, to finish
_ALIKE_NAMED = 10
_BEYOND = (
    "The source: files and Kafka topics still hold the posts. Reading them again is safe.",
    "Files written earlier: exports, reports outside the state folder, and the pages, sheets, "
    "predictions and models of studies. Delete them, or write them again.",
    "Backups, and messages already sent.",
    "Other people's posts that name the author, or quote or reword the posts.",
    "Posts whose text has expired have no author, so they are found only by id.",
    "Topics' average vectors and counts of common words, which no longer point at a post.",
    "The memory of a running daemon. It reloads, but keeps a cache of words until it restarts.",
)
_BEYOND_SQLITE = "Disk blocks that the file system has freed, and snapshots of the disk."
_BEYOND_POSTGRES = (
    "PostgreSQL's write-ahead log, archives and replicas, and the bytes of dead rows until their "
    "space is reused. `VACUUM FULL` rewrites the tables, and stops the monitor while it runs."
)


@dataclass(frozen=True)
class Receipt:
    """`erased` counts what was deleted or reworded. It holds none of the erased text."""

    made_at: str
    dry_run: bool
    authors: list[str]
    post_ids: list[str]  # of the posts found, with their copies
    erased: dict[str, int]
    not_reached: list[str]
    files_deleted: list[str] = field(default_factory=list)
    space_cleared: bool = False


def erase(
    store: Store,
    now: datetime,
    subject: Subject,
    *,
    quoting_files: list[Path],
    dry_run: bool = False,
    patience_seconds: float = _PATIENCE_SECONDS,
) -> Receipt:
    """A dry run does the same work and rolls it back. Erasing again finishes what was left."""
    with store.read() as connection:
        if not state.read(connection).batch and not any(state.outcomes(connection).values()):
            raise InputError("This state has never held a post. Check --state and store.url.")
    if subject.authors and not dry_run:
        with store.write() as connection:  # first, so that no more of their posts arrive meanwhile
            nothing = posts.key_frame(())
            tombstones.add(connection, store.secret, subject.pseudonyms(store.secret), nothing, ())
    receipt = revise(store, partial(_attempt, now, subject, dry_run))
    files = [file for file in quoting_files if file.exists()]
    receipt = replace(receipt, files_deleted=[str(file) for file in files])
    if dry_run:
        return receipt
    for file in files:
        file.unlink(missing_ok=True)
    return replace(receipt, space_cleared=erasure.compact(store.engine, patience_seconds))


def _attempt(now: datetime, subject: Subject, dry_run: bool, revision: Revision) -> Receipt:
    store, catalogue = revision.store, revision.catalogue
    with store.read() as connection:
        theirs = posts_of(connection, store, subject)
        found = survey(connection, revision.featuriser.lexicon, theirs)
    versions: dict[int, Model] = {}
    if (model := catalogue.model) is not None:
        versions[catalogue.version] = model
        if (cleaned := without_traces(model, found.traces)) is not model:
            versions[catalogue.version + 1] = cleaned
            movable = Movable(pl.concat([theirs.select(posts.KEY), found.users]), frozenset())
            catalogue.propose(cleaned, "erasure", movable=movable)
    authors = [*subject.pseudonyms(store.secret), *theirs["author"].drop_nulls().unique()]
    return revision.commit(
        partial(learner_without_traces, traces=found.traces, authors=authors),
        partial(_delete, now, subject, dry_run, revision, theirs, found, versions),
        dry_run=dry_run,
    )


def _delete(
    now: datetime,
    subject: Subject,
    dry_run: bool,
    revision: Revision,
    theirs: pl.DataFrame,
    found: Survey,
    versions: dict[int, Model],
    connection: Connection,
) -> Receipt:
    store, featuriser = revision.store, revision.featuriser
    gone = erasure.take_posts(connection, pl.concat([theirs.select(posts.KEY), found.copies]))
    counted, rejects = gone.drop_nulls("topic_id"), rejects_of(connection, store, subject, gone)
    copies, rejected = gone.height - counted.height, erasure.delete_rejects(connection, rejects)
    tombstones.add(connection, store.secret, (), gone, rejects)
    uncount(connection, store.calendar, featuriser, versions, counted)
    lost = {"counted": -counted.height, "campaign": -copies, "rejected": -rejected}
    state.add_outcomes(connection, lost)
    mentions = Mentions(connection, featuriser, revision.catalogue.model, found.traces, gone)
    sizes = [len(version.terms) for version in versions.values()] or [0]
    erased = {
        "posts": counted.height,
        "copies": copies,
        "rejects": rejected,
        "terms": sizes[0] - sizes[-1],
        "topics": mentions.in_topics(),
        "incidents": mentions.in_incidents(),
        "messages": mentions.in_messages(),
        "notes": mentions.in_notes(),
    }
    if gone.height or rejected:
        summary = f"Erased {gone.height:,} of the posts and {rejected:,} of the rejects"
        changes.add(connection, moment_of(now), summary, Detail("erase"))
    sqlite = connection.dialect.name == "sqlite"
    beyond = [*_left(found, mentions), *_BEYOND, _BEYOND_SQLITE if sqlite else _BEYOND_POSTGRES]
    made_at, ids = now.isoformat(timespec="seconds"), gone.sort(posts.KEY)["id"].to_list()
    return Receipt(made_at, dry_run, list(subject.authors), ids, erased, beyond)


def _left(found: Survey, mentions: Mentions) -> list[str]:
    left = [
        f"The theme {theme!r} has a word that only these posts used. Routes may rely on it."
        for theme in mentions.themes_left()
    ]
    if count := found.alike.height:
        ids = ", ".join(found.alike["id"].head(_ALIKE_NAMED)) + ", …" * (count > _ALIKE_NAMED)
        left.append(f"Other posts in the same words ({count:,}), which --post would erase: {ids}")
    return left
