"""One file under a mapping: its raw records, its date order, and why it may be refused."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

from upswell_connectors.date_order import needs_order, settle_order
from upswell_connectors.errors import InputError
from upswell_connectors.formats import read_chunks
from upswell_connectors.json_records import to_raw
from upswell_connectors.mapping import Mapper, Plan
from upswell_connectors.raw import MALFORMED, Raw
from upswell_connectors.records import Batch, Reject
from upswell_connectors.rules import Rules
from upswell_connectors.settings import FieldMapping
from upswell_connectors.sources import Source, printable
from upswell_connectors.tables import Table

_WANTED = {"text": "text", "created_at": "time", "date": "date", "orders": "order count or id"}
_TIMES = {"date", "created_at"}  # for orders, either may name the time
_NAMES_SHOWN = 30
_THOUSANDS = re.compile(r"\d{1,3},\d{3}")


def quiet(line: str) -> None:
    """A report that goes nowhere."""


class MappedFile:
    def __init__(self, source: Source, mapper: Mapper, report: Callable[[str], None]) -> None:
        self.notes: set[str | None] = set()  # for the report
        self.kept: set[str] = set()  # the further columns that some record has
        self._source, self._mapper, self._report = source, mapper, report
        self._flag = "--map" if mapper.kind == "post" else "--orders-map"
        self._plan: Plan | None = None  # the one that found most
        self._found: set[str] = set()  # fields that some record has
        self._usable = self._skipped = self._shadowed = 0
        self._causes: Counter[str] = Counter()
        self._examples: dict[str, Reject] = {}

    def chunks(self, report: Callable[[str], None] = quiet) -> Iterator[Raw]:
        """Read the file from its start."""
        name, mapper = self._source.name, self._mapper
        for chunk in read_chunks(self._source, self._is_header, report):
            if isinstance(chunk, Table):
                raw = Raw(name, chunk.unit, chunk.origins, faults=chunk.faults)
                raw.fill(mapper.plan(chunk.names), chunk.column)
                _drop_shifted_cells(raw)
                _fault_split_counts(raw, chunk)
                self.notes.add(chunk.note)
                yield raw
            else:
                yield to_raw(chunk.values, chunk.origins, mapper, name, chunk.unit)

    def _is_header(self, names: tuple[str, ...]) -> bool:
        return len(names) > 1 and not self._mapper.plan(names).missing

    def holds_other_kind(self) -> bool:
        """Whether this is the orders file in a folder of posts, or the reverse."""
        other = Mapper("order" if self._mapper.kind == "post" else "post", FieldMapping())
        return not self._starts_well() and MappedFile(self._source, other, quiet)._starts_well()

    def _starts_well(self) -> bool:
        raw = next(self.chunks(), None)
        return raw is not None and any(not plan.missing for plan in raw.plans)

    def read(self, rules: Rules) -> Iterator[tuple[Raw, Rules]]:
        """Each chunk with the rules for it. A date such as 01/02/2025 has the file read twice."""
        settled = False
        for raw in self.chunks(self._report):
            self._note_plans(raw)
            self.kept.update(raw.metadata)
            if not settled and needs_order(raw.times()):
                day_first = settle_order(raw.source, self._times(), rules.day_first)
                rules, settled = replace(rules, day_first=day_first), True
                if day_first is not None:
                    self.notes.add("day-first dates" if day_first else "month-first dates")
            yield raw, rules

    def _times(self) -> Iterator[tuple[str, str]]:
        for raw in self.chunks():
            for row, value in enumerate(raw.times()):
                yield raw.position(row), value

    def _note_plans(self, raw: Raw) -> None:
        known = [self._plan] if self._plan else []
        self._plan = max(
            known + raw.plans, key=lambda plan: (-len(plan.missing), len(plan.paths)), default=None
        )
        for plan in raw.plans:
            # A nested path is only found once it has led to a value.
            self._found.update(
                field
                for field, paths in plan.paths.items()
                if len(paths[0]) == 1 or any(raw.columns.get(field, "?"))
            )

    def tally(self, batch: Batch) -> Batch:
        self._usable += batch.posts.height + batch.orders.height
        self._skipped += batch.skipped
        if (posts := batch.posts)["id"].n_unique() < posts.height:
            key = ["id", "created_at"]
            self._shadowed += posts.n_unique([*key, "text"]) - posts.n_unique(key)
        for reject in batch.rejects:
            cause = reject.reason.partition(":")[0]
            self._causes[cause] += 1
            self._examples.setdefault(cause, reject)
        return batch

    def finish(self) -> None:
        """Report the mapping, or raise InputError if the file gave nothing that was asked of it."""
        name, plan = self._source.name, self._plan
        if plan and plan.names:
            self._check_columns(plan)
        if plan and self._usable:
            notes = sorted(filter(None, self.notes))
            self._report(printable("; ".join([f"{name}: {plan.describe()}", *notes])))
            if self._shadowed:
                self._report(
                    f"{name}: posts that have the id and time of an earlier one but another text "
                    f"count as duplicates ({self._shadowed:,}). If they are separate posts, replay "
                    "into a new state with --map id= to leave the ids out."
                )
        elif self._causes:
            example = self._examples[self._causes.most_common(1)[0][0]]
            raise InputError(
                f"{name}: no usable row among {self._causes.total():,}. {example.position}: "
                f"{example.reason}. If the wrong column was read, name the right one with "
                f"{self._flag} FIELD=COLUMN. Read as: {printable(plan.describe()) if plan else ''}"
            )
        elif self._skipped:
            raise InputError(f"{name}: none of its {self._skipped:,} records is a post.")
        else:
            raise InputError(f"{name}: there are no rows. Export the file again.")

    def _check_columns(self, plan: Plan) -> None:
        name, flag = self._source.name, self._flag
        columns = printable(", ".join(column[:40] for column in plan.names[:_NAMES_SHOWN]))
        found = self._found | (_TIMES if self._found & _TIMES else set())
        for field, path in self._mapper.named().items():
            if path and field not in found and field not in plan.constants:
                raise InputError(
                    f"{name}: {flag} {field}={path} matches nothing. The columns are: {columns}."
                )
        if plan.missing and set(self._causes) != {f"{MALFORMED} JSON"}:
            wanted = " and no ".join(_WANTED[field] for field in plan.missing)
            flags = " ".join(f"{flag} {field}=COLUMN" for field in plan.missing)
            if "orders" in plan.missing:
                flags += f" (or {flag} order_id=COLUMN for single orders)"
            raise InputError(
                f"{name}: found no {wanted} column among: {columns}. Name it with {flags}."
            )


def _drop_shifted_cells(raw: Raw) -> None:
    """After a stray separator or quote, later cells hold other columns, which must not be kept."""
    plan = raw.plans[0]
    if raw.faults and (text := plan.paths.get("text")):
        later = set(plan.names[plan.names.index(text[0][0]) + 1 :])
        sources = {field: paths[0] for field, paths in plan.paths.items()} | plan.metadata
        for field, values in (raw.columns | raw.metadata).items():
            if field in sources and sources[field][0] in later:
                for row in raw.faults:
                    values[row] = ""


def _fault_split_counts(raw: Raw, table: Table) -> None:
    """An unquoted 1,234 is two cells, and the row still fits if its last cell was empty."""
    paths = raw.plans[0].paths.get("orders")
    if table.overlong and paths and paths[0][0] != table.names[-1]:
        following = table.column(table.names[table.names.index(paths[0][0]) + 1])
        for row, count in enumerate(raw.column("orders")):
            whole = f"{count},{following[row]}"
            if raw.origins[row] in table.overlong and _THOUSANDS.fullmatch(whole):
                raw.faults[row] = f"{MALFORMED}: {whole} is split in two; put quotes around it"
