"""Planted-incident benchmark: real labelled text on a simulated calendar.

    python -m benchmarks.incidents make CORPUS.csv.gz FOLDER --seed 1
    python -m benchmarks.incidents score FOLDER ALERTS.jsonl

`make` writes posts.jsonl, orders.csv and truth.json. `score` prints one JSON line.
"""

from __future__ import annotations

import argparse
import csv
import gzip
import json
import statistics
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

MONDAY = datetime(2025, 1, 6, tzinfo=UTC)
DAYS, QUIET_DAYS, INCIDENT_DAYS, GRACE_DAYS = 84, 28, 7, 7
WEEKDAY_LOAD = np.array([1.15, 1.1, 1.05, 1.0, 1.0, 0.85, 0.85])
HOUR_LOAD = np.array([2, 1, 1, 1, 1, 2, 3, 5, 7, 8, 8, 8, 8, 8, 7, 7, 7, 8, 8, 8, 7, 5, 4, 3])
CHANNELS = ["chat", "review", "social"]
PLAN = [("new", 25), ("new", 35), ("new", 50), ("new", 70), ("rising", 40), ("rising", 60)]
SCORED_KINDS = {"emerging", "rising"}
CAMPAIGN = "Claim your free mystery voucher today, only {n} left, visit promo.example/{n}"


def read_corpus(path: Path) -> dict[str, list[str]]:
    texts = defaultdict(list)
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            texts[row["label"]].append(row["text"])
    return dict(texts)


def make(corpus: Path, folder: Path, seed: int, incidents: bool = True) -> None:
    rng = np.random.default_rng(seed)
    texts = {label: rng.permutation(rows).tolist() for label, rows in read_corpus(corpus).items()}

    orders = 20_000 * np.resize(WEEKDAY_LOAD, DAYS) * rng.lognormal(0, 0.05, DAYS)
    sale, publicity, campaign = (int(d) for d in rng.integers(QUIET_DAYS, DAYS - 8, 3))
    orders[sale : sale + 5] *= 2.5
    reach = np.ones(DAYS)
    reach[publicity : publicity + 4] = 1.8

    rows: list[tuple[datetime, str, str, str]] = []

    def post(day: int, text: str, label: str, author: str | None = None) -> None:
        hour = rng.choice(24, p=HOUR_LOAD / HOUR_LOAD.sum())
        at = MONDAY + timedelta(days=int(day), seconds=int(3600 * (hour + rng.random())))
        rows.append((at, text, label, author or f"u{rng.integers(10**6)}"))

    planted = []
    large = sorted(label for label, pool in texts.items() if len(pool) >= 120)
    for (kind, size), label in zip(
        PLAN if incidents else [], rng.permutation(large).tolist(), strict=False
    ):
        start = int(rng.integers(QUIET_DAYS, DAYS - INCIDENT_DAYS - 2))
        for text in texts[label][:size]:
            post(start + rng.integers(INCIDENT_DAYS), text, label)
        texts[label] = texts[label][size:220] if kind == "rising" else []
        begins = (MONDAY + timedelta(days=start)).isoformat()
        planted.append({"kind": kind, "label": label, "posts": size, "start": begins})

    for label, pool in texts.items():
        lag = int(rng.choice([0, 0, 3]))
        wobble = np.repeat(rng.lognormal(0, 0.15, DAYS // 7), 7)
        load = np.roll(orders, lag) * reach * wobble
        for day, text in zip(rng.choice(DAYS, len(pool), p=load / load.sum()), pool, strict=True):
            post(day, text, label)

    for _ in range(60):
        text = CAMPAIGN.format(n=rng.integers(10, 999))
        post(campaign + rng.integers(2), text, "(campaign)", f"u{rng.integers(3)}")

    rows.sort()
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "posts.jsonl").open("w", encoding="utf-8") as file:
        for n, (at, text, _, author) in enumerate(rows):
            record = {"id": f"p{n}", "created_at": at.isoformat(), "text": text, "author": author}
            print(json.dumps(record | {"channel": CHANNELS[rng.integers(3)]}), file=file)
    days = (f"{(MONDAY + timedelta(days=d)).date()},{round(n)}\n" for d, n in enumerate(orders))
    (folder / "orders.csv").write_text("date,orders\n" + "".join(days))
    labels = {f"p{n}": row[2] for n, row in enumerate(rows)}
    times = {f"p{n}": row[0].isoformat() for n, row in enumerate(rows)}
    truth = {"incidents": planted, "labels": labels, "times": times}
    (folder / "truth.json").write_text(json.dumps(truth))


def score(folder: Path, alerts: list[dict[str, Any]]) -> dict[str, Any]:
    truth = json.loads((folder / "truth.json").read_text())
    starts = {i["label"]: datetime.fromisoformat(i["start"]) for i in truth["incidents"]}
    scored = [alert for alert in alerts if alert["kind"] in SCORED_KINDS]
    delays: dict[str, float] = {}
    for alert in sorted(scored, key=lambda a: datetime.fromisoformat(a["raised_at"])):
        raised = datetime.fromisoformat(alert["raised_at"])
        evidence = list(dict.fromkeys(alert["post_ids"]))[:10]
        cited = (datetime.fromisoformat(truth["times"][post]) for post in alert["post_ids"])
        if any(written > raised for written in cited):
            raise SystemExit(f"the alert raised at {raised} cites a later post")
        if len(evidence) < 5:
            continue
        for label, votes in Counter(truth["labels"][post] for post in evidence).items():
            if label in starts and label not in delays and 2 * votes >= len(evidence):
                delay = (raised - starts[label]) / timedelta(days=1)
                if 0 <= delay <= INCIDENT_DAYS + GRACE_DAYS:
                    delays[label] = round(delay, 2)
                    break
    return {
        "incidents": len(starts),
        "alerts": len(scored),
        "other_alerts": len(alerts) - len(scored),
        "delays": list(delays.values()),
    }


def summarise(results: list[dict[str, Any]]) -> dict[str, Any]:
    """Pool the scores of several streams."""
    delays = [delay for result in results for delay in result["delays"]]
    incidents, alerts = (sum(r[key] for r in results) for key in ("incidents", "alerts"))
    return {
        "recall": round(len(delays) / incidents, 3) if incidents else None,
        "precision": round(len(delays) / alerts, 3) if alerts else None,
        "f1": round(2 * len(delays) / (incidents + alerts), 3) if incidents else None,
        "median_delay_days": round(statistics.median(delays), 2) if delays else None,
        "wrong_alerts_per_stream": round((alerts - len(delays)) / len(results), 2),
        "other_alerts_per_stream": round(statistics.mean(r["other_alerts"] for r in results), 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    making = commands.add_parser("make")
    making.add_argument("corpus", type=Path)
    making.add_argument("folder", type=Path)
    making.add_argument("--seed", type=int, default=1)
    making.add_argument("--no-incidents", action="store_true", help="decoys only")
    scoring = commands.add_parser("score")
    scoring.add_argument("folder", type=Path)
    scoring.add_argument("alerts", type=Path)
    args = parser.parse_args()
    if args.command == "make":
        make(args.corpus, args.folder, args.seed, not args.no_incidents)
    else:
        alerts = [json.loads(line) for line in args.alerts.read_text().splitlines() if line]
        result = score(args.folder, alerts)
        print(json.dumps(result | summarise([result])))


if __name__ == "__main__":
    main()
