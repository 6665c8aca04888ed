"""The synthetic retailer's calendar: who writes when, and how many orders there are."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import accumulate
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upswell.demo.subjects import EVERYDAY, GIFT_CARD_BALANCE, SIZING, Subject
from upswell.demo.wording import ITEMS, compose

REGIONS = {"north": 0.3, "south": 0.3, "east": 0.2, "west": 0.2}
CHANNELS = {"social": 0.35, "chat": 0.4, "review": 0.25}
WEEKDAY_LOAD = (1.15, 1.1, 1.05, 1.0, 1.0, 0.85, 0.85)
HOUR_LOAD = (2, 1, 1, 1, 1, 1, 2, 4, 6, 8, 9, 9, 10, 9, 8, 8, 8, 9, 10, 10, 9, 7, 5, 3)
ORDERS_PER_POST = 50
ORDERS_NOISE = 0.04  # from day to day, on the log scale

SALE_POSITION, SALE_DAYS, SALE_LIFT = 0.45, 5, 2.2
PROBLEM_DAYS, PROBLEM_POSTS_PER_DAY, PROBLEM_REGION = 10, 12, "west"
PROBLEM_REGIONS = {region: 12.0 if region == PROBLEM_REGION else 1.0 for region in REGIONS}
MIN_WEEKS = 4  # in fewer, the sale would run into the problem

# Strangers do write the same short complaint. The same long one would look like a campaign.
LONG_POST_WORDS = 14

_HOURS_CUMULATIVE = tuple(accumulate(HOUR_LOAD))


@dataclass(frozen=True)
class Stream:
    """Posts and orders as a feed would send them, and the truth behind them."""

    posts: list[dict[str, Any]]  # in time order
    orders: list[dict[str, Any]]  # daily totals by region
    subjects: dict[str, str]  # each post's main subject, by post id
    sale_start: date
    sale_end: date  # the sale's last day
    problem_start: date | None


def generate(
    start: date, weeks: int = 12, seed: int = 0, posts_per_week: int = 800, problem: bool = True
) -> Stream:
    """Generate `weeks` weeks from `start`, in UTC. The same arguments give the same stream.

    `posts_per_week` is the mean of an ordinary week. In a sale, orders and posts rise together.
    With `problem`, gift cards start to show a zero balance ten days before the end; its dozen
    posts a day do not grow with `posts_per_week`, and the other posts are the same without it.
    """
    if weeks < MIN_WEEKS:
        raise ValueError(f"weeks is {weeks}; the demo needs at least {MIN_WEEKS}")
    if posts_per_week < 1:
        raise ValueError(f"posts_per_week is {posts_per_week}; use 1 or more")
    rng = Random(seed)
    counts = np.random.default_rng(rng.getrandbits(64))
    days = [start + timedelta(days=n) for n in range(7 * weeks)]
    sale = round(SALE_POSITION * len(days))

    load = np.array([WEEKDAY_LOAD[day.weekday()] for day in days])
    load *= counts.lognormal(0, ORDERS_NOISE, len(days))
    load[sale : sale + SALE_DAYS] *= SALE_LIFT
    daily_posts = load * posts_per_week / 7
    orders = [
        {"date": day.isoformat(), "orders": int(counts.poisson(mean * share)), "region": region}
        for day, mean in zip(days, daily_posts * ORDERS_PER_POST, strict=True)
        for region, share in REGIONS.items()
    ]

    total_weight = sum(subject.weight for subject in EVERYDAY)
    plan = [
        (subject, REGIONS, _trail(daily_posts, subject.lags_days) * subject.weight / total_weight)
        for subject in EVERYDAY
    ]
    if problem:
        means = np.zeros(len(days))
        means[-PROBLEM_DAYS:] = PROBLEM_POSTS_PER_DAY
        plan.append((GIFT_CARD_BALANCE, PROBLEM_REGIONS, means))

    long_texts: set[str] = set()
    written = [
        (_post(subject, day, regions, long_texts, rng), subject.name)
        for subject, regions, means in plan
        for day, count in zip(days, counts.poisson(means), strict=True)
        for _ in range(count)
    ]
    written.sort(key=lambda pair: pair[0]["created_at"])
    ids = [f"demo-{n}" for n in range(1, len(written) + 1)]
    return Stream(
        posts=[{"id": id_} | post for id_, (post, _) in zip(ids, written, strict=True)],
        orders=orders,
        subjects={id_: name for id_, (_, name) in zip(ids, written, strict=True)},
        sale_start=days[sale],
        sale_end=days[sale + SALE_DAYS - 1],
        problem_start=days[-PROBLEM_DAYS] if problem else None,
    )


def _trail(daily: NDArray[np.float64], lags_days: tuple[int, ...]) -> NDArray[np.float64]:
    """Spread each day's load over later days. The last days stand in for those before the start."""
    return np.asarray(np.mean([np.roll(daily, lag) for lag in lags_days], axis=0))


def _post(
    subject: Subject, day: date, regions: dict[str, float], long_texts: set[str], rng: Random
) -> dict[str, Any]:
    """Draw one post, adding its text to `long_texts` if it is long."""
    channel = _draw(CHANNELS, rng)
    product = "clothing" if subject is SIZING else rng.choice(list(ITEMS))
    text = compose(subject, channel, product, rng)
    while text.lower() in long_texts:
        text = compose(subject, channel, product, rng)
    if len(text.split()) >= LONG_POST_WORDS:
        long_texts.add(text.lower())
    [hour] = rng.choices(range(24), cum_weights=_HOURS_CUMULATIVE)
    at = datetime.combine(day, time(hour, *divmod(rng.randrange(3600), 60)), UTC)
    post: dict[str, Any] = {
        "created_at": at.isoformat(),
        "text": text,
        "author": f"customer{rng.randrange(10**6):06}",
        "channel": channel,
        "product": product,
        "region": _draw(regions, rng),
    }
    if channel == "review":
        post["rating"] = rng.choice(subject.ratings)
    return post


def _draw(weights: dict[str, float], rng: Random) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]
