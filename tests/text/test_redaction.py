import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from upswell.text.redaction import pseudonym, pseudonymise, redact


def redacted(text):
    return redact(pl.Series([text])).item()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("write to a.b+shop@mail.example.com.", "write to [email]."),
        ("ÉLODIE@exemple.fr", "[email]"),
        ("请写信给someone@example.com谢谢", "请写信给[email]谢谢"),
        ("call +44 (0)20 7946 0958 now", "call [phone] now"),
        ("call (555) 010-0100 or 555.010.0199", "call [phone] or [phone]"),
        ("call 555-0100", "call [phone]"),
        ("06 12 34 56 78", "[phone]"),
        ("030/1234567", "[phone]"),
        ("电话13800138000。", "电话[phone]。"),
        ("card 4111 1111 1111 1111 failed", "card [card] failed"),
        ("4111-1111-1111-1111", "[card]"),
        ("@Some_One and u/some-one", "@user and @user"),
        ("@one@social.example hello", "@[email] hello"),
        ("@one.bsky.social hello", "@user hello"),
        ("see https://example.com/a?b=c@d and WWW.example.org", "see [link] and [link]"),
        ("visit promo.example/123", "visit [link]"),
    ],
)
def test_what_identifies_a_person_is_replaced(text, expected):
    assert redacted(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "ordered on 2025-01-06 for $1,299.00",
        "version 63.0.3 gives error 500, 24/7, and/or crashes",
        "order 123456 is 2 days late",
        "meet @ noon",
    ],
)
def test_ordinary_figures_stay(text):
    assert redacted(text) == text


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.text("abc XYZ,!é中😀\n", max_size=20),
    st.from_regex(
        r"[a-z]{3,8}\.[a-z0-9]{3,8}@[a-z]{3,8}\.com|[0-9]{3}[-. ][0-9]{3}[-. ][0-9]{4}|[0-9]{16}",
        fullmatch=True,
    ),
    st.text("abc XYZ,!é中😀\n", max_size=20),
)
def test_a_secret_survives_in_no_surroundings(before, secret, after):
    once = redacted(before + secret + after)
    assert not any(character.isdigit() for character in once)
    assert "@" not in once
    assert redacted(once) == once


def test_a_pseudonym_is_the_same_for_one_person_and_differs_between_states():
    assert pseudonym("@Shopper ", b"one") == pseudonym("shopper", b"one")
    assert pseudonym("shopper", b"one") != pseudonym("shopper", b"two")
    assert pseudonym("shopper", b"one") != pseudonym("shopper2", b"one")


def test_a_placeholder_name_is_no_author():
    names = pl.Series(["Anonymous", "[deleted]", None, "shopper"])
    assert pseudonymise(names, b"key").to_list() == [None, None, None, pseudonym("shopper", b"key")]
