"""The exports and APIs that are recognised by their field names."""

import html
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from upswell_connectors.records import Kind

_BREAK = re.compile(r"<(?:br|/p|/li|/blockquote)\b[^<>]*>", re.I)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


@dataclass(frozen=True, eq=False)
class Shape:
    """Where one kind of export keeps its fields."""

    name: str
    kind: Kind
    marks: tuple[str, ...]  # a record that has all of these keys has this shape
    paths: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the first filled one wins
    channel: str | None = None
    decode_text: Callable[[str], str] | None = None
    is_post: Callable[[dict[str, Any]], bool] | None = None


def _html_to_text(markup: str) -> str:
    return html.unescape(_TAG.sub("", _BREAK.sub("\n", markup)))


def _reddit_text(text: str) -> str:
    return "" if text in ("[deleted]", "[removed]") else html.unescape(text)


def _is_new_bluesky_post(event: dict[str, Any]) -> bool:
    commit = event.get("commit")
    return (
        isinstance(commit, dict)
        and commit.get("operation") == "create"
        and commit.get("collection") == "app.bsky.feed.post"
    )


def name_x_authors(page: dict[str, Any]) -> None:
    """Copy each author's name from an X page's `includes` into its posts."""
    includes, data = page.get("includes"), page.get("data")
    users = includes.get("users") if isinstance(includes, dict) else None
    if isinstance(users, list):
        names = {str(u.get("id")): u.get("username") for u in users if isinstance(u, dict)}
        for post in data if isinstance(data, list) else [data]:
            if isinstance(post, dict) and "author_id" in post:
                post["username"] = names.get(str(post["author_id"]))


_X_PATHS = {"text": ("note_tweet.text", "text"), "author": ("username", "author_id")}

SHAPES = (
    Shape("X", "post", ("edit_history_tweet_ids", "text"), _X_PATHS, "x", html.unescape),
    Shape(
        "Bluesky Jetstream",
        "post",
        ("did", "time_us", "kind"),
        {
            "id": ("commit.rkey",),  # the full address would name the author, and ids are stored
            "created_at": ("commit.record.createdAt", "time_us"),
            "text": ("commit.record.text",),
            "author": ("did",),
            "language": ("commit.record.langs.0",),
        },
        channel="bluesky",
        is_post=_is_new_bluesky_post,
    ),
    Shape(
        "Mastodon",
        "post",
        ("content", "account", "visibility"),
        {"text": ("content",), "title": ("spoiler_text",), "author": ("account.acct",)},
        channel="mastodon",
        decode_text=_html_to_text,
        is_post=lambda status: not status.get("reblog"),
    ),
    Shape(
        "Reddit",
        "post",
        ("subreddit", "created_utc"),
        {"id": ("name", "id"), "created_at": ("created_utc",), "text": ("selftext", "body")},
        channel="reddit",
        decode_text=_reddit_text,
    ),
    Shape(
        "Zendesk",
        "post",
        ("requester_id", "description"),
        {"text": ("description",), "author": ("requester_id",), "channel": ("via.channel",)},
        channel="zendesk",
    ),
    Shape(
        "Google Play Console",
        "post",
        ("Package Name", "Review Submit Date and Time"),
        {
            "created_at": ("Review Submit Millis Since Epoch", "Review Submit Date and Time"),
            "product": ("Package Name",),
            "language": ("Reviewer Language",),
        },
        channel="google play",
    ),
    Shape(
        "Shopify",
        "order",
        ("Name", "Created at", "Lineitem quantity"),
        # Its Source (web, pos) is not a channel that posts arrive on.
        {"order_id": ("Name",), "region": ("Shipping Country",), "channel": ()},
    ),
)
