"""Each fixture is made up, in the layout that its service documents."""

import json

import pytest

from tests.connectors.samples import NEW_YORK, lines, micros, orders_of, posts_of, save

AT = "2025-03-01T10:00:00.000Z"


def read(tmp_path, content):
    batch = posts_of(save(tmp_path, "export", content))
    assert batch.rejects == []
    assert set(batch.posts["created_at"]) == {micros(AT)}
    return batch.posts.select("id", "text", "author", "channel", "language").rows(), batch.skipped


def test_x_pages(tmp_path):
    common = {"created_at": AT, "edit_history_tweet_ids": [], "lang": "en"}
    page = {
        "data": [
            {"id": "11", "text": "late &amp; wet", "author_id": "1", **common},
            {
                "id": "12",
                "text": "cut…",
                "note_tweet": {"text": "whole"},
                "author_id": "2",
                **common,
            },
        ],
        "includes": {
            "users": [{"id": "1", "name": "Ann", "username": "ann"}],
            "tweets": [{"id": "9", "text": "only quoted", **common}],
        },
        "meta": {"result_count": 2},
    }
    streamed = {"data": {"id": "13", "text": "lost", **common}, "matching_rules": [{"id": "5"}]}
    rows, _ = read(tmp_path, lines([page, {"meta": {"result_count": 0}}, streamed]))
    assert rows == [
        ("11", "late & wet", "ann", "x", "en"),
        ("12", "whole", "2", "x", "en"),
        ("13", "lost", None, "x", "en"),
    ]


@pytest.mark.parametrize(
    ("fields", "meta"),
    [
        ({"edit_history_post_ids": ["11"], "text": "cut…", "note_post": {"text": "a &amp; b"}}, {}),
        ({"text": "a &amp; b"}, {"result_count": 1}),
    ],
    ids=["newer names", "before edit history"],
)
def test_x_posts_of_any_age_have_x_as_their_channel(tmp_path, fields, meta):
    post = {"id": "11", "created_at": AT, "author_id": "1", "source": "Web App", **fields}
    rows, _ = read(tmp_path, json.dumps({"data": [post], "meta": meta}))
    assert rows == [("11", "a & b", "1", "x", None)]


def test_bluesky_jetstream(tmp_path):
    def event(kind, **more):
        return {"did": "did:plc:abc", "time_us": 1740823201000000, "kind": kind, **more}

    def commit(operation, collection, **record):
        body = {"operation": operation, "collection": f"app.bsky.feed.{collection}", "rkey": "3k"}
        return event("commit", commit=body | {"record": record})

    events = [
        commit("create", "like", createdAt=AT),
        commit("create", "post", createdAt=AT, text="late", langs=["en", "fr"]),
        commit("delete", "post"),
        event("identity", identity={"handle": "ann.test"}),
    ]
    assert read(tmp_path, lines(events)) == ([("3k", "late", "did:plc:abc", "bluesky", "en")], 3)


def test_mastodon(tmp_path):
    status = {
        "id": "21",
        "created_at": AT,
        "visibility": "public",
        "spoiler_text": "Rant",
        "language": "en",
        "content": '<p>1 &lt; 2<br />days</p><p><a href="/t">#<span>late</span></a></p>',
        "account": {"id": "1", "username": "ann", "acct": "ann@social.test"},
        "reblog": None,
    }
    boost = status | {"id": "22", "content": "", "reblog": status}
    expected = [("21", "Rant. 1 < 2\ndays\n#late", "ann@social.test", "mastodon", "en")]
    assert read(tmp_path, json.dumps([status, boost], indent=2)) == (expected, 1)


def test_a_reddit_thread(tmp_path):
    def listing(*children):
        return {"kind": "Listing", "data": {"after": None, "children": children}}

    def thing(name, **data):
        common = {"name": name, "id": name[3:], "subreddit": "shop", "created_utc": 1740823200.0}
        return {"kind": name[:2], "data": common | data}

    reply = thing("t1_c", body="same", author="[deleted]", replies="")
    more = {"kind": "more", "data": {"count": 1, "children": ["d"]}}
    thread = [
        listing(thing("t3_a", title="Q&amp;A?", selftext="[removed]", author="ann")),
        listing(thing("t1_b", body="late", author="bob", replies=listing(reply)), more),
    ]
    assert read(tmp_path, json.dumps(thread)) == (
        [
            ("t3_a", "Q&A?", "ann", "reddit", None),
            ("t1_b", "late", "bob", "reddit", None),
            ("t1_c", "same", None, "reddit", None),
        ],
        1,
    )


def test_zendesk_tickets(tmp_path):
    ticket = {"id": 31, "created_at": AT, "requester_id": 5, "via": {"channel": "email"}}
    tickets = [
        ticket | {"subject": "Refund", "description": "Still waiting"},
        ticket | {"id": 32, "subject": "Still wai...", "description": "Still waiting"},
    ]
    assert read(tmp_path, json.dumps({"tickets": tickets, "next_page": None}))[0] == [
        ("31", "Refund. Still waiting", "5", "email", None),
        ("32", "Still waiting", "5", "email", None),
    ]


def test_zendesk_account_exports_give_the_same_author_as_its_api(tmp_path):
    person = {"id": 5, "name": "Ann", "email": "ann@shop.test"}
    ticket = {"id": 31, "created_at": AT, "subject": "Refund", "description": "Still waiting"}
    ticket |= {"requester": person, "submitter": person, "via": {"channel": "email"}}
    ticket |= {"comments": [{"id": 1, "body": "Still waiting", "created_at": AT}]}
    assert read(tmp_path, lines([ticket]))[0] == [
        ("31", "Refund. Still waiting", "5", "email", None)
    ]
    table = (
        "Summation column,Id,Requester,Requester id,Subject,Via,Created at\n"
        "1,31,Ann,5,Refund,Mail,2025-03-01 10:00\n"
    )
    assert read(tmp_path, table)[0] == [("31", "Refund", "5", "mail", None)]


def test_trustpilot_times_are_utc_in_any_configured_zone(tmp_path):
    content = (
        "Review Id,Review Created (UTC),Review Username,Review Title,Review Content,Review Stars\n"
        "a1,2025-03-01 10:00:00,Ann,Bad,Never came,1\n"
    )
    posts = posts_of(save(tmp_path, "reviews.csv", content), zone=NEW_YORK).posts
    assert posts.select("id", "created_at", "text", "author", "rating").rows() == [
        ("a1", micros(AT), "Bad. Never came", "Ann", 1.0)
    ]


@pytest.mark.parametrize("millis", ["1740823200000", "1.74082E+12"])
def test_google_play_console(tmp_path, millis):
    content = (
        "Package Name,App Version Code,Reviewer Language,Device,Review Submit Date and Time,"
        "Review Submit Millis Since Epoch,Star Rating,Review Title,Review Text,Review Link\n"
        f"test.shop,41,de,phone,{AT},{millis},2,,Kasse stürzt ab,\n"
    )
    posts = posts_of(save(tmp_path, "reviews.csv", content.encode("utf-16"))).posts
    assert posts.drop("id", "author", "region", "metadata").rows() == [
        (micros(AT), "Kasse stürzt ab", "google play", "test.shop", "de", 2.0)
    ]


def test_shopify_counts_orders_and_not_line_items(tmp_path):
    content = (
        "Name,Email,Total,Created at,Lineitem quantity,Lineitem name,Shipping Country,Id,Source\n"
        "#1001,a@shop.test,30.00,2025-03-01 05:00:00 -0500,2,Tea,US,5.5E+12,web\n"
        "#1001,a@shop.test,,2025-03-01 05:00:00 -0500,1,Cup,,,\n"
        "#1002,b@shop.test,9.00,2025-03-01 05:00:00 -0500,1,Tea,CA,5.5E+12,pos\n"
    )
    orders = orders_of(save(tmp_path, "orders_export.csv", content)).orders
    assert orders.select("order_id", "created_at", "orders", "region").rows() == [
        ("#1001", micros(AT), 1, "US"),
        ("#1002", micros(AT), 1, "CA"),
    ]
