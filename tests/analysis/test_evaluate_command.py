import sys

import polars as pl
import pytest

from tests.analysis.reviews import as_json, refusal, reviews, run, save

QUICK = ("--methods", "online", "--topics", "4")


@pytest.fixture(scope="module")
def scorecard(reviews_file):
    return as_json("evaluate", reviews_file, "--labels", "kind", "--topics", "2,4")


def at(scorecard, count):
    return {model["name"]: model for model in scorecard["models"] if model["asked"] == count}


def test_every_method_finds_four_plain_subjects(scorecard):
    models = at(scorecard, 4)
    assert len(models) == 8
    for name, model in models.items():
        assert model["nmi"] > 0.6, name
        assert model["npmi"] > 0, name
        assert model["coverage_by"]["channel"].keys() == {"chat", "review"}
        assert (model["perplexity"] is not None) == ("LDA" in name)
    online = models["online LDA"]
    assert online["accuracy"] == online["seed_stability"] == 1
    # Ten words to a subject, of which about three were shown.
    assert 6 < online["perplexity"] < 9 < 30 < scorecard["baseline_perplexity"]


def test_the_true_count_is_recommended_with_labels_and_without(scorecard, reviews_file):
    assert scorecard["recommendation"]["topics"] == 4
    blind = as_json("evaluate", reviews_file, "--methods", "online", "--topics", "2,4,12")
    assert blind["recommendation"]["topics"] == 4
    assert blind["models"][0]["nmi"] is None


def test_the_same_seed_gives_the_same_scorecard(scorecard, reviews_file):
    again = as_json("evaluate", reviews_file, "--labels", "kind", "--topics", "4")
    for name, model in at(again, 4).items():
        assert model | {"seconds": 0} == at(scorecard, 4)[name] | {"seconds": 0}


def test_a_subject_that_begins_after_the_split_is_unknown_to_the_models(tmp_path):
    frame = reviews().with_row_index()
    late = pl.when(pl.col("index") >= 320).then(pl.lit("guitar violin trumpet ") + pl.col("id"))
    frame = frame.with_columns(text=late.otherwise("text")).drop("kind")
    result = as_json("evaluate", save(frame, tmp_path), "--methods", "nmf", "--topics", "4")
    assert result["split"] == "time"
    assert at(result, 4)["NMF"]["coverage"] == 0
    assert not (tmp_path / "upswell-state").exists()


def test_the_table_says_when_the_split_is_random(tmp_path):
    path = save(reviews().select("text", label="kind").sort("label"), tmp_path)
    shown = run("evaluate", path, "--labels", "label", *QUICK)
    assert "drawn at random" in shown
    assert "Recommended: 4 topics" in shown


def test_stored_posts_also_score_the_published_model_with_a_warning(state):
    result = as_json("evaluate", "--state", state, "--labels", "kind", *QUICK)
    published = result["models"][0]
    assert (published["name"], published["seen_held_out"]) == ("published model", True)
    assert published["nmi"] > 0.9
    assert not any(model["seen_held_out"] for model in result["models"][1:])


def test_pooling_changes_the_word_based_methods_only(scorecard, reviews_file):
    options = ("--labels", "kind", "--topics", "4", "--methods", "gibbs,nmf")
    for pool in ("day", "author"):
        pooled = at(as_json("evaluate", reviews_file, *options, "--pool", pool), 4)
        assert pooled["NMF"]["words"] != at(scorecard, 4)["NMF"]["words"]
        assert pooled["online LDA"]["words"] == at(scorecard, 4)["online LDA"]["words"]


def test_an_intrusion_sheet_is_blind_and_scores_what_people_answer(reviews_file, tmp_path):
    path = tmp_path / "sheet.csv"
    run("evaluate", reviews_file, "--methods", "nmf", "--topics", "4", "--intrusion-sheet", path)
    sheet, key = pl.read_csv(path), pl.read_csv(tmp_path / "sheet.key.csv")
    assert "NMF" not in path.read_text()
    assert "no question is answered" in refusal("intrusion", path)

    # Right for NMF, as a word in capitals; wrong for the others, as a place.
    wrong = pl.when(key["intruder"] == sheet["word_1"]).then(pl.lit("2")).otherwise(pl.lit("1"))
    answer = pl.when(key["model"] == "NMF, 4 topics").then(key["intruder"].str.to_uppercase())
    sheet.with_columns(answer=answer.otherwise(wrong)).reverse().write_csv(path, separator=";")
    scores = {m["name"]: m["precision"] for m in as_json("intrusion", path)["models"]}
    assert scores.pop("NMF, 4 topics") == 1
    assert set(scores.values()) == {0}
    assert "may hold answers" in refusal("evaluate", reviews_file, "--intrusion-sheet", path)

    sheet.with_columns(answer=pl.lit("zebra")).write_csv(path)
    assert "question 1: 'zebra' is none of its words" in refusal("intrusion", path)
    sheet.with_columns(answer=1, word_1=pl.lit("zebra")).write_csv(path)
    assert "not the words in" in refusal("intrusion", path)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda f: f.head(40), (), "has 40 usable posts; this study needs at least 100"),
        (lambda f: f.with_columns(sort=1), ("--labels", "sort"), "'sort' has one class"),
        (lambda f: f, ("--labels", "id"), "'id' has a different value for every post"),
        (lambda f: f, ("--labels", "sort"), "no values in a column 'sort'"),
        (lambda f: f.rename({"kind": "subject"}), ("--labels", "subject"), "gives it away"),
        (lambda f: f, ("--topics", "300"), "support 39 topics at most"),
        (lambda f: f, ("--topics", "many"), "'many' is no count"),
        (lambda f: f, ("--topics", "30", "--pool", "day"), "14 documents after --pool day"),
        (lambda f: f, ("--methods", "bert"), "there is no 'bert'"),
        (lambda f: f.drop("author"), ("--pool", "author"), "have no author"),
        (lambda f: f.drop("created_at"), ("--pool", "day"), "have no created_at"),
        (lambda f: f.select(text="id"), (), "too few for topics"),
    ],
)
def test_bad_input_is_named(tmp_path, change, options, message):
    assert message in refusal("evaluate", save(change(reviews()), tmp_path), *options)


def test_an_empty_state_is_named():
    assert "upswell-state has 0 usable posts" in refusal("evaluate")


@pytest.mark.parametrize("command", ["evaluate", "drivers", "choice", "intrusion"])
def test_without_the_extra_each_command_gives_the_install_line(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "tomotopy", None)
    assert "pip install 'upswell[analysis]'" in refusal(command, "any.csv")
