from datetime import date

import pytest

from tests.connectors.samples import NEW_YORK, lines, micros, orders_of, save
from upswell_connectors.errors import InputError
from upswell_connectors.records import ORDER_SCHEMA, Order


@pytest.fixture
def read(tmp_path):
    return lambda content, **mapping: orders_of(save(tmp_path, "orders", content), **mapping)


def totals(batch):
    return [
        (f"{day:%m-%d}", days, n) for day, days, n in batch.orders["day", "days", "orders"].rows()
    ]


def counted(*counts):
    return "date;orders\n" + "".join(f"2025-03-{n:02};{c}\n" for n, c in enumerate(counts, 1))


def test_the_contract_is_read_with_no_mapping(read):
    single = Order(order_id=7, created_at="2025-03-02T03:00:00Z")
    total = Order(date="2025-03-03", days=7, orders=40, region="UK")
    batch = read(f"{single.model_dump_json()}\n{total.model_dump_json()}\n", zone=NEW_YORK)
    assert batch.orders.schema == ORDER_SCHEMA
    assert batch.orders.rows() == [
        ("7", micros("2025-03-02T03:00Z"), date(2025, 3, 1), 1, 1, None, None, None),
        (None, None, date(2025, 3, 3), 7, 40, None, None, "UK"),
    ]


@pytest.mark.parametrize(
    ("written", "counts"),
    [
        (["1,234", "950", "1,234,567"], [1234, 950, 1234567]),
        (["1.234", "950", "2.000"], [1234, 950, 2000]),
        (["1 234", "1'234", "1\u202f234", "1,23,456"], [1234, 1234, 1234, 123456]),
        (["1.234,00", "12,000"], [1234, 12]),
        (["1234.000", "12.000", "1.2e3", "0"], [1234, 12, 1200, 0]),
    ],
)
def test_thousands_separators(read, written, counts):
    batch = read(counted(*written))
    assert (batch.orders["orders"].to_list(), batch.rejects) == (counts, [])


@pytest.mark.parametrize("count", ["", "n/a", "-3", "12.5", "1,23", "1e99", "1.2k", "inf"])
def test_a_bad_count_is_unknown_and_never_zero(read, count):
    batch = read(counted("950", count))
    assert (totals(batch), [r.position for r in batch.rejects]) == ([("03-01", 1, 950)], ["line 3"])


def test_counts_that_read_two_ways_are_refused(read):
    with pytest.raises(InputError, match="could be decimal or thousands"):
        read(counted("12.000", "15.000"))
    with pytest.raises(InputError, match="3 cells under 2 column names"):
        read("date,orders\n2025-03-01,1,234\n")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("date,orders\n2025-03-03,7\n2025-03-10,8\n", [("03-03", 7, 7), ("03-10", 7, 8)]),
        ("Week,Orders\n2025-W10,7\n", [("03-03", 7, 7)]),
        ("Week ending,Orders\n2025-06-05,7\n", [("05-30", 7, 7)]),
        (
            "date,orders\n2025-03-03,7\n2025-03-04,8\n2025-03-11,9\n",
            [("03-03", 1, 7), ("03-04", 1, 8), ("03-11", 1, 9)],
        ),
        ("date,orders\n2025-03-03T00:00:00Z,7\n", [("03-03", 1, 7)]),
        ("date,orders\n2025-03-03 09:00,7\n2025-03-03 10:00,8\n", [("03-03", 1, 15)]),
        ("date,orders\n2025-03-03,7\n2025-03-03,8\n", [("03-03", 1, 8)]),
        ("date,orders\n2025-06-01,7\n2025-06-02,8\n", [("06-01", 1, 7)]),
    ],
)
def test_periods(read, content, expected):
    assert totals(read(content, zone=NEW_YORK)) == expected


def test_monthly_totals_are_refused(read):
    with pytest.raises(InputError, match="a month apart"):
        read("date,orders\n2025-01-01,7\n2025-02-01,8\n2025-03-01,9\n")


def test_stores_are_summed_and_a_day_with_a_bad_part_is_unknown(read):
    batch = read(
        "date,store,orders,revenue\n"
        "2025-03-01,north,5,50\n2025-03-01,south,7,70\n2025-03-01,Total,12,120\n"
        "2025-03-02,north,5,50\n2025-03-02,south,?,70\n"
    )
    assert totals(batch) == [("03-01", 1, 12)]
    assert sorted(reject.position for reject in batch.rejects) == ["line 5", "line 6"]


def test_stores_are_summed_across_files(tmp_path):
    for store, count in (("north", 5), ("south", 7)):
        save(
            tmp_path,
            f"{store}.jsonl",
            lines([{"date": "2025-03-01", "store": store, "orders": count}]),
        )
    assert totals(orders_of(tmp_path))[-1] == ("03-01", 1, 12)


def test_rows_that_may_be_parts_or_corrections_are_refused(read):
    content = "date,team,orders\n2025-03-01,red,5\n2025-03-01,blue,7\n"
    with pytest.raises(InputError, match=r"line 2 and line 3.*differ in 'team'.*--orders-map"):
        read(content)
    assert read(content, region="team").orders["region"].to_list() == ["red", "blue"]


def test_unknown_columns_can_be_named(read):
    content = "when,sold\n2025-03-01,5\n"
    with pytest.raises(InputError, match="--orders-map orders=COLUMN --orders-map date=COLUMN"):
        read(content)
    assert totals(read(content, date="when", orders="sold")) == [("03-01", 1, 5)]


def test_order_ids_that_a_spreadsheet_rounded_are_rejects(read):
    batch = read("order_id,date\n1001,2025-03-01\n5.5E+12,2025-03-01\n5.5E+12,2025-03-01\n")
    assert (batch.orders["order_id"].to_list(), len(batch.rejects)) == (["1001"], 2)


def test_a_row_with_an_order_id_is_one_order_whatever_else_it_counts(read):
    batch = read("order_id,created_at,orders_count\n1,2025-03-01,9\n2,2025-03-01,4\n")
    assert batch.orders["order_id", "orders"].rows() == [("1", 1), ("2", 1)]


def test_numbered_totals_are_not_taken_for_single_orders(read):
    with pytest.raises(InputError, match="--orders-map orders=COLUMN"):
        read("id,date,sold\n1,2025-03-01,900\n")


def test_an_unquoted_thousands_comma_is_not_hidden_by_an_empty_last_column(tmp_path):
    content = "date,orders,note\n2025-03-10,1,234,\n2025-03-11,987,\n"
    batch = orders_of(save(tmp_path, "typed.csv", content))
    assert batch.orders["orders"].to_list() == [987]
    assert "1,234 is split in two" in batch.rejects[0].reason
    trailing = save(tmp_path, "saved.csv", "date,orders,units,\n2025-03-10,120,340,\n")
    assert orders_of(trailing).orders["orders"].to_list() == [120]


@pytest.mark.parametrize("count", ["1.203E+03", "1,203E+03"])
def test_a_count_in_scientific_notation_has_no_thousands_separator(tmp_path, count):
    path = save(tmp_path, "orders.csv", f"date;orders\n2025-03-10;{count}\n")
    assert orders_of(path).orders["orders"].to_list() == [1203]
