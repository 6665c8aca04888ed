"""Two detectors to compare with: gensim's online LDA with a rate test, and word bursts.

Both read a folder made by `benchmarks.incidents` and differ only in the keys that they give a
post: its main topic, or its words and word pairs. They share every advantage that is cheap to
give: hourly ticks, several windows, a test against both orders and all posts, one author's
repeats counted once, overlapping finds merged, and typical evidence first. They are also told
that the first four weeks are quiet. Neither looks ahead.
"""

import csv
import json
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from gensim.corpora import Dictionary
from gensim.models import LdaModel
from gensim.parsing.preprocessing import preprocess_string, stem_text
from scipy.special import rel_entr

from benchmarks.incidents import MONDAY, QUIET_DAYS

# Each gave the best F1 pooled over Banking77 and CLINC150 on seeds 101-103, which are not scored.
GENSIM_THRESHOLD, WORD_THRESHOLD = 5.0, 12.0

TOPICS, WARM_UP_PASSES = 50, 10
WARM_UP_HOURS, HISTORY_HOURS = 24 * QUIET_DAYS, 24 * 42
WINDOW_HOURS = np.array([24, 48, 96, 168])
MIN_POSTS = 5
OVERDISPERSION = 0.1  # per expected post: common keys wobble more than chance allows
SAME_INCIDENT_SHARE = 0.3  # of a find's posts, already seen in earlier finds


@dataclass(frozen=True)
class Post:
    id: str
    hour: int  # whole hours since the stream began
    text: str


@dataclass(frozen=True)
class Burst:
    """One key's posts in the window in which they most exceed what was expected."""

    hour: int  # known once this hour has ended
    key: str
    score: float
    posts: list[Post]


def gensim_alerts(folder: Path, threshold: float = GENSIM_THRESHOLD) -> list[dict[str, Any]]:
    """Alert when one of 50 online LDA topics rises."""
    posts = read_posts(folder)
    return to_alerts(find_bursts(posts, topic_keys(posts), read_orders(folder), threshold))


def word_burst_alerts(folder: Path, threshold: float = WORD_THRESHOLD) -> list[dict[str, Any]]:
    """Alert when a stemmed word or a pair of neighbouring words rises."""
    posts = read_posts(folder)
    return to_alerts(find_bursts(posts, word_keys(posts), read_orders(folder), threshold))


def read_posts(folder: Path) -> list[Post]:
    """The stream's posts, without an author's repeats of a text, whatever its numbers."""
    posts: dict[tuple[str, str], Post] = {}
    with (folder / "posts.jsonl").open(encoding="utf-8") as file:
        for row in map(json.loads, file):
            hour = (datetime.fromisoformat(row["created_at"]) - MONDAY) // timedelta(hours=1)
            copy = row["author"], re.sub(r"\d+", "0", row["text"])
            posts.setdefault(copy, Post(row["id"], hour, row["text"]))
    return list(posts.values())


def read_orders(folder: Path) -> list[int]:
    with (folder / "orders.csv").open(encoding="utf-8", newline="") as file:
        return [int(row["orders"]) for row in csv.DictReader(file)]


def word_keys(posts: Sequence[Post]) -> list[list[str]]:
    stems = (stem_text(" ".join(re.findall(r"\w+", post.text))).split() for post in posts)
    return [sorted({*words, *map(" ".join, pairwise(words))}) for words in stems]


def topic_keys(posts: Sequence[Post]) -> list[list[str]]:
    """Each post's main topic on arrival. The model learns a day's posts after that day."""
    warm_up = [preprocess_string(post.text) for post in posts if post.hour < WARM_UP_HOURS]
    vocabulary = Dictionary(warm_up)
    bags = [vocabulary.doc2bow(words) for words in warm_up]
    model = LdaModel(
        bags, TOPICS, vocabulary, passes=WARM_UP_PASSES, eval_every=None, random_state=0
    )

    def main_topics(bags: list[Any]) -> list[list[str]]:
        topics = model.inference(bags)[0].argmax(axis=1)
        return [[f"topic {topic}"] if bag else [] for topic, bag in zip(topics, bags, strict=True)]

    keys = main_topics(bags)
    for _, day in groupby(posts[len(warm_up) :], lambda post: post.hour // 24):
        bags = [vocabulary.doc2bow(preprocess_string(post.text)) for post in day]
        keys += main_topics(bags)
        model.update(bags, passes=1)
    return keys


def find_bursts(
    posts: Sequence[Post], keys: Sequence[list[str]], orders: Sequence[int], threshold: float
) -> Iterator[Burst]:
    """After each hour, test the keys that it brought, and yield their bursts, strongest first."""
    hours = np.array([post.hour for post in posts])
    members: dict[str, list[Post]] = defaultdict(list)
    member_hours: dict[str, list[int]] = defaultdict(list)
    for hour, arrivals in groupby(zip(posts, keys, strict=True), lambda pair: pair[0].hour):
        touched = set()
        for post, post_keys in arrivals:
            touched.update(post_keys)
            for key in post_keys:
                members[key].append(post)
                member_hours[key].append(hour)
        tested = sorted(key for key in touched if len(members[key]) >= MIN_POSTS)
        if hour < WARM_UP_HOURS or not tested:
            continue

        end = hour + 1
        starts = np.array([max(0, end - HISTORY_HOURS), *(end - WINDOW_HOURS)])
        all_posts = np.searchsorted(hours, end) - np.searchsorted(hours, starts)
        all_orders = _orders_since(starts, end, orders)
        share = np.maximum(all_posts[1:] / all_posts[0], all_orders[1:] / all_orders[0])
        counts = np.array(
            [
                [len(members[key]) - bisect_left(member_hours[key], at) for at in starts.tolist()]
                for key in tested
            ]
        )
        scores = _log_likelihood_ratios(counts[:, 1:], counts[:, :1], share)
        best = scores.max(axis=1)
        for n in np.argsort(-best, kind="stable")[: (best >= threshold).sum()]:
            inside = counts[n, 1 + scores[n].argmax()]
            yield Burst(hour, tested[n], best[n], members[tested[n]][-inside:])


def _orders_since(starts: Any, end: int, orders: Sequence[int]) -> Any:
    """Orders from each start to `end`. A day that has not ended is taken to be like the last."""
    ended = list(orders[: end // 24])
    cumulative = np.cumsum([0, *np.repeat([*ended, ended[-1]], 24) / 24])
    return cumulative[end] - cumulative[starts]


def _log_likelihood_ratios(inside: Any, total: Any, share: Any) -> Any:
    """The binomial evidence that more than `share` of `total` fell inside each window."""
    expected = total * share
    ratios = rel_entr(inside, expected) + rel_entr(total - inside, total - expected)
    rose = (inside > expected) & (inside >= MIN_POSTS)
    return np.where(rose, ratios / (1 + OVERDISPERSION * expected), 0)


def to_alerts(bursts: Iterator[Burst]) -> list[dict[str, Any]]:
    """One alert for each burst that is not more of an earlier one."""
    alerts = []
    seen: set[Post] = set()
    for burst in bursts:
        if len(seen.intersection(burst.posts)) < SAME_INCIDENT_SHARE * len(burst.posts):
            alerts.append(
                {
                    "kind": "rising",
                    "raised_at": (MONDAY + timedelta(hours=burst.hour + 1)).isoformat(),
                    "label": burst.key,
                    "post_ids": _typical_first(burst.posts),
                }
            )
        seen.update(burst.posts)
    return alerts


def _typical_first(posts: list[Post]) -> list[str]:
    """The posts' ids, led by those whose words are commonest among them."""
    words = {post.id: set(preprocess_string(post.text)) for post in posts}
    counts = Counter(word for used in words.values() for word in used)

    def typicality(post_id: str) -> float:
        used = words[post_id]
        return float(sum(counts[word] - 1 for word in used) / np.sqrt(len(used) + 1))

    return sorted(words, key=typicality, reverse=True)
