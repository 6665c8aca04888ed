import io
from pathlib import Path

import polars as pl
import pytest

from tests.analysis.reviews import reviews, save
from upswell.analysis.sample import from_file
from upswell.settings import Settings
from upswell_connectors.errors import InputError
from upswell_connectors.settings import FieldMapping


def read(path, limit=1000, seed=0, **mapping):
    return from_file(path, FieldMapping(**mapping), Settings(), limit, seed)


def test_a_file_in_any_order_gives_its_latest_posts_oldest_first(tmp_path):
    sample = read(save(reviews().sample(fraction=1, shuffle=True, seed=1), tmp_path), limit=150)
    assert sample.posts["id"].to_list() == [f"p{n}" for n in range(250, 400)]
    assert "latest 150" in sample.notes[0]


def test_posts_of_one_day_are_ordered_by_their_ids_and_not_by_the_file(tmp_path):
    frame = reviews().with_columns(pl.col("created_at").str.head(10))
    one, other = (read(save(f, tmp_path), limit=150).posts["id"] for f in (frame, frame.reverse()))
    assert one.to_list() == other.to_list()


def test_a_file_without_times_is_shuffled_by_the_seed(tmp_path):
    path = save(reviews().select("text", "kind").sort("kind"), tmp_path)
    first, again, other = (read(path, seed=seed, metadata=["kind"]) for seed in (0, 0, 1))
    assert not first.timed
    assert first.column("kind", "")[-80:].n_unique() == 4
    assert first.posts["text"].to_list() == again.posts["text"].to_list()
    assert first.posts["text"].to_list() != other.posts["text"].to_list()


@pytest.mark.parametrize("dropped", [[], ["created_at"]])
def test_text_and_kept_columns_are_redacted(tmp_path, dropped):
    frame = reviews(50).with_columns(pl.col("text") + " ann@example.com", note=pl.lit("@ann"))
    sample = read(save(frame.drop(dropped), tmp_path), metadata=["note"])
    assert sample.posts["text"].str.ends_with("[email]").all()
    assert set(sample.column("note", "")) == {"@user"}


def test_resent_rows_and_empty_ones_are_left_out_and_counted(tmp_path):
    frame = reviews(60)
    empty = frame.head(2).with_columns(text=pl.lit(""))
    sample = read(save(pl.concat([frame, frame.head(7), empty]), tmp_path))
    assert len(sample) == 60
    assert sample.notes == ("Left out: 2 unreadable rows and 7 repeats or copies.",)


def test_json_lines_whose_labels_start_late_read_like_csv(tmp_path):
    frame = reviews(60)
    late = frame[:50].drop("kind").write_ndjson() + frame[50:].write_ndjson()
    (path := tmp_path / "posts.jsonl").write_text(late)
    labels = read(path, metadata=["kind"]).column("Kind", "")
    assert labels.to_list() == [None] * 50 + frame["kind"][50:].to_list()


def test_an_absent_column_is_named_beside_those_that_there_are(tmp_path):
    frame = reviews(30).rename({"kind": "sort"})
    with pytest.raises(InputError, match=r"--labels: .* 'knid'.*rating.*sort"):
        read(save(frame, tmp_path), metadata=["knid"]).column("knid", "--labels")


def test_a_wrong_map_flag_is_refused_with_or_without_times(tmp_path):
    for frame in (reviews(30), reviews(30).drop("created_at")):
        with pytest.raises(InputError, match="--map rating=score matches nothing"):
            read(save(frame, tmp_path), rating="score")


def test_standard_input_is_called_by_that_name(monkeypatch):
    piped, said = io.BytesIO(reviews(50).write_csv().encode()), []
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
    sample = from_file(Path("-"), FieldMapping(), Settings(), 1000, report=said.append)
    assert sample.source == said[0].partition(":")[0] == "standard input"
