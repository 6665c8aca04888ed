"""Whom or what an erasure is for, and the stored posts and rejects that are theirs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
from sqlalchemy import Connection

from upswell.store import erasure, search
from upswell.store.database import Store
from upswell.store.posts import KEY
from upswell.store.rejects import StoredReject
from upswell.text.redaction import pseudonym
from upswell_connectors.errors import InputError
from upswell_connectors.raw import MALFORMED

_EXPORTED_AUTHOR = re.compile(r"a([0-9]{12,20})")  # as `export posts` shows a pseudonym


@dataclass(frozen=True)
class Subject:
    authors: Sequence[str] = ()
    post_ids: Sequence[str] = ()
    times: Sequence[str] = ()  # starts of local ISO times, to choose among posts that share an id

    def __post_init__(self) -> None:
        given = [*self.authors, *self.post_ids]
        if not given or not all(text.strip() for text in given):
            raise InputError("Say what to erase: --author NAME or --post ID.")
        if self.times and not self.post_ids:
            raise InputError("--at chooses among the posts that share an id, so it needs --post.")

    def pseudonyms(self, secret: bytes) -> list[int]:
        shown = (_EXPORTED_AUTHOR.fullmatch(name.strip()) for name in self.authors)
        signed = [(int(match[1]) + 2**63) % 2**64 - 2**63 for match in shown if match]
        return [*(pseudonym(name, secret) for name in self.authors), *signed]


def posts_of(connection: Connection, store: Store, subject: Subject) -> pl.DataFrame:
    """Raises InputError if an id could mean different people's posts."""
    found = [search.by_authors(connection, subject.pseudonyms(store.secret))]
    starts = tuple(time.strip().replace(" ", "T") for time in subject.times)
    for (post_id,), same in search.with_ids(connection, _ids(subject)).group_by("id"):
        times = [store.calendar.local(at).isoformat() for at in same["created_at"]]
        chosen = [time.startswith(starts) for time in times] if starts else [True] * len(times)
        if not any(chosen) or not (starts or _one_persons(same)):
            raise InputError(
                f"The posts with id {post_id} are from {', '.join(times)}. "
                "Choose with --at TIME, once for each that you mean."
            )
        found.append(same.filter(chosen))
    return pl.concat(found).unique(KEY).sort(KEY)


def _ids(subject: Subject) -> list[str]:
    return [post_id.strip() for post_id in subject.post_ids]


def _one_persons(same: pl.DataFrame) -> bool:
    return same.height == 1 or any(
        same[name].n_unique() == 1 and not same[name].has_nulls() for name in ("author", "text")
    )


def rejects_of(
    connection: Connection, store: Store, subject: Subject, posts: pl.DataFrame
) -> list[StoredReject]:
    """By author or id, as another form of one of these posts, or by a name in a broken record."""
    pseudonyms, ids = set(subject.pseudonyms(store.secret)), set(_ids(subject))
    texts = dict(posts["id", "text"].iter_rows())
    names = {name.strip().removeprefix("@").lower() for name in subject.authors}
    quoted = [f'"{word}"' for word in names | {post_id.lower() for post_id in ids}]
    unmistakable = {name for name in names if not name.isdigit()}

    def is_theirs(reject: StoredReject) -> bool:
        post_id, text = reject.fields.get("id"), reject.fields.get("text", "")
        if reject.author in pseudonyms or (post_id in ids and post_id not in texts):
            return True
        if text and (texts.get(post_id) or "").startswith(text):  # it may have been cut short
            return True
        if not reject.reason.startswith(MALFORMED):
            return False
        cells = {value.lower() for value in reject.fields.values()}  # they may have slipped
        unparsed = reject.author is None and post_id is None
        return bool(cells & unmistakable) or (unparsed and any(q in text.lower() for q in quoted))

    return [reject for reject in erasure.rejected_posts(connection) if is_theirs(reject)]
