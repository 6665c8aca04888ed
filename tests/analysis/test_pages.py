import polars as pl
import pytest

from tests.analysis import shoppers
from tests.analysis.reviews import reviews, run, save
from tests.browser import PHONE, chromium, draw_charts, visit

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


def test_the_tree_is_drawn_and_a_segments_name_stays_text(browser, tmp_path):
    path = save(reviews().with_columns(pl.col("country").replace("Chile", MARKUP)), tmp_path)
    out = tmp_path / "page.html"
    assert MARKUP[:8] in run("drivers", path, "--target", "rating<3", "--topics", 4, "--out", out)
    with visit(browser, out, PHONE) as page:
        assert draw_charts(page) == 1
        assert MARKUP in page.locator(".chart").text_content()
        assert MARKUP in page.locator("table").first.text_content()


def test_the_scorecard_has_a_chart_for_each_measure(browser, reviews_file, tmp_path):
    options = ("--labels", "kind", "--topics", "2,4", "--methods", "nmf")
    run("evaluate", reviews_file, *options, "--out", out := tmp_path / "page.html")
    with visit(browser, out, PHONE) as page:
        assert draw_charts(page) == 4
        assert "Recommended: 4 topics" in page.inner_text("body")


def test_the_choice_page_shows_every_model(browser, tmp_path):
    path = shoppers.save(shoppers.purchases(shoppers.loyal, 200, 10), tmp_path)
    run("choice", path, "--out", out := tmp_path / "page.html")
    with visit(browser, out, PHONE) as page:
        assert draw_charts(page) == 1
        assert page.locator("tbody tr").count() == 9
