import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.curation.helpers import edit, found, largest, post
from tests.streams import Monitor
from upswell.calendar import day_number
from upswell.curation import edits

TEXTS = {
    "endings": "Two REFUNDS were refunded",
    "phrase": "such a late delivery",
    "apart": "delivery was late",
    "percent": "the 50% discount",
    "fifty": "50 days for a discount",
    "underscore": "error code_7",
    "spaced": "error code 7, codex7",
    "quotes": 'they said "sorry"; it\'s no use',
    "contraction": "it hasn't arrived",
    "wide": "ＲＥＦＵＮＤ please, CAFÉ",
    "irregular": "my plant is dying",
    "backslash": "path C:\\temp",
}


@pytest.fixture
def small(tmp_path, new_store):
    monitor = Monitor(tmp_path / "s", store=new_store())
    yield monitor.replay([post(name, 0, text) for name, text in TEXTS.items()])
    monitor.store.close()


def test_words_match_other_endings_and_symbols_are_text(small):
    expected = {
        ("refunding",): {"endings", "wide"},
        ("late", "deliveries"): {"phrase", "apart"},
        ("late deliveries",): {"phrase"},
        ("%",): {"percent"},
        ("50%",): {"percent"},
        ("_",): {"underscore"},
        ("code_7",): {"underscore"},
        ('"sorry"',): {"quotes"},
        ("'",): {"quotes", "contraction"},
        ("' OR 1=1 --",): set(),
        ("\\",): {"backslash"},
        ("not arrive",): {"contraction"},
        ("café",): {"wide"},
        ("die",): {"irregular"},
        ("fund",): set(),
    }
    assert {query: set(found(small, *query)["id"]) for query in expected} == expected


@pytest.mark.parametrize("by", ["", "channel"])
def test_each_row_of_the_rates_traces_to_exactly_its_posts(monitor, by):
    a, b, c = largest(monitor, 3)
    edit(monitor, edits.merge, [a], b)
    edit(monitor, edits.reject, [c])
    rows = [row for row in monitor.rates(by).to_dicts() if row["topic_id"] in (0, b)]
    assert len(rows) >= 10
    for row in rows:
        week, segments = day_number(row["week"]), {by: row[by]} if by else {}
        posts = found(
            monitor,
            topic_ids=[row["topic_id"]],
            first_day=week,
            last_day=week + 6,
            segments=segments,
        )
        assert posts["topic_id"].to_list() == [row["topic_id"]] * row["posts"]


@pytest.fixture(scope="module")
def shared(replayed):
    monitor = Monitor(replayed)
    yield monitor, found(monitor)
    monitor.store.close()


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.data())
def test_any_run_of_a_posts_words_finds_it(shared, data):
    monitor, posts = shared
    row = posts.row(data.draw(st.integers(0, posts.height - 1)), named=True)
    words = row["text"].split()
    first = data.draw(st.integers(0, len(words) - 1))
    phrase = " ".join(words[first : first + data.draw(st.integers(1, 3))])
    assert row["id"] in found(monitor, phrase.upper())["id"]
