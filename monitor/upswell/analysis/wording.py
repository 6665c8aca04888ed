"""Figures as the studies show them. An undefined one is blank."""


def percent(share: float | None, places: int = 0) -> str:
    return "" if share is None else f"{share:.{places}%}"


def decimal(value: float | None, places: int = 2) -> str:
    return "" if value is None else f"{value:,.{places}f}"


def interval(low: float | None, high: float | None) -> str:
    return "" if low is None else f"{percent(low)} to {percent(high)}"
