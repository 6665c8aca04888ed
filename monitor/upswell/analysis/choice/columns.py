"""Decides what each column of a purchase file is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from upswell_connectors.errors import InputError

USUAL_NAMES = {
    "customer": "customer customerid household householdid householdkey user userid client "
    "clientid member memberid shopper shopperid panelist panelistid buyer buyerid "
    "customeremail email",
    "time": "createdat purchasedat orderedat timestamp transactiontimestamp datetime date "
    "purchasedate orderdate transactiondate invoicedate time",
    "sku": "sku skuid productid itemid stockcode upc ean gtin articleid product item productname "
    "lineitemsku lineitemname",
}
OFFER_NAME = re.compile(r"promo|price|discount|coupon|display|mailer|on.?sale|\b(deal|offer)", re.I)
MAX_GROUPS = 50  # text with more values than this names people, not kinds of customer
# How reliably one column must follow another to describe it. Under 1: people move, packs change.
DESCRIBES = 0.95


@dataclass(frozen=True)
class Columns:
    """The file's columns by role. A role left empty is filled from the file."""

    customer: str = ""
    time: str = ""
    sku: str = ""
    product_columns: tuple[str, ...] = ()  # describe the SKU: brand, pack size
    customer_columns: tuple[str, ...] = ()  # describe the customer: age, region
    offer_columns: tuple[str, ...] = ()  # describe the SKU at that time: price, promotion

    @property
    def named(self) -> list[str]:
        keys = (self.customer, self.time, self.sku)
        names = (*keys, *self.product_columns, *self.customer_columns, *self.offer_columns)
        return [name for name in names if name]


def find_keys(header: Sequence[str], given: Columns) -> Columns:
    """Check the names that were `given`, and find the customer, time and SKU columns."""
    present = f"The columns are {', '.join(map(repr, header))}."
    by_fold = {_fold(name): name for name in header}

    def spelled(name: str) -> str:
        if not name or name in header:
            return name
        if _fold(name) not in by_fold:
            raise InputError(f"there is no column {name!r}. {present}")
        return by_fold[_fold(name)]

    lists = (given.product_columns, given.customer_columns, given.offer_columns)
    products, customers, offers = (tuple(map(spelled, names)) for names in lists)
    customer, time, sku = map(spelled, (given.customer, given.time, given.sku))
    given = Columns(customer, time, sku, products, customers, offers)
    for name in given.named:
        if given.named.count(name) > 1:
            raise InputError(f"column {name!r} is given two roles. Name it once.")
    free = {_fold(name): name for name in header if name not in given.named}

    def find(role: str) -> str:
        for usual in USUAL_NAMES[role].split():
            if usual in free:
                return free[usual]
        raise InputError(f"found no {role} column; name it with --{role}. {present}")

    return replace(
        given,
        customer=given.customer or find("customer"),
        time=given.time or find("time"),
        sku=given.sku or find("sku"),
    )


def _fold(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold()) or name


def find_roles(frame: pl.DataFrame, given: Columns, numeric: set[str]) -> Columns:
    """Give the other columns a role, by their names and by what their values go with."""
    customer, sku = frame[given.customer], frame[given.sku]
    for name in given.customer_columns:
        if _follows(frame[name], sku) or _follows(sku, frame[name]):
            raise InputError(
                f"customer column {name!r} gives the SKU away: it is known only once the purchase "
                "is made. Name it with --product-column or --offer-column instead."
            )
        if name not in numeric and frame[name].drop_nulls().n_unique() > MAX_GROUPS:
            raise InputError(
                f"customer column {name!r} has more than {MAX_GROUPS} different values. "
                "Group them, or leave the column out."
            )

    offers, products, customers = [], [], []
    for values in frame.drop(given.named):
        few = values.drop_nulls().n_unique() <= MAX_GROUPS
        if OFFER_NAME.search(values.name):
            offers.append(values.name)
        elif _follows(values, sku):
            products.append(values.name)
        elif (few or values.name in numeric) and _follows(values, customer):
            customers.append(values.name)
    return replace(
        given,
        product_columns=given.product_columns or tuple(products),
        customer_columns=given.customer_columns or tuple(customers),
        offer_columns=given.offer_columns or tuple(offers),
    )


def _follows(values: pl.Series, key: pl.Series) -> bool:
    """Whether rows with the same `key` keep the same value, far beyond what chance would give."""
    pairs = pl.DataFrame({"value": values, "key": key}).drop_nulls()
    kept = pairs.select(pl.col("value") == pl.col("value").shift().over("key"))["value"]
    if not kept.count():
        return False
    chance = float(((pairs["value"].unique_counts().to_numpy() / len(pairs)) ** 2).sum())
    return chance < 1 and (int(kept.sum()) / kept.count() - chance) / (1 - chance) >= DESCRIBES
