from datetime import datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.connectors.samples import NEW_YORK, ZONE, micros
from upswell_connectors.errors import InputError
from upswell_connectors.files import parse_numbers, parse_times
from upswell_connectors.times import parse_micros

quick = settings(derandomize=True, deadline=None, max_examples=150, database=None)


@pytest.mark.parametrize(
    "written",
    [
        "2025-01-31T19:30:00Z",
        "2025-01-31t19:30:00z",
        "2025-02-01T01:00:00+05:30",
        "2025-01-31 14:30:00 -0500",
        "2025-01-31 19:30:00 UTC",
        "2025-01-31 19:30:00 +0000 UTC",
        "2025-01-31 14:30",
        "2025-01-31 2:30 PM",
        "2025-01-31 02:30:00 PM",
        "2025-1-31 14:30",
        "2025/01/31 14:30:00",
        "31/01/2025 14:30",
        "31.01.25, 14:30",
        "1/31/2025 2:30:00\u202fPM",
        "31-Jan-25 14:30",
        "January 31st, 2025 at 2:30 p.m. EST",
        "Fri Jan 31 19:30:00 +0000 2025",
        "Fri, 31 Jan 2025 19:30:00 GMT",
        "Fri Jan 31 2025 20:30:00 GMT+0100 (Central European Standard Time)",
        "20250131T193000Z",
        "20250131143000",
        "1738351800",
        "1738351800.0",
        "1738351800000",
        "1738351800000000",
        "1738351800000000000",
        "45688.6041666667",
        "45688,6041666667",
    ],
)
def test_spellings_of_one_instant(written):
    assert parse_micros([written], NEW_YORK, None) == [micros("2025-01-31T19:30Z")]


@pytest.mark.parametrize(
    "written",
    ["", "yesterday", "31/31/2025", "Jan 2025", "14:30", "1.73835E+12", "1 Jan 2025 9:00 IST"],
)
def test_nothing_is_guessed(written):
    assert parse_micros([written], ZONE, None) == [None]


@quick
@given(
    st.datetimes(datetime.fromisoformat("1996-01-01"), datetime.fromisoformat("2060-01-01")),
    st.sampled_from(["%d/%m/%Y %H:%M:%S", "%d.%m.%y %I:%M:%S %p", "%b %d, %Y %H:%M:%S", "%c"]),
)
def test_any_local_time_survives_being_written(time, layout):
    expected = time.replace(microsecond=0, fold=0, tzinfo=NEW_YORK).timestamp() * 1_000_000
    assert parse_micros([time.strftime(layout)], NEW_YORK, True) == [expected]


@quick
@given(st.lists(st.text("0123456789-/:.,+ TZeapmJan²٣", max_size=30), max_size=4))
def test_a_value_reads_the_same_alone_as_in_a_column(values):
    assert parse_micros(values, ZONE, True) == [parse_micros([v], ZONE, True)[0] for v in values]


def test_a_column_settles_its_own_date_order():
    column = pl.Series("when", ["01/02/2025", "13/02/2025", None])
    expected = [micros("2025-02-01T00:00Z"), micros("2025-02-13T00:00Z"), None]
    assert parse_times(column, ZONE).to_list() == expected
    with pytest.raises(InputError, match="--day-first"):
        parse_times(column.head(1), ZONE)


@pytest.mark.parametrize(
    ("written", "numbers"),
    [
        (["1,234", "2.5", "n/a", None, "inf", "-1e3"], [1234, 2.5, None, None, None, -1000]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["1.234", "0,125"], [1234, 0.125]),
        (["1.234"], [1.234]),
    ],
)
def test_a_column_settles_its_own_decimal_mark(written, numbers):
    assert parse_numbers(pl.Series(written)).to_list() == numbers
