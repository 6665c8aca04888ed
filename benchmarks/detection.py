"""Detection, beside the baselines. docs/detection.md gives the method and the results.

python -m benchmarks.detection CORPUS.csv.gz... [--seeds 1 10] [--timeline POSTS.csv.gz]

A corpus has `text` and `label` columns; a timeline has `id`, `created_at` and `text`.
Settings in the environment, such as UPSWELL_TEXT__ENCODER, reach the monitor.
"""

import argparse
import json
import statistics
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from sklearn.metrics import normalized_mutual_info_score

from benchmarks import baselines, incidents, product
from benchmarks.product import show

PARTS = ("incidents", "baselines", "quiet", "topics", "calibration")
CALIBRATED_RATES = (0.15, 1.0)
CALIBRATED_POSTS_A_WEEK = (50, 300, None)
MONTHS_A_STREAM = incidents.DAYS / 30


@contextmanager
def stream(corpus: Path, seed: int, planted: bool) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        incidents.make(corpus, Path(folder), seed, planted)
        yield Path(folder)


def monitor(corpus: Path, planted: bool, seed: int) -> dict[str, Any]:
    with stream(corpus, seed, planted) as folder:
        run = product.replay(folder)
        alerts = product.records(folder, "alerts")
        return incidents.score(folder, alerts) | {"cpu_s": run.cpu_s} | births(folder, alerts)


def births(folder: Path, alerts: list[dict[str, Any]]) -> dict[str, Any]:
    """For each planted new label that was found, its topic's weekly counts against the truth."""
    truth = json.loads((folder / "truth.json").read_text())
    new = {i["label"] for i in truth["incidents"] if i["kind"] == "new"}
    rates = product.records(folder, "export", "rates") if new else []
    found, errors, correlations = set(), [], []
    for alert in (a for a in alerts if a["kind"] in incidents.SCORED_KINDS):
        [(label, _)] = Counter(truth["labels"][p] for p in alert["post_ids"][:10]).most_common(1)
        if label in new - found and alert["kind"] == "emerging":
            times = (
                datetime.fromisoformat(truth["times"][p])
                for p, of in truth["labels"].items()
                if of == label
            )
            true = Counter(str((at - timedelta(days=at.weekday())).date()) for at in times)
            shown = {r["week"]: r["posts"] for r in rates if r["topic_id"] == alert["topic_id"]}
            errors.append(sum(abs(n - true[week]) for week, n in shown.items()) / true.total())
            correlations.append(
                statistics.correlation(list(shown.values()), [true[w] for w in shown])
            )
        found |= {label} & new
    return {"new_found": len(found), "errors": errors, "correlations": correlations}


def baseline(corpus: Path, name: str, seed: int) -> dict[str, Any]:
    with stream(corpus, seed, planted=True) as folder:
        return incidents.score(folder, getattr(baselines, f"{name}_alerts")(folder))


def nmi(corpus: Path, seed: int) -> float:
    """Of the last four weeks' topics with the labels, given as many topics as labels."""
    with stream(corpus, seed, planted=False) as folder:
        product.replay(folder, {"UPSWELL_TOPICS__COUNT": str(len(incidents.read_corpus(corpus)))})
        labels = json.loads((folder / "truth.json").read_text())["labels"]
        since = (incidents.MONDAY + timedelta(days=incidents.DAYS - 28)).isoformat()
        posts = [p for p in product.records(folder, "export", "posts") if p["created_at"] >= since]
        return normalized_mutual_info_score(
            [labels[p["id"]] for p in posts], [p["topic_id"] for p in posts]
        )


def false_alarms(corpus: Path, asked: float, posts_a_week: int | None, seed: int) -> int:
    with stream(corpus, seed, planted=False) as folder:
        lines = (folder / "posts.jsonl").read_text().splitlines(keepends=True)
        step = round(len(lines) * 7 / incidents.DAYS / posts_a_week) if posts_a_week else 1
        (folder / "posts.jsonl").write_text("".join(lines[::step]))
        product.replay(folder, {"UPSWELL_DETECTION__FALSE_ALARMS_PER_MONTH": str(asked)})
        return incidents.score(folder, product.records(folder, "alerts"))["alerts"]


def timeline(path: Path, shuffled: bool) -> list[dict[str, Any]]:
    posts = pl.read_csv(path, infer_schema=False).select("id", "created_at", "text")
    with tempfile.TemporaryDirectory() as name:
        text = pl.col("text").shuffle(seed=1) if shuffled else pl.col("text")
        posts.with_columns(text).write_ndjson(Path(name) / "posts.jsonl")
        product.replay(Path(name))
        return [
            a for a in product.records(Path(name), "alerts") if a["kind"] in incidents.SCORED_KINDS
        ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpora", type=Path, nargs="*")
    parser.add_argument("--seeds", type=int, nargs=2, default=(1, 10), metavar=("FIRST", "LAST"))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS[:4])
    parser.add_argument(
        "--timeline", type=Path, help="real posts, to replay as they are and shuffled"
    )
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    seeds = range(args.seeds[0], args.seeds[1] + 1)
    with ProcessPoolExecutor(args.jobs) as pool:

        def each_seed(function: Any, *arguments: object) -> list[Any]:
            return list(pool.map(partial(function, *arguments), seeds))

        for corpus in args.corpora:
            if "incidents" in args.parts:
                results = each_seed(monitor, corpus, True)
                cpu_s = round(statistics.median(r["cpu_s"] for r in results), 1)
                show(f"{corpus.name}, upswell", incidents.summarise(results) | {"cpu_s": cpu_s})
                pooled = {
                    key: [x for r in results for x in r[key]] for key in ("errors", "correlations")
                }
                born = {
                    "found": sum(r["new_found"] for r in results),
                    "born": len(pooled["errors"]),
                }
                medians = {
                    f"median_{k[:-1]}": round(statistics.median(v), 2)
                    for k, v in pooled.items()
                    if v
                }
                show(f"{corpus.name}, new labels", born | medians)
            for name in ("gensim", "word_burst") if "baselines" in args.parts else ():
                show(
                    f"{corpus.name}, {name}", incidents.summarise(each_seed(baseline, corpus, name))
                )
            if "quiet" in args.parts:
                show(
                    f"{corpus.name}, no incidents",
                    incidents.summarise(each_seed(monitor, corpus, False)),
                )
            if "topics" in args.parts:
                scores = each_seed(nmi, corpus)
                show(
                    f"{corpus.name}, NMI",
                    {"mean": round(statistics.mean(scores), 3), "least": round(min(scores), 3)},
                )
            for asked in CALIBRATED_RATES if "calibration" in args.parts else ():
                got = {
                    size or "all": round(
                        statistics.mean(each_seed(false_alarms, corpus, asked, size))
                        / MONTHS_A_STREAM,
                        2,
                    )
                    for size in CALIBRATED_POSTS_A_WEEK
                }
                show(f"{corpus.name}, false alarms a month by posts a week, {asked} asked", got)
        if args.timeline:
            real, shuffled = pool.map(partial(timeline, args.timeline), (False, True))
            for alert in real:
                print(alert["raised_at"], alert["kind"], repr(alert["label"]), alert["summary"])
            show(
                f"{args.timeline.name}, topic alerts",
                {"real": len(real), "shuffled": len(shuffled)},
            )


if __name__ == "__main__":
    main()
