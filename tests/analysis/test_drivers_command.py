import re
from random import Random

import polars as pl
import pytest

from tests.analysis.reviews import SUBJECTS, as_json, refusal, reviews, run, save

LOW = ("--target", "rating<3")
FOUR = ("--topics", "4")


def about(subject, text):
    return bool(set(re.findall(r"\w+", text)) & set(SUBJECTS[subject].split()))


@pytest.fixture(scope="module")
def found(reviews_file):
    return as_json("drivers", reviews_file, *LOW, *FOUR, "--compare")


def test_the_rules_find_the_subject_and_the_segment_that_were_planted(found):
    assert found["auc"] > 0.85
    assert found["auc_by_balancing"].keys() == {"none", "random oversampling", "SMOTE"}
    bad = [rule for rule in found["rules"] if rule["negative_share"] > 0.7]
    assert any(about("refund", rule["topics"][0]["name"]) for rule in bad)
    chile = next(rule for rule in bad if "region is Chile" in rule["conditions"])
    assert (chile["segments"][0]["name"], chile["segments"][0]["share"]) == ("region: Chile", 1)


def test_the_rules_divide_the_real_posts_among_them(found):
    rules = found["rules"]
    assert sum(rule["support"] for rule in rules) == found["posts"] == found["tree"]["posts"]
    negative = sum(rule["support"] * rule["negative_share"] for rule in rules)
    assert negative == pytest.approx((reviews()["rating"] < 3).sum())


def test_prevalence_finds_the_planted_difference_and_none_by_channel(found):
    first = found["prevalence"][0]
    assert about("delivery", first["topic"])
    assert first["value"] == "Kenya"
    assert first["low"] < 5 / 8 - 1 / 4 < first["high"]
    assert not any(each["clear"] for each in found["prevalence"] if each["field"] == "channel")


def test_the_other_classifiers_are_compared_on_request(found):
    assert len(found["models"]) == 7
    assert all(model["kappa"] > 0.4 for model in found["models"])


def test_shuffled_ratings_give_chance_and_a_warning(tmp_path):
    # With many topics, groups that were chosen outside the folds would lift this well above 0.5.
    frame = reviews().with_columns(pl.col("rating").shuffle(0))
    shown = run("drivers", save(frame, tmp_path), *LOW, "--topics", "40")
    assert 0.4 < float(re.search(r"AUC: ([\d.]+)", shown)[1]) < 0.57
    assert "little better than chance" in shown
    assert not (tmp_path / "upswell-state").exists()


def test_a_joined_number_makes_a_rule_and_a_cap_thins_the_large_group(tmp_path):
    table = tmp_path / "gdp.csv"
    table.write_text("Nation;GDP\n norway ;90000,5\nCHILE;17000,5\nPeru;8000\n")
    frame = reviews()
    frame = frame.with_columns(country=pl.col("country").replace("Kenya", "Norway"))
    chile = (frame["country"] == "Chile").sum()
    options = ("--join", table, "--on", "country=nation", "--ignore", "region", "--cap", "country")
    result = as_json("drivers", save(frame, tmp_path), *LOW, *FOUR, *options)
    assert result["posts"] == 2 * chile
    assert any("GDP is under 90,000.5" in rule["conditions"] for rule in result["rules"])


def test_stored_posts_follow_the_analysts_names_merges_noise_and_themes(state, tmp_path):
    listed = as_json("topics", "--state", state)
    ids = {s: t["topic_id"] for s in SUBJECTS for t in listed if about(s, t["words"][0])}
    stored = ("--state", state)
    assert "no topic of" in refusal("drivers", *LOW, *stored, "--ignore", "kind", "--themes")
    run("topics", "rename", ids["refund"], "Money back", *stored)
    run("topics", "merge", ids["clothes"], "--into", ids["food"], *stored)
    run("topics", "reject", ids["delivery"], *stored)
    run("topics", "theme", ids["food"], "--name", "Goods", *stored)
    members = save(pl.DataFrame({"author": ["C1", "c2"], "tier": ["gold", "blue"]}), tmp_path)
    options = ("--themes", "--ignore", "kind", "--join", members, "--on", "author")
    result = as_json("drivers", *LOW, *stored, *options)
    frame = reviews()
    assert {t["topic"]: t["posts"] for t in result["topics"]} == pytest.approx(
        {
            "Money back": (frame["kind"] == "refund").sum(),
            "Goods": frame["kind"].is_in(["clothes", "food"]).sum(),
        },
        abs=3,
    )
    assert f"matches {frame['author'].is_in(['c1', 'c2']).sum()} of" in result["notes"][0]


def test_the_default_target_is_negative_sentiment(tmp_path):
    mood = pl.when(pl.col("rating") < 3).then(pl.lit(" awful")).otherwise(pl.lit(" lovely"))
    frame = reviews().with_columns(pl.col("text") + mood)
    result = as_json("drivers", save(frame, tmp_path), *FOUR)
    assert result["negative_share"] == pytest.approx((frame["rating"] < 3).mean(), abs=0.02)
    assert "rating" not in result["columns"]


def noisy_copy(frame):
    rng = Random(0)
    return frame.with_columns(
        score=frame["rating"] + pl.Series([rng.randrange(100) / 100 for _ in frame["id"]])
    )


@pytest.mark.parametrize(
    "leak",
    [
        noisy_copy,
        lambda f: f.with_columns(score=(pl.col("rating") < 3).cast(pl.String)),
        lambda f: f.with_columns(score=pl.when(pl.col("rating") < 3).then("id")),
        lambda f: f.with_columns(score=pl.when(pl.col("channel") == "chat").then("rating")),
    ],
    ids=["a noisy copy", "text", "filled in for cases only", "a copy for half of the posts"],
)
def test_a_column_that_gives_the_target_away_is_named(tmp_path, leak):
    message = refusal("drivers", save(leak(reviews()), tmp_path), *LOW, "--keep", "score")
    assert "'score' gives the target (rating < 3) away" in message


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("country,gdp\nNO,1\nCL,2\n", "no value of 'country' in the posts ('"),
        ("country,gdp\nChile,1\nchile,2\n", "different rows for 'chile'"),
        ("nation,gdp\nChile,1\n", "--on country=COLUMN"),
        ("country\nChile\n", "adds nothing"),
    ],
)
def test_a_bad_join_is_named(reviews_file, tmp_path, table, message):
    (path := tmp_path / "table.csv").write_text(table)
    assert message in refusal("drivers", reviews_file, *LOW, "--join", path, "--on", "country")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--target", "rating<9"), "holds for every post, so there is only one class"),
        (("--target", "kind=toys"), "holds for no post"),
        (("--target", "id=p1"), "holds for 1 of 400 posts"),
        (("--target", "rating"), "not yes or no"),
        (("--target", "rating<low"), "'low' is no number"),
        (("--target", "kind>1"), "which is not a number"),
        (("--target", "rating<"), "is not understood"),
        (("--target", "stars<3"), "no values in a column 'stars'"),
        ((*LOW, "--cap", "country=10"), "has 30 posts to study"),
        ((*LOW, "--cap", "country=few"), "as a number"),
        ((*LOW, "--ignore", "age"), "uses no column 'age'"),
        ((*LOW, "--on", "country"), "go together"),
        ((*LOW, "--themes"), "a file has none"),
    ],
)
def test_a_bad_question_is_named(reviews_file, options, message):
    assert message in refusal("drivers", reviews_file, *options)


def test_figures_that_redaction_took_for_phone_numbers_are_pointed_out(tmp_path):
    path = save(reviews().with_columns(spend=pl.int_range(pl.len()) + 10**9), tmp_path)
    notes = as_json("drivers", path, *LOW, *FOUR, "--keep", "spend", "--rules", 2)["notes"]
    assert "values of 'spend' are redacted" in notes[0]


def test_ratings_in_words_and_odd_column_names_change_nothing(found, tmp_path):
    frame = reviews().with_columns(pl.col("rating").cast(pl.String) + " stars")
    path = save(frame, tmp_path)
    path.write_text(path.read_text().replace("country,rating", "^land$,Stars", 1))
    result = as_json("drivers", path, "--target", "Stars<3", *FOUR, "--keep", "^land$")
    assert result["auc"] == found["auc"]


def test_too_few_rows_are_named_and_the_input_is_never_overwritten(tmp_path):
    path = save(reviews(30), tmp_path)
    assert "has 30 usable posts" in refusal("drivers", path, *LOW)
    assert "already read" in refusal("drivers", path, *LOW, "--out", path)
