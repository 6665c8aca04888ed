"""What each customer has written about, from the stored posts."""

import polars as pl

from upswell.analysis.subjects import Subjects
from upswell.pipeline.features import Featuriser
from upswell.store import posts
from upswell.store.database import Store
from upswell.text.redaction import pseudonymise
from upswell_connectors.errors import InputError


def topic_mix(store: Store, source: str, subjects: Subjects, customers: pl.Series) -> pl.DataFrame:
    """A row for each post by one of these customers: `customer`, `created_at` and its topics.

    The store knows an author only by a pseudonym, so each customer's id is given one in turn.
    """
    names = customers.unique().sort()
    known = pl.DataFrame({"customer": names, "author": pseudonymise(names, store.secret)})
    featuriser, rows = Featuriser(store.text), []
    with store.read() as connection:
        for page in posts.pages(connection, posts.READABLE, posts.WITH_TEXT):
            if (theirs := page.join(known, on="author", maintain_order="left")).height:
                when = pl.col("created_at").cast(pl.Datetime("us", "UTC"))
                mix = pl.from_numpy(subjects.proportions(featuriser, theirs), orient="row")
                rows.append(theirs.select("customer", when).hstack(mix))
    if not rows:
        raise InputError(
            f"--topic-mix: no post in {source} was written by one of the customers, such as "
            f"{names[0]!r}. Replay the posts with --map author=COLUMN, naming the same ids."
        )
    return pl.concat(rows)
