import re
from collections import Counter
from datetime import date, datetime, timedelta

import pytest

from upswell.demo.retailer import generate

START = date(2026, 3, 2)
PROBLEM = "gift card shows zero balance"


@pytest.fixture(scope="module")
def stream():
    return generate(START)


def day_of(post):
    return datetime.fromisoformat(post["created_at"]).date()


def about(stream, subject):
    return [post for post in stream.posts if stream.subjects[post["id"]] == subject]


def count_in(posts, first, days):
    return sum(0 <= (day_of(post) - first).days < days for post in posts)


def test_the_seed_decides_the_stream():
    first, again, other = (generate(START, 4, seed, 50) for seed in (1, 1, 2))
    assert first == again
    assert first.posts != other.posts


def test_posts_are_ordered_and_orders_cover_every_day_and_region(stream):
    times = [datetime.fromisoformat(post["created_at"]) for post in stream.posts]
    assert times == sorted(times)
    assert times[0].utcoffset() == timedelta(0)
    assert (times[0].date(), times[-1].date()) == (START, START + timedelta(days=83))
    assert len(stream.subjects) == len(stream.posts)
    assert len({(row["date"], row["region"]) for row in stream.orders}) == 84 * 4
    assert all(("rating" in post) == (post["channel"] == "review") for post in stream.posts)
    assert count_in(stream.posts, START, 28) == pytest.approx(4 * 800, rel=0.06)


def test_the_sale_lifts_orders_and_posts_alike(stream):
    def totals(first):
        days = {str(first + timedelta(days=n)) for n in range(14)}
        orders = sum(row["orders"] for row in stream.orders if row["date"] in days)
        return orders, count_in(stream.posts, first, 14)

    (orders, posts), (sale_orders, sale_posts) = totals(START), totals(stream.sale_start)
    assert sale_orders > 1.3 * orders
    assert sale_posts / sale_orders == pytest.approx(posts / orders, rel=0.1)


def test_delivery_complaints_trail_the_sale(stream):
    late = about(stream, "delayed delivery")
    after = count_in(late, stream.sale_end + timedelta(days=1), 2)
    assert after > 1.4 * count_in(late, stream.sale_start, 2)


def test_the_problem_is_new_lasting_and_regional(stream):
    posts = about(stream, PROBLEM)
    assert stream.problem_start == START + timedelta(days=74)
    assert {day_of(p) for p in posts} == {START + timedelta(days=n) for n in range(74, 84)}
    assert Counter(post["region"] for post in posts)["west"] > 0.65 * len(posts)


def test_without_the_problem_the_other_posts_stay(stream):
    quiet = generate(START, problem=False)
    others = [post["text"] for post in stream.posts if stream.subjects[post["id"]] != PROBLEM]
    assert quiet.problem_start is None
    assert [post["text"] for post in quiet.posts] == others
    assert not any("gift card" in text.lower() for text in others)


def test_wording_is_varied_and_fully_expanded(stream):
    texts = [post["text"] for post in stream.posts]
    long = [text for text in texts if len(text.split()) >= 14]
    assert len(set(long)) == len(long) > len(texts) / 2
    assert len(set(texts)) > 0.9 * len(texts)
    assert not [text for text in texts if re.search(r"[\[\]<>|]|  ", text)]


@pytest.mark.parametrize("pattern", [r"\w@example\.com", r"555-01\d\d", r"^@\w+", r"#\w+", "📦"])
def test_there_is_something_to_redact_and_to_keep(stream, pattern):
    assert any(re.search(pattern, post["text"]) for post in stream.posts)


@pytest.mark.parametrize("argument", [{"weeks": 3}, {"posts_per_week": 0}])
def test_too_small_a_stream_is_refused(argument):
    with pytest.raises(ValueError, match=next(iter(argument))):
        generate(START, **argument)
