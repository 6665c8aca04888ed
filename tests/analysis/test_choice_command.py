import json

import polars as pl
import pytest
import typer
from typer.testing import CliRunner

from tests.analysis.shoppers import loyal, purchases, save
from upswell.cli.choice import choice
from upswell_connectors.errors import InputError

app = typer.Typer()
app.command()(choice)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def path(tmp_path):
    frame = purchases(loyal, 200, 10).with_columns(pl.col("customer").replace("c0", "=1+1"))
    return save(frame.rename({"customer": "who", "brand": "[bold]make"}), tmp_path)


def test_json_lists_every_model_and_predictions_are_safe_in_a_spreadsheet(path, tmp_path):
    out = tmp_path / "next.csv"
    result = json.loads(run(path, "--customer", "who", "--format", "json", "--predictions", out))
    assert len(result["models"]) == 7
    assert all(model["accuracy"] > model["kappa"] > 0.1 for model in result["models"])
    assert result["baselines"][0]["name"] == "same as last time"
    predicted = dict(pl.read_csv(out).rows())
    assert len(predicted) == 10
    assert (predicted["'=1+1"], predicted["c3"]) == ("s0", "s3")


def test_the_table_judges_the_vote_and_shows_column_names_as_they_are(path):
    shown = run(path, "--customer", "who")
    for expected in ("gradient boosting", "same as last time", "best single model", "[bold]make"):
        assert expected in shown


def test_predictions_never_replace_the_input_or_fail_after_the_work(path):
    with pytest.raises(InputError, match="is the purchase file"):
        run(path, "--predictions", path)
    with pytest.raises(InputError, match="folder that exists"):
        run(path, "--predictions", path.parent / "absent" / "next.csv")
