"""Purchases as arrays, with each customer's next purchase added as a row to be predicted."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.linalg import block_diag

from upswell.analysis.choice.chooser import NO_SKU
from upswell.analysis.choice.columns import MAX_GROUPS
from upswell.analysis.choice.reading import PurchaseTable, with_role
from upswell.arrays import Floats, Ints
from upswell_connectors.errors import InputError

NUMBER_BANDS = 5  # for a customer column, such as age in years, with too many values to be groups
_DAY_US = 86_400e6
_NEXT_AFTER = pl.duration(seconds=1)


@dataclass(frozen=True)
class Purchases:
    """One row a purchase, in time order, then one row a customer with `NO_SKU`."""

    customer: Ints
    day: Floats  # days since the first purchase
    sku: Ints  # numbered in order of first sale
    offers: Floats  # (row, offer column); NaN where unknown
    groups: Floats  # (row, group): how far the customer belongs to each age band, topic and so on
    group_traits: Floats  # (group, trait): 1 where the group comes from that column or from topics
    attributes: Ints  # (product column, SKU)
    sku_names: list[str]
    next_customers: list[str]  # whose the closing rows are


def encode(table: PurchaseTable, topic_mix: pl.DataFrame | None = None) -> Purchases:
    """`topic_mix` has a row a post: `customer`, `created_at` and a proportion for each topic."""
    past = table.frame
    upcoming = (
        past.group_by("customer")
        .agg(with_role("customer").drop_nulls().last())
        .sort("customer")
        .with_columns(created_at=pl.lit(past["created_at"][-1]) + _NEXT_AFTER)
    )
    rows = pl.concat([past, upcoming], how="diagonal_relaxed")
    skus = past.unique("sku", keep="first", maintain_order=True)
    traits = [_groups(values) for values in rows.select(with_role("customer"))]
    if topic_mix is not None:
        traits.append(_earlier_topics(rows, topic_mix))
    # A SKU with an empty attribute is like no other.
    attributes = [
        np.where(values.is_null(), -np.arange(len(skus)), values.rank("dense").fill_null(0))
        for values in skus.select(with_role("product"))
    ]
    offers = [values.to_numpy() for values in rows.select(with_role("offer"))]
    times_us = rows["created_at"].dt.epoch("us").to_numpy()
    numbered = rows["sku"].cast(pl.Enum(skus["sku"])).to_physical()
    return Purchases(
        customer=rows["customer"].rank("dense").to_numpy(),
        day=(times_us - times_us[0]) / _DAY_US,
        sku=numbered.cast(pl.Int64).fill_null(NO_SKU).to_numpy(),
        offers=np.reshape(offers, (len(offers), len(rows))).T,
        groups=np.hstack([np.zeros((len(rows), 0), np.float32), *traits]),
        group_traits=block_diag(np.zeros((0, 0)), *(np.ones((t.shape[1], 1)) for t in traits)),
        attributes=np.reshape(attributes, (len(attributes), len(skus))),
        sku_names=skus["sku"].to_list(),
        next_customers=upcoming["customer"].to_list(),
    )


def _groups(values: pl.Series) -> Floats:
    """One column for each value, or each band of a number. An empty value is in no group."""
    codes = values.rank("min").fill_null(0).to_numpy().astype(np.int64)
    if values.drop_nulls().n_unique() > MAX_GROUPS:
        codes = np.ceil(codes * NUMBER_BANDS / values.count())
    return np.asarray(codes[:, None] == np.unique(codes[codes > 0]), np.float32)


def _earlier_topics(rows: pl.DataFrame, topic_mix: pl.DataFrame) -> Floats:
    """The mean topic mix of the customer's posts before each purchase; zeros without any."""
    topics = pl.exclude("customer", "created_at")
    posts = topic_mix.with_columns(
        pl.col("customer").cast(pl.String),
        pl.col("created_at").dt.convert_time_zone("UTC").dt.cast_time_unit("us"),
        topics.cast(pl.Float64).fill_nan(0).fill_null(0),
    ).sort("created_at")
    if posts.join(rows, on="customer", how="semi").is_empty():
        raise InputError(
            "No author of a post matches a customer in the purchases, such as "
            f"{rows['customer'][0]!r}. Use the same ids in both, or leave the topic mix out."
        )
    running = posts.with_columns((topics.cum_sum() / topics.cum_count()).over("customer"))
    joined = rows.select("customer", "created_at").join_asof(
        running, on="created_at", by="customer", allow_exact_matches=False, check_sortedness=False
    )
    return joined.select(topics.fill_null(0).cast(pl.Float32)).to_numpy()
