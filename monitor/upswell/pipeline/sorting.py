"""A stable sort of posts by time that keeps them on disk, so that memory stays flat."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import orjson
import polars as pl

from upswell.pipeline.privacy import Redacted
from upswell.store.rejects import StoredReject

PART_POSTS = 16_000
# Early topics are refitted often, and each refit recounts whatever has been stored ahead of it.
_FIRST_PART_POSTS = 640
_RUN_POSTS = 50_000
_BLOCK_POSTS = 2_000  # one block of each run is in memory during the merge


@dataclass(frozen=True, order=True)
class _Block:
    first: tuple[int, int]  # time and input position of its first post
    offset: int
    length: int


class SortedOnDisk:
    """The file has no name, so it vanishes with the process, however that ends."""

    def __init__(self) -> None:
        self.posts = 0
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._run: list[pl.DataFrame] = []
        self._blocks: list[_Block] = []
        self._orders: list[_Block] = []
        self._rejects: list[_Block] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, batch: Redacted) -> None:
        if batch.orders.height:
            self._orders.append(self._write(_packed(batch.orders)))
        if batch.rejects:
            rows = [list(vars(reject).values()) for reject in batch.rejects]
            self._rejects.append(self._write(orjson.dumps(rows)))
        if batch.posts.height:
            self._run.append(batch.posts.with_row_index("position", self.posts))
            self.posts += batch.posts.height
            if sum(frame.height for frame in self._run) >= _RUN_POSTS:
                self._end_run()

    def parts(self) -> Iterator[Redacted]:
        """The orders and the rejects, then the posts in time order."""
        self._end_run()
        for block in self._orders:
            yield Redacted(orders=pl.read_ipc(self._read(block)))
        for block in self._rejects:
            yield Redacted(rejects=[StoredReject(*row) for row in orjson.loads(self._read(block))])
        done = 0
        for ready in self._merged():
            while ready.height:
                size = min(max(done, _FIRST_PART_POSTS), PART_POSTS)
                size = ready.height if ready.height < 1.25 * size else size
                yield Redacted(ready.head(size).drop("position"))
                ready, done = ready.slice(size), done + size

    def _merged(self) -> Iterator[pl.DataFrame]:
        """Read blocks by their first posts. Whatever lies before the next block's is final."""
        blocks, held = sorted(self._blocks), []
        step = PART_POSTS // _BLOCK_POSTS
        for at in range(0, len(blocks), step):
            held += [pl.read_ipc(self._read(block)) for block in blocks[at : at + step]]
            rows = pl.concat(held).sort("created_at", "position")
            final = rows.height
            if at + step < len(blocks):
                time, position = blocks[at + step].first
                tied = (pl.col("created_at") == time) & (pl.col("position") < position)
                final = rows.select(((pl.col("created_at") < time) | tied).sum()).item()
            yield rows.head(final)
            # Written out and read back: a slice would keep every earlier block's text alive.
            held = [pl.read_ipc(_packed(rows.slice(final)))]

    def _end_run(self) -> None:
        if self._run:
            rows = pl.concat(self._run).sort("created_at", "position")
            for block in rows.iter_slices(_BLOCK_POSTS):
                first = (block["created_at"][0], block["position"][0])
                self._blocks.append(self._write(_packed(block), first))
            self._run = []

    def _write(self, content: bytes, first: tuple[int, int] = (0, 0)) -> _Block:
        return _Block(first, self._file.seek(0, 2), self._file.write(content))

    def _read(self, block: _Block) -> bytes:
        self._file.seek(block.offset)
        return self._file.read(block.length)


def _packed(rows: pl.DataFrame) -> bytes:
    return rows.write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue()
