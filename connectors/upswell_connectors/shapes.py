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


def complete_x_posts(page: dict[str, Any]) -> None:
    """Give an X page's posts what only the page knows: their source, and their authors' names."""
    data, meta, includes = page.get("data"), page.get("meta"), page.get("includes")
    posts = [post for post in (data if isinstance(data, list) else [data]) if type(post) is dict]
    if isinstance(meta, dict) and "result_count" in meta:
        for post in posts:  # those from before September 2022 have no edit history
            post.setdefault("edit_history_tweet_ids", [])
    users = includes.get("users") if isinstance(includes, dict) else None
    if isinstance(users, list):
        names = {str(u.get("id")): u.get("username") for u in users if isinstance(u, dict)}
        for post in posts:
            if "author_id" in post:
                post["username"] = names.get(str(post["author_id"]))


# The API has "post" in its newer names and "tweet" in the older. Its `source` is the author's app.
_X_PATHS = {
    "text": ("note_post.text", "note_tweet.text", "text"),
    "author": ("username", "author_id"),
    "channel": (),
}

SHAPES = (
    Shape("X", "post", ("edit_history_post_ids", "text"), _X_PATHS, "x", html.unescape),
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
        "Zendesk CSV export",
        "post",
        ("Requester", "Requester id", "Via", "Subject"),
        {"author": ("Requester id",), "channel": ("Via",)},
        channel="zendesk",
    ),
    Shape(
        "Zendesk JSON export",
        "post",
        ("requester", "submitter", "via", "description"),
        {"text": ("description",), "author": ("requester.id",), "channel": ("via.channel",)},
        channel="zendesk",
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
            # A spreadsheet rounds the milliseconds to the likes of 1.74E+12.
            "created_at": ("Review Submit Date and Time", "Review Submit Millis Since Epoch"),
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
