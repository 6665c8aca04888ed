"""Generated reviews whose subjects, and whose reasons for a low rating, are known."""

import json
from datetime import UTC, datetime, timedelta
from random import Random

import polars as pl
import pytest
from typer.testing import CliRunner

from upswell.cli.main import app
from upswell_connectors.errors import InputError

START = datetime(2025, 1, 6, tzinfo=UTC)
SUBJECTS = {
    "delivery": "parcel courier delivery driver doorstep tracking shipment van package depot",
    "refund": "refund money bank payment charge invoice credit fee account billing",
    "clothes": "jacket sleeve fabric cotton zipper collar shirt trousers wool dress",
    "food": "pizza cheese sauce tomato bread salad pasta garlic soup dessert",
}
COUNTRIES = ("Norway", "Chile", "Kenya")


def reviews(count=400, seed=0):
    """Refunds are rated low, and so is food in Chile. Kenya writes most about deliveries."""
    rng, rows = Random(seed), []
    for number in range(count):
        country = rng.choice(COUNTRIES)
        subject = rng.choices(list(SUBJECTS), [5 if country == "Kenya" else 1, 1, 1, 1])[0]
        bad = subject == "refund" or (subject, country) == ("food", "Chile")
        rows.append(
            {
                "id": f"p{number}",
                "created_at": (START + timedelta(hours=number)).isoformat(),
                "text": " ".join(rng.sample(SUBJECTS[subject].split(), rng.randint(4, 7))),
                "author": f"c{rng.randrange(80)}",
                "channel": rng.choice(("chat", "review")),
                "country": country,
                "rating": rng.randint(1, 2) if rng.random() < (0.9 if bad else 0.05) else 5,
                "kind": subject,
            }
        )
    return pl.DataFrame(rows)


def save(frame, folder, name="reviews.csv"):
    frame.write_csv(path := folder / name)
    return path


def run(*arguments):
    """The command's standard output. It runs in this process, which saves seconds of imports."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def as_json(*arguments):
    return json.loads(run(*arguments, "--format", "json"), parse_constant=pytest.fail)


def refusal(*arguments):
    with pytest.raises(InputError) as caught:
        run(*arguments)
    return str(caught.value)
