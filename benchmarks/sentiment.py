"""Measure sentiment on a CSV of posts that people labelled positive, neutral or negative.

python benchmarks/sentiment.py airline_tweets.csv.gz
"""

import argparse
import json
import random
import time
from collections import Counter
from pathlib import Path

import polars as pl
from sklearn.metrics import roc_auc_score

from upswell.text import sentiment

GROUP_SIZES = (5, 20)
GROUPS = 2000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--text", default="text", help="the column of texts")
    parser.add_argument("--label", default="human_sentiment", help="the column of labels")
    arguments = parser.parse_args()
    rows = pl.read_csv(arguments.corpus, infer_schema=False).select(
        text=pl.col(arguments.text).fill_null(""), label=arguments.label
    )
    texts = rows["text"].to_list()
    sentiment.polarity(texts[:1])
    started = time.process_time()
    scores = sentiment.polarity(texts)
    seconds = time.process_time() - started
    rows = rows.with_columns(score=pl.Series(scores), tone=pl.Series(sentiment.tones(texts)))
    poles = rows.filter(pl.col("label").is_in(["positive", "negative"]))
    result = {
        "posts": rows.height,
        "auc": round(roc_auc_score(poles["label"] == "positive", poles["score"]), 4),
        "microseconds_a_post": round(1e6 * seconds / rows.height),
    }
    lots = random.Random(0)
    for (label,), part in rows.sort("label").group_by("label", maintain_order=True):
        tones = part["tone"].to_list()
        found = {"posts": tones} | {
            f"groups_of_{size}": [
                sentiment.overall(lots.sample(tones, size)) for _ in range(GROUPS)
            ]
            for size in GROUP_SIZES
        }
        result[f"labelled_{label}"] = {
            name: {tone: round(n / len(each), 4) for tone, n in sorted(Counter(each).items())}
            for name, each in found.items()
        }
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
