import pytest

from upswell.trends.orders import OrderBook, Total, weekly_orders
from upswell.trends.rates import per_10k_orders, share_of_posts


def total(day, orders, days=1, region="", product=""):
    return Total(day, days, "", product, region, orders)


def test_intervals_match_the_published_tables():
    assert per_10k_orders(10, 20_000) == pytest.approx((5, 4.7954 / 2, 18.3904 / 2), abs=1e-3)
    assert per_10k_orders(0, 10_000) == pytest.approx((0, 0, 3.6889), abs=1e-3)
    assert share_of_posts(5, 20) == pytest.approx((0.25, 0.0866, 0.4910), abs=1e-3)


def test_a_total_wins_over_single_orders_and_two_breakdowns_are_not_added():
    by_region = [total(0, 60, region="north"), total(0, 40, region="south")]
    rows = [total(0, 500, days=0), *by_region, total(0, 100, product="toys"), total(1, 90, days=0)]
    assert OrderBook(rows).known() == {0: 100, 1: 90}


def test_orders_are_used_only_once_their_period_has_ended():
    assert OrderBook([total(0, 100), total(1, 100)]).known(today=1) == {0: 100}
    weekly = OrderBook([total(0, 700, days=7)])
    assert weekly.known(today=6) == {}
    assert weekly.known(today=7) == dict.fromkeys(range(7), 100)


def test_a_half_loaded_day_waits_until_a_later_one_shows_that_it_was_real():
    rows = [*(total(day, 100, days=0) for day in range(7)), total(7, 45, days=0)]
    assert 7 not in OrderBook(rows).known()
    assert OrderBook([*rows, total(8, 45, days=0)]).known()[7] == 45


def test_a_day_with_a_region_missing_is_unknown():
    rows = [total(day, 50, region=r) for day in range(10) for r in "ns" if (day, r) != (7, "s")]
    assert sorted(OrderBook(rows).known()) == [0, 1, 2, 3, 4, 5, 6, 8, 9]


def test_a_week_with_a_missing_day_has_unknown_orders_and_not_fewer():
    known = {day: 100 for day in range(21) if day != 10}
    assert weekly_orders(known, dict.fromkeys(range(21), 5), [0, 7, 14]) == {
        0: 700,
        7: None,
        14: 700,
    }


def test_an_export_that_stops_midweek_is_divided_by_its_own_days():
    known = dict.fromkeys(range(14), 100)
    assert weekly_orders(known, dict.fromkeys(range(3, 9), 5), [0, 7]) == {0: 400, 7: 200}


def test_a_thin_stream_is_divided_by_whole_weeks():
    assert weekly_orders(dict.fromkeys(range(14), 100), {2: 1, 9: 1}, [0, 7]) == {0: 700, 7: 700}
