"""Generated purchase files whose habits are known."""

from datetime import UTC, datetime, timedelta
from random import Random

import polars as pl

START = datetime(2025, 1, 1, tzinfo=UTC)
SKUS = 6


def purchases(choose, count=600, customers=40, seed=0):
    """An hourly purchase. `choose(customer, their earlier SKUs, hour, rng)` gives its SKU."""
    rng, bought, rows = Random(seed), {}, []
    for hour in range(count):
        customer = rng.randrange(customers)
        sku = choose(customer, bought.setdefault(customer, []), hour, rng)
        bought[customer].append(sku)
        rows.append(
            {
                "customer": f"c{customer}",
                "created_at": (START + timedelta(hours=hour)).isoformat(),
                "sku": f"s{sku}",
                "brand": f"b{sku // 2}",
                "region": f"r{customer % 3}",
            }
        )
    return pl.DataFrame(rows)


def loyal(customer, earlier, hour, rng):
    return customer % SKUS if rng.random() < 0.7 else rng.randrange(SKUS)


def at_random(customer, earlier, hour, rng):
    return rng.randrange(SKUS)


def save(frame, folder):
    frame.write_csv(path := folder / "purchases.csv")
    return path
