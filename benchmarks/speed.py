"""Speed and memory, beside the gensim recipe. docs/performance.md gives the method and results.

python -m benchmarks.speed CORPUS.csv.gz... [--posts 1000000] [--parts replay commands ...]

Run it on a quiet machine, and compare ratios: times from different runs do not compare.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np
from gensim.models import LdaModel
from threadpoolctl import threadpool_limits

from benchmarks import daemon, incidents, product
from benchmarks.product import UPSWELL, Run, show, timed
from upswell.pipeline.features import Featuriser
from upswell.settings import TextSettings
from upswell.topics import learning
from upswell.topics.model import Model
from upswell.topics.vocabulary import Vocabulary

PARTS = ("step", "replay", "long", "commands", "daemon")
COMMANDS = (
    "--help", "status", "alerts", "topics", "topics show 1", "export rates --format csv",
    "export posts --format csv", "search refund", "report --out {folder}/report.html",
)  # fmt: skip
REVIEW_POSTS, REVIEW_PARTS = 50_000, 8


def figures(run: Run, recipe: Run | None = None) -> dict[str, float]:
    own = {"wall_s": run.wall_s, "cpu_s": run.cpu_s, "peak_mb": run.peak_mb}
    if recipe:
        own |= {"speed_up": recipe.wall_s / run.wall_s, "cpu_ratio": recipe.cpu_s / run.cpu_s}
    return {name: round(value, 2) for name, value in own.items()}


def load(folder: Path, corpora: list[Path], posts: int, weeks: int, seed: int) -> Path:
    # In a process of its own: a child's peak memory starts from its parent's size.
    sizes = ("--posts", posts, "--weeks", weeks, "--seed", seed)
    timed(sys.executable, "-m", "benchmarks.load", folder, *corpora, *sizes)
    return folder


def recipe_on(stream: Path) -> Run:
    return timed(sys.executable, "-m", "benchmarks.gensim_recipe", stream / "posts.jsonl")


def step(corpus: Path, topics: int = 50) -> dict[str, float]:
    """Posts a second through each library's update alone, on the same minibatches and terms."""
    texts = [text for pool in incidents.read_corpus(corpus).values() for text in pool]
    rng, featuriser = np.random.default_rng(0), Featuriser(TextSettings())
    features = featuriser.of_texts(rng.permutation(texts).tolist())
    everyone = np.arange(len(texts))
    model = Vocabulary().grow(
        Model.empty(features.mean()), featuriser.lexicon, features.words, everyone
    )
    posts = features.centred(model.mean)
    model = learning.refit(model, posts.take(everyone[:2000]), topics, 1, rng)
    minibatches = [
        posts.take(rows) for rows in np.array_split(everyone, len(texts) // learning.MINIBATCH)
    ]
    bags = [
        [[(s, 1) for s in model.slots(t).tolist() if s >= 0] for t in part.terms]
        for part in minibatches
    ]
    lda = LdaModel(
        id2word=dict(enumerate(model.spellings)), num_topics=topics, eval_every=None, random_state=0
    )
    with threadpool_limits(1):
        began = time.perf_counter()
        for part in minibatches:
            model, _ = learning.update(model, part)
        between = time.perf_counter()
        for bag in bags:
            lda.update(bag)
        ours, theirs = between - began, time.perf_counter() - between
    return {
        "upswell_per_s": round(len(texts) / ours),
        "gensim_per_s": round(len(texts) / theirs),
        "speed_up": round(theirs / ours, 1),
    }


def replay(name: str, stream: Path, posts: int, recipe: Run | None) -> None:
    run = product.replay(stream)
    (stream / "alerts.jsonl").write_text(
        timed(*UPSWELL, "alerts", "--format", "jsonl", "--state", stream / "state").output
    )
    score = timed(
        sys.executable, "-m", "benchmarks.incidents", "score", stream, stream / "alerts.jsonl"
    )
    found = json.loads(score.output)
    stored = (stream / "state" / "upswell.db").stat().st_size
    each = {"us_a_post": round(run.wall_s / posts * 1e6, 1), "bytes_a_post": round(stored / posts)}
    alerts = {"found": len(found["delays"]), "wrong": found["alerts"] - len(found["delays"])}
    show(name, figures(run, recipe) | each | alerts)


def commands(name: str, stream: Path) -> None:
    seconds = {}
    for command in COMMANDS:
        words = command.format(folder=stream).split()
        state = () if command == "--help" else ("--state", stream / "state")
        seconds[command.split(" --")[0]] = round(
            timed(*UPSWELL, *words, *state, keep_output=False).wall_s, 2
        )
    show(f"{name}, seconds", seconds)


def reviews(source: Path, folder: Path) -> Path:
    """Long posts: each joins several of the stream's."""
    folder.mkdir()
    with (source / "posts.jsonl").open() as lines, (folder / "posts.jsonl").open("w") as out:
        groups = zip(*[lines] * REVIEW_PARTS, strict=False)
        for _, group in zip(range(REVIEW_POSTS), groups, strict=False):
            posts = [json.loads(line) for line in group]
            print(json.dumps(posts[0] | {"text": " ".join(p["text"] for p in posts)}), file=out)
    return folder


def small_jobs(scratch: Path, corpus: Path, big: Path, seed: int) -> None:
    commands("commands on that state", big)
    show("demo", figures(timed(*UPSWELL, "demo", "--state", scratch / "demo")))
    incidents.make(corpus, scratch / "small", seed)
    show(f"replay of {corpus.name}", figures(product.replay(scratch / "small")))
    long = reviews(big, scratch / "reviews")
    show("replay of long reviews", figures(product.replay(long), recipe_on(long)))
    commands("commands on long reviews", long)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        timed(*UPSWELL, "demo", "--state", scratch / "warm")  # fills the compile cache
        if "step" in args.parts:
            show("the LDA step", step(args.corpora[0]))
        big = load(scratch / "big", args.corpora, args.posts, 12, args.seed)
        recipe = recipe_on(big) if {"replay", "daemon"} & set(args.parts) else None
        if recipe:
            show("gensim recipe", figures(recipe))
        if {"replay", "commands"} & set(args.parts):
            replay("replay", big, args.posts, recipe)
        if "commands" in args.parts:
            small_jobs(scratch, args.corpora[0], big, args.seed)
        if "long" in args.parts:
            longer = load(scratch / "long", args.corpora, 3 * args.posts, 36, args.seed)
            replay("replay of three times the weeks", longer, 3 * args.posts, None)
            shutil.rmtree(longer)
        if "daemon" in args.parts and recipe:
            state = scratch / "daemon"
            drained = daemon.drain(big, state)
            speed_up = round(recipe.wall_s / drained.evaluated_wall_s, 2)
            show("daemon, draining", asdict(drained) | {"speed_up": speed_up})
            show("daemon, share of a core when idle", daemon.idle(state, 30))
            show("daemon, at 1,000 posts a second", asdict(daemon.delay(big, state)))


if __name__ == "__main__":
    main()
