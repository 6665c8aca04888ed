"""Settles, once for a file, whether 01/02/2025 is in January or February."""

from collections.abc import Iterable, Sequence

from upswell_connectors.errors import InputError
from upswell_connectors.times import day_and_month

_FLAGS = "Give --day-first or --month-first."


def needs_order(values: Sequence[str]) -> bool:
    if all(start[4:] == "-" and start[:4].isdigit() for start in {value[:5] for value in values}):
        return False
    return any(day_and_month(value) for value in values if not value.isdigit())


def settle_order(source: str, values: Iterable[tuple[str, str]], given: bool | None) -> bool | None:
    """Whether the day comes first, from (position, value) pairs and the user's word."""
    proof: dict[bool, str] = {}
    doubt = None
    for position, value in values:
        if not (numbers := day_and_month(value)):
            continue
        low, high = sorted(numbers)
        if 1 <= low <= 12 < high <= 31:
            proof.setdefault(numbers[0] == high, f"{value[:40]!r} ({position})")
        elif 1 <= low < high <= 12:
            doubt = doubt or f"{value[:40]!r} ({position})"
        if given in proof:
            return given
    if given is not None:
        if proof:
            said, seen = ("day", "month") if given else ("month", "day")
            raise InputError(
                f"{source}: {proof[not given]} is {seen}-first, but --{said}-first was given. "
                "Leave the flag out for this file."
            )
        return given
    if len(proof) == 2:
        raise InputError(
            f"{source}: {proof[True]} is day-first, but {proof[False]} is month-first. "
            "Mend the dates, or give --day-first or --month-first to reject those that differ."
        )
    if doubt and not proof:
        raise InputError(
            f"{source}: {doubt} could be day-first or month-first, and no date in the file "
            f"settles it. {_FLAGS}"
        )
    return next(iter(proof), None)
