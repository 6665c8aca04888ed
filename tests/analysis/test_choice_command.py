import polars as pl
import pytest

from tests.analysis.reviews import SUBJECTS, as_json, refusal, reviews, run
from tests.analysis.shoppers import loyal, purchases, save
from upswell.analysis.choice.topic_mix import topic_mix
from upswell.analysis.subjects import published
from upswell.cli.options import opened


@pytest.fixture
def path(tmp_path):
    frame = purchases(loyal, 200, 10).with_columns(pl.col("customer").replace("c0", "=1+1"))
    return save(frame.rename({"customer": "who", "brand": "[bold]make"}), tmp_path)


def test_json_lists_every_model_and_predictions_are_safe_in_a_spreadsheet(path, tmp_path):
    out = tmp_path / "next.csv"
    out.write_text("customer,sku\nc3,last week's\n")
    result = as_json("choice", path, "--customer", "who", "--predictions", out)
    assert len(result["models"]) == 7
    assert all(model["accuracy"] > model["kappa"] > 0.1 for model in result["models"])
    assert result["baselines"][0]["name"] == "same as last time"
    predicted = dict(pl.read_csv(out).rows())
    assert len(predicted) == 10
    assert not (tmp_path / "upswell-state").exists()
    assert (predicted["'=1+1"], predicted["c3"]) == ("s0", "s3")


def test_the_table_judges_the_vote_and_shows_column_names_as_they_are(path):
    shown = run("choice", path, "--customer", "who")
    for expected in ("gradient boosting", "same as last time", "best single model", "[bold]make"):
        assert expected in shown


def test_predictions_keep_a_file_that_holds_something_else(path, tmp_path):
    (other := tmp_path / "reviews.csv").write_text("date,text\n")
    assert "was kept" in refusal("choice", path, "--predictions", other)


def test_predictions_never_replace_the_input_or_fail_after_the_work(path):
    assert "already read" in refusal("choice", path, "--predictions", path)
    assert "folder that exists" in refusal("choice", path, "--out", path.parent / "no" / "a.html")


def test_times_without_an_offset_are_in_the_configured_zone(tmp_path):
    frame = purchases(loyal, 200, 10).with_columns(pl.col("created_at").str.head(19))
    (config := tmp_path / "tokyo.toml").write_text('time.zone = "Asia/Tokyo"')
    result = as_json("choice", save(frame, tmp_path), "--config", config)
    assert result["held_out_from"] == frame["created_at"][160] + "+09:00"


def test_a_customer_gets_the_topics_of_their_own_stored_posts(state):
    with opened(state, None) as (store, _):
        subjects = published(store, "")
        mix = topic_mix(store, "", subjects, pl.Series(["C7", "stranger"]))
    written = reviews().filter(author="c7")
    assert mix["customer"].to_list() == ["C7"] * written.height
    main = mix.drop("customer", "created_at").to_numpy().argmax(axis=1)
    for column, subject in zip(main, written["kind"], strict=True):
        assert subjects.names[column].split()[0] in SUBJECTS[subject]


def test_the_topic_mix_is_used_on_request_and_must_match_someone(state, tmp_path):
    frame, options = purchases(loyal, 200, 10), ("--topic-mix", "--state", state)
    assert as_json("choice", save(frame, tmp_path), *options)["customers_with_posts"] == 10
    strangers = save(frame.with_columns(customer="x" + pl.col("customer")), tmp_path)
    assert "such as 'xc0'" in refusal("choice", strangers, *options)
