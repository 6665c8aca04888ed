"""What was erased, as keyed hashes, so that reading its source again does not bring it back."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Literal

import orjson
import polars as pl
from sqlalchemy import Connection, select

from upswell.store import bulk
from upswell.store.rejects import StoredReject
from upswell.store.schema import tombstones

# A reject may have no usable time, so it is known by its id and its text.
_Kind = Literal["author", "post", "reject"]


def erased(connection: Connection, secret: bytes, posts: pl.DataFrame) -> pl.Series:
    """Which of these redacted posts must not be stored again."""
    found = pl.repeat(False, posts.height, eager=True)
    if _any(connection, "author"):
        found |= _buried(connection, "author", posts["author"])
    if _any(connection, "post"):
        found |= _buried(connection, "post", _post_hashes(secret, posts))
    if "text" in posts.columns and _any(connection, "reject"):  # its row may have been mended
        found |= _buried(connection, "reject", _hashes(secret, posts["id", "text"].iter_rows()))
    return found


def erased_rejects(
    connection: Connection, secret: bytes, rejects: list[StoredReject]
) -> list[bool]:
    """Which of these rejects must not be stored again."""
    if not rejects:
        return []
    authors = pl.Series([reject.author for reject in rejects], dtype=pl.Int64)
    by_author = _buried(connection, "author", authors)
    return (by_author | _buried(connection, "reject", _reject_hashes(secret, rejects))).to_list()


def add(
    connection: Connection,
    secret: bytes,
    authors: Sequence[int],
    posts: pl.DataFrame,
    rejects: Sequence[StoredReject],
) -> None:
    hashes: dict[_Kind, pl.Series] = {
        "author": pl.Series(authors, dtype=pl.Int64),
        "post": _post_hashes(secret, posts),
        "reject": _reject_hashes(secret, rejects),
    }
    for kind, pseudonyms in hashes.items():
        rows = pseudonyms.unique().to_frame("pseudonym").with_columns(kind=pl.lit(kind))
        bulk.upsert(connection, tombstones, rows)


def _any(connection: Connection, kind: _Kind) -> bool:
    query = select(tombstones.c.kind).where(tombstones.c.kind == kind).limit(1)
    return connection.scalar(query) is not None


def _buried(connection: Connection, kind: _Kind, pseudonyms: pl.Series) -> pl.Series:
    asked = pseudonyms.drop_nulls().unique().to_frame("pseudonym")
    query = select(tombstones.c.pseudonym).where(
        tombstones.c.kind == kind, bulk.among(connection, [tombstones.c.pseudonym], asked)
    )
    return pseudonyms.is_in(connection.scalars(query).all()).fill_null(False)


def _post_hashes(secret: bytes, posts: pl.DataFrame) -> pl.Series:
    return _hashes(secret, posts["created_at", "id"].iter_rows())


def _reject_hashes(secret: bytes, rejects: Sequence[StoredReject]) -> pl.Series:
    def identity(fields: dict[str, str]) -> object:
        named = "id" in fields and "text" in fields
        return (fields["id"], fields["text"]) if named else sorted(fields.items())

    return _hashes(secret, (identity(reject.fields) for reject in rejects))


def _hashes(secret: bytes, things: Iterable[object]) -> pl.Series:
    digests = (hashlib.blake2s(secret + orjson.dumps(thing)).digest()[:8] for thing in things)
    return pl.Series([int.from_bytes(digest, signed=True) for digest in digests], dtype=pl.Int64)
