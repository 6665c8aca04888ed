"""Rebuilding, and the optional sentence encoder (which is downloaded once)."""

import json

import pytest

from tests.pipeline.posts import at, in_order, kettles, when
from tests.pipeline.test_counting import assert_counts_trace_to_posts
from tests.streams import Monitor, retailer, upswell
from upswell.store import topics
from upswell.store.state import Rebuilt
from upswell.text.sentences import sentence_encoder
from upswell_connectors.errors import InputError

ENCODER = "Xenova/all-MiniLM-L6-v2"
POSTS = in_order(
    retailer(problem=False, posts_per_week=60).posts,
    kettles(20, 20, 2),
    kettles(40, 44, 2, author=str),
)


def active(monitor):
    return {t.topic_id for t in monitor.read(topics.read).values() if t.status == "active"}


def test_a_rebuild_keeps_ids_unless_it_starts_afresh(tmp_path):
    monitor = Monitor(tmp_path / "s").replay(POSTS)
    before = active(monitor)
    upswell("rebuild", "--state", monitor.folder)
    assert len(active(monitor) & before) >= len(before) - 1
    before = set(monitor.read(topics.read))
    upswell("rebuild", "--afresh", "--state", monitor.folder)
    assert min(active(monitor)) > max(before)
    assert_counts_trace_to_posts(monitor)


def test_a_state_moves_to_a_sentence_encoder_only_by_a_rebuild(tmp_path):
    try:
        sentence_encoder(ENCODER)
    except InputError as error:
        pytest.skip(str(error))
    old = Monitor(tmp_path / "s").replay([post for post in POSTS if when(post) < at(23)])
    env = {"UPSWELL_TEXT__ENCODER": ENCODER}
    assert "upswell rebuild" in upswell("status", "--state", old.folder, env=env, status=2).stderr
    upswell("rebuild", "--state", old.folder, env=env)
    with pytest.raises(Rebuilt, match="restart"):
        old.replay(POSTS)
    monitor = Monitor(tmp_path / "s").replay(POSTS)
    assert_counts_trace_to_posts(monitor)
    [again] = [a for a in monitor.alerts("emerging", "rising") if when(a, "raised_at") > at(40)]
    assert again["post_ids"][0].startswith("x")
    assert (
        json.loads(upswell("status", "--format", "json", "--state", old.folder).stdout)["topics"]
        > 3
    )


def test_a_folder_with_no_model_is_refused_before_anything_changes(tmp_path):
    monitor = Monitor(tmp_path / "s").replay(POSTS[:50])
    env, before = {"UPSWELL_TEXT__ENCODER": str(tmp_path)}, monitor.rates()
    assert "text.encoder" in upswell("rebuild", "--state", monitor.folder, env=env, status=2).stderr
    assert Monitor(tmp_path / "s").rates().equals(before)
