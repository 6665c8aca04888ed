"""Chooses which column or path holds each field, from a record's names and the user's mapping."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from upswell_connectors.records import SEGMENTS, Kind
from upswell_connectors.settings import FieldMapping
from upswell_connectors.shapes import SHAPES, Shape

FieldPath = tuple[str, ...]  # a top-level name, then the steps below it

POST_FIELDS = ("id", "created_at", "text", "author", *SEGMENTS, "language", "rating")
_TIMES = (
    "created_at created created_on created_date created_time date_created creation_date "
    "created_utc created_at_utc timestamp datetime published_at published posted_at posted "
    "date_posted submitted_at submitted review_date sent_at received_at tweet_created post_date "
    "review_created requested date day time ts at"
)
_WEEK_STARTS = "week week_start week_starting week_commencing week_beginning week_of"
_WEEK_ENDS = "week_end week_ending"
_ORDER_TIMES = f"ordered_at order_date placed_at order_time purchase_date {_TIMES} processed_at"
# The usual names of each field, likeliest first. Case, spaces and punctuation do not matter.
_NAMES = {
    "id": "id post_id review_id ticket_id tweet_id message_id comment_id id_str uuid",
    "created_at": _TIMES,
    "text": "full_text text review_text body review_body content review_content message "
    "message_text message_body comment_text comment review feedback tweet_text tweet post_text "
    "post description caption comments verbatim complaint",
    "title": "review_title title subject headline review_headline",
    "author": "author username screen_name user reviewer author_name reviewer_name author_id "
    "user_id reviewer_id customer_id customer requester handle review_username",
    "channel": "channel source platform network",
    "product": "product product_name sku product_id",
    "region": "region country market",
    "language": "language lang locale review_language",
    "rating": "rating stars star_rating review_rating review_score review_stars overall_rating",
    "date": f"date day {_WEEK_STARTS} {_WEEK_ENDS} {_ORDER_TIMES}",
    "orders": "orders order_count orders_count total_orders num_orders number_of_orders "
    "no_of_orders n_orders orders_placed daily_orders weekly_orders",
    "order_id": "order_id order_number order_no order_name order_ref transaction_id",
}
# Columns that split a day's orders into parts, as against those that describe the same total.
_PART = re.compile(
    r"(store|shop|branch|outlet|location|site|warehouse|city|state|country|market|region|brand"
    r"|category|department|device|platform|source|(sales)?channel|product|sku|hour|time)"
    r"(id|name|no|number|code|type)?"
)
_UNIT = re.compile(r"\s[(\[][^()\[\]]*[)\]]\s*$")
_DAY = re.compile(r"(date|day|created)(utc|gmt)?$")
_MAX_NAME_CHARS = 200


@lru_cache(maxsize=8192)
def _fold(name: str) -> str:
    name = unicodedata.normalize("NFKC", name[:_MAX_NAME_CHARS]).casefold()
    return "".join(filter(str.isalnum, name)) or name


def _folded(names: str) -> list[str]:
    return [_fold(name) for name in names.split()]


@dataclass(frozen=True, eq=False)
class Plan:
    """How to read the records that have one set of names."""

    names: tuple[str, ...]
    shape: Shape | None
    paths: dict[str, tuple[FieldPath, ...]]  # the first path with a value wins
    metadata: dict[str, FieldPath]
    constants: dict[str, str]
    missing: tuple[str, ...]  # the required fields that were not found
    parts: tuple[str, ...] = ()  # of an order total: the columns to sum over
    others: tuple[str, ...] = ()  # and the columns that nothing explains

    def describe(self) -> str:
        chosen = {
            field: " or ".join(".".join(path) for path in paths)
            for field, paths in self.paths.items()
        }
        chosen |= {field: f'"{value}"' for field, value in self.constants.items()} | chosen
        line = ", ".join(f"{field}={source}" for field, source in chosen.items())
        if self.metadata:
            line += f"; keeping {', '.join(self.metadata)}"
        if self.parts:
            line += f"; summed over {', '.join(self.parts)}"
        return f"{self.shape.name}: {line}" if self.shape else line


class _Names:
    """A record's names, each of which serves at most one recognised field."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names
        self.taken: set[str] = set()
        self._by_fold = {_fold(_UNIT.sub("", name[:_MAX_NAME_CHARS])): name for name in names[::-1]}
        self._by_fold |= {_fold(name): name for name in names[::-1]}

    def find(self, path: str) -> FieldPath | None:
        steps = path.split(".")
        for cut in range(len(steps), 0, -1):  # a column's own name may hold dots
            head = ".".join(steps[:cut])
            if name := head if head in self.names else self._by_fold.get(_fold(head)):
                return (name, *steps[cut:])
        return None

    def take(self, paths: Iterable[str]) -> tuple[FieldPath, ...]:
        found = tuple(path for path in map(self.find, paths) if path)
        self.taken.update(path[0] for path in found)
        return found

    def recognise(self, usual: str) -> tuple[FieldPath, ...]:
        for alias in usual.split():
            if (name := self._by_fold.get(_fold(alias))) and name not in self.taken:
                self.taken.add(name)
                return ((name,),)
        return ()


class Mapper:
    """Makes a plan for each set of names, so that a record reads the same in any company."""

    def __init__(self, kind: Kind, mapping: FieldMapping) -> None:
        self.kind = kind
        self.mapping = mapping
        self.kept = [name for name in mapping.metadata if name not in POST_FIELDS]
        self.plan = lru_cache(maxsize=1024)(self._plan)

    def named(self) -> dict[str, str]:
        """The paths that the user gave, by field."""
        fields: tuple[str, ...] = (*POST_FIELDS, "title")
        if self.kind == "order":
            fields = ("date", "orders", "order_id", "created_at", *SEGMENTS)
        paths = {field: getattr(self.mapping, field) for field in fields}
        return {field: path for field, path in paths.items() if path is not None}

    def _plan(self, keys: tuple[str, ...]) -> Plan:
        names = _Names(keys)
        shapes = (s for s in SHAPES if s.kind == self.kind and all(map(names.find, s.marks)))
        shape = next(shapes, None)
        paths = {field: names.take([path] if path else []) for field, path in self.named().items()}
        constants = {}
        if channel := self.mapping.constant_channel:
            paths["channel"], constants["channel"] = (), channel
        elif shape and shape.channel:
            constants["channel"] = shape.channel
        for field, choices in shape.paths.items() if shape else ():
            if field not in paths:
                paths[field] = names.take(choices)
        if self.kind == "post":
            return self._post_plan(names, shape, paths, constants)
        return _order_plan(names, shape, paths, constants)

    def _post_plan(
        self,
        names: _Names,
        shape: Shape | None,
        paths: dict[str, tuple[FieldPath, ...]],
        constants: dict[str, str],
    ) -> Plan:
        _recognise(names, paths, (*POST_FIELDS, "title"))
        _add_clock(names, paths)
        found = {field: paths[field] for field in (*POST_FIELDS, "title", "time") if paths[field]}
        has_text = "text" in found or ("title" in found and not self.mapping.text)
        missing = ("text",) * (not has_text) + ("created_at",) * ("created_at" not in found)
        kept = {name: names.find(name) or names.find(f"metadata.{name}") for name in self.kept}
        metadata = {name: path for name, path in kept.items() if path}
        return Plan(names.names, shape, found, metadata, constants, missing)


def _recognise(
    names: _Names, paths: dict[str, tuple[FieldPath, ...]], fields: Iterable[str]
) -> None:
    for field in fields:
        if field not in paths:
            paths[field] = names.recognise(_NAMES[field])


def _add_clock(names: _Names, paths: dict[str, tuple[FieldPath, ...]]) -> None:
    """A Date column may have its time of day in the next one."""
    dated = any(_DAY.search(_fold(path[-1])) for path in paths["created_at"])
    paths["time"] = names.recognise("time") if dated else ()


def _order_plan(
    names: _Names,
    shape: Shape | None,
    paths: dict[str, tuple[FieldPath, ...]],
    constants: dict[str, str],
) -> Plan:
    if paths.get("orders"):
        paths.setdefault("order_id", ())
    elif paths.get("order_id"):
        paths.setdefault("orders", ())
    _recognise(names, paths, ("orders", "order_id"))
    if not paths["orders"] and not paths["order_id"]:
        paths["orders"] = names.recognise("count")
        # Posts have an id and a time too, and a table of totals may number its rows.
        doubts = f"{_NAMES['text']} date day {_WEEK_STARTS} {_WEEK_ENDS}"
        if not paths["orders"] and not any(map(names.find, doubts.split())):
            paths["order_id"] = names.recognise("id")
    single = not paths["orders"] and bool(paths["order_id"])
    time = "created_at" if single else "date"
    if time not in paths:
        given = paths.pop("date" if single else "created_at", None)
        usual = _ORDER_TIMES if single else _NAMES["date"]
        paths[time] = names.recognise(usual) if given is None else given
    _recognise(names, paths, SEGMENTS)
    if single:
        _add_clock(names, paths)
    else:
        paths["days"] = names.recognise("days")
        if paths["order_id"] and "created_at" not in paths:  # totals and single orders, mixed
            paths["created_at"] = names.recognise(_ORDER_TIMES)
        column = _fold(paths["date"][0][-1]) if paths["date"] else ""
        if column in _folded(_WEEK_STARTS + " " + _WEEK_ENDS):
            constants["days"] = "7"
        if column in _folded(_WEEK_ENDS):
            constants["date_is"] = "last day"
    found = {field: choices for field, choices in paths.items() if choices}
    missing = ("orders",) * (not single and "orders" not in found) + (time,) * (time not in found)
    rest = () if single else [name for name in names.names if name not in names.taken]
    parts = tuple(name for name in rest if _PART.fullmatch(_fold(name)))
    others = tuple(name for name in rest if not _PART.fullmatch(_fold(name)))
    return Plan(names.names, shape, found, {}, constants, missing, parts, others)
