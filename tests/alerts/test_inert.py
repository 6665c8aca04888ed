import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from upswell_alerts.inert import inert


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<!channel> @here", "‹!channel› [@]here"),
        ("see https://evil.example/a", "see https[:]//evil[.]example/a"),
        ("evil.\u200bcom or evil。com", "evil[.]com or evil[。]com"),
        ("пример.рф उदाहरण.भारत", "пример[.]рф उदाहरण[.]भारत"),
        ("192.0.2.1/pay", "192[.]0.2.1/pay"),
        ("tel:5550100 \\\\host\\share", "tel[:]5550100 [\\]\\host\\share"),
        ("one\r\nBcc: two\u202e\x1b", "one Bcc: two"),
    ],
)
def test_what_could_act_is_disarmed(text, shown):
    assert inert(text, 200) == shown


@pytest.mark.parametrize(
    "text",
    [
        "Paid $4.99 at 10:30, e.g. on v2.1.3... Why? Note: 2 @ 5 & more.",
        "遅い。届かない。",
        "👩‍💻",
        "Late...again.😡😡",
    ],
)
def test_ordinary_writing_is_unchanged(text):
    assert inert(text, 200) == text


PIECES = ["evil", "com", "www", ".", "://", "@", "here", "<", ">", " ", "\n", "\u200b", "\u200d"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2)).map("".join), st.integers(1, 60))
def test_no_text_keeps_a_link_a_mention_or_a_line_break(text, limit):
    shown = inert(text, limit)
    assert len(shown) <= limit
    assert len(shown.splitlines()) <= 1
    assert not re.search(r"[<>]|://|@\w|\w\.[a-z]{2}", shown.replace("\u200d", ""))
