"""Finds input files, and opens them as bytes or as lines of text."""

import csv
import gzip
import io
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

import charset_normalizer

from upswell_connectors.errors import InputError
from upswell_connectors.limits import MAX_RECORD_CHARS

SUFFIXES = (".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xls")
_BLOCK_CHARS = 250_000  # small enough to be worked on in the processor's cache
_SAMPLE_BYTES = 256_000
# What spreadsheets save. With rare code pages allowed too, a few accents often pick a wrong one.
_ENCODINGS = ["utf_8", "cp1252", "cp1251", "cp932", "gb18030", "cp949"]
_ANY_MESS = 100.0  # customers' emoji and punctuation must not rule an encoding out


@dataclass(frozen=True)
class Source:
    """A file that can be read more than once."""

    name: str
    path: Path
    in_folder: bool = False

    @property
    def suffix(self) -> str:
        return _suffix(self.path)

    def open(self) -> IO[bytes]:
        with self.path.open("rb") as file:
            gzipped = file.read(2) == b"\x1f\x8b"
        return cast(IO[bytes], gzip.open(self.path)) if gzipped else self.path.open("rb")

    def head(self, size: int) -> bytes:
        with self.open() as file:
            return file.read(size)

    def encoding(self) -> str:
        """The encoding of the first stretch that is not plain ASCII."""
        with self.open() as file:
            while sample := file.read(_SAMPLE_BYTES) + file.readline(MAX_RECORD_CHARS):
                if not sample.isascii():
                    break
        matches = charset_normalizer.from_bytes(
            sample, cp_isolation=_ENCODINGS, threshold=_ANY_MESS, preemptive_behaviour=False
        )
        # Its scores can rank a code page above valid UTF-8, which is never so by chance.
        fitting = [match.encoding for match in matches]
        if not fitting:
            raise InputError(f"{self.name}: the text is in no known encoding. Save it as UTF-8.")
        return "utf-8" if "utf_8" in fitting else fitting[0]

    def line_blocks(self, encoding: str, errors: str) -> Iterator[list[str]]:
        """Lines without their ends. One over the limit is cut just past it."""
        with io.TextIOWrapper(self.open(), encoding, errors) as file:
            while block := file.read(_BLOCK_CHARS):
                rest = file.readline(MAX_RECORD_CHARS + 1)
                lines = (block + rest).removesuffix("\n").split("\n")
                while rest and not rest.endswith("\n"):
                    rest = file.readline(_BLOCK_CHARS)
                yield lines


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def find_sources(paths: Sequence[Path], report: Callable[[str], None]) -> Iterator[Source]:
    """Each file in turn. A pipe is copied to a private file, which lasts until the next one."""
    for path in paths:
        with readable(str(path)):
            if str(path) == "-":
                yield from _spooled(source_name(path), sys.stdin.buffer)
            elif path.is_dir():
                yield from _folder(path, report)
            elif path.is_file():
                yield Source(source_name(path), path)
            else:
                with path.open("rb") as pipe:
                    yield from _spooled(source_name(path), pipe)


def source_name(path: Path) -> str:
    return "standard input" if str(path) == "-" else printable(str(path))


def _spooled(name: str, stream: IO[bytes]) -> Iterator[Source]:
    with tempfile.TemporaryDirectory(prefix="upswell-") as folder:
        path = Path(folder, "input")
        with path.open("wb") as file:
            shutil.copyfileobj(stream, file)
        yield Source(name, path)


def _folder(folder: Path, report: Callable[[str], None]) -> Iterator[Source]:
    found = False
    for path in sorted(folder.rglob("*")):
        hidden = any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        if hidden or not path.is_file():
            continue
        if _suffix(path) in SUFFIXES:
            found = True
            yield Source(printable(str(path)), path, in_folder=True)
        else:
            report(f"{printable(str(path))}: passed over for its ending; name it to have it read")
    if not found:
        raise InputError(f"{folder}: the folder has no file ending in {', '.join(SUFFIXES)}.")


def printable(text: str) -> str:
    """File and column names are the user's text, and must not steer a terminal."""
    return "".join(char if char.isprintable() else "\ufffd" for char in text)


@contextmanager
def readable(name: str) -> Iterator[None]:
    """Turn a failure to read a file into an InputError."""
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(
            f"{name}: the gzip file is damaged or cut short. Copy it again."
        ) from error
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}. Check the path.") from error
    except csv.Error as error:
        raise InputError(f"{name}: malformed CSV: {error}. Export it again.") from error
    except UnicodeError as error:
        raise InputError(f"{name}: this cannot be read as text. Save it as UTF-8.") from error
