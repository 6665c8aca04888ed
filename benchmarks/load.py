"""A large stream for speed and memory, with three small incidents hidden in it.

    python -m benchmarks.load FOLDER CORPUS.csv.gz... --posts 1000000 --weeks 12 --seed 1

Each post joins two real messages that share a label. One post in five also carries a rare
made-up word, so the vocabulary never stops growing. `benchmarks.incidents score` reads the folder.
"""

from __future__ import annotations

import argparse
import json
from datetime import timedelta
from pathlib import Path

import numpy as np

from benchmarks.incidents import CHANNELS, MONDAY, QUIET_DAYS, read_corpus

NEEDLE_POSTS, NEEDLE_DAYS, DAY_S = (60, 120, 240), 2, 86_400
DIGITS_AS_LETTERS = str.maketrans("0123456789", "bakodirenu")


def make(folder: Path, corpora: list[Path], posts: int, weeks: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    texts = {f"{c.name}/{label}": pool for c in corpora for label, pool in read_corpus(c).items()}
    labels = rng.permutation(sorted(texts)).tolist()
    days, background = 7 * weeks, posts - sum(NEEDLE_POSTS)

    seconds = [rng.integers(days * DAY_S, size=background)]
    label_of = [rng.integers(len(NEEDLE_POSTS), len(labels), size=background)]
    planted = []
    for n, size in enumerate(NEEDLE_POSTS):
        start = int(rng.integers(QUIET_DAYS, days - NEEDLE_DAYS - 1))
        seconds.append(start * DAY_S + rng.integers(NEEDLE_DAYS * DAY_S, size=size))
        label_of.append(np.full(size, n))
        begins = (MONDAY + timedelta(days=start)).isoformat()
        planted.append({"kind": "new", "label": labels[n], "posts": size, "start": begins})
    stream = sorted(
        zip(np.concatenate(seconds).tolist(), np.concatenate(label_of).tolist(), strict=True)
    )

    folder.mkdir(parents=True, exist_ok=True)
    label_by_id, time_by_id = {}, {}
    with (folder / "posts.jsonl").open("w", encoding="utf-8") as file:
        for n, (second, label) in enumerate(stream):
            pool = texts[labels[label]]
            first, other, rare, author = rng.random(4)
            text = f"{pool[int(first * len(pool))]} {pool[int(other * len(pool))]}"
            if rare < 0.2:
                text += " zq" + str(rng.integers(10**7)).translate(DIGITS_AS_LETTERS)
            at = (MONDAY + timedelta(seconds=second)).isoformat()
            post = {"id": f"p{n}", "created_at": at, "text": text, "channel": CHANNELS[n % 3]}
            print(json.dumps(post | {"author": f"u{int(author * 10**7)}"}), file=file)
            label_by_id[f"p{n}"], time_by_id[f"p{n}"] = labels[label], at
    orders = (f"{(MONDAY + timedelta(days=d)).date()},500000\n" for d in range(days))
    (folder / "orders.csv").write_text("date,orders\n" + "".join(orders))
    truth = {"incidents": planted, "labels": label_by_id, "times": time_by_id}
    (folder / "truth.json").write_text(json.dumps(truth))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--weeks", type=int, default=12)
    parser.add_argument("--seed", type=int, default=1)
    make(**vars(parser.parse_args()))
