import stat

import numpy as np
import pytest
from markupsafe import Markup

from tests.browser import PHONE, draw_charts, visit
from upswell.report.blocks import Facts, Figure, Section, Table, Text
from upswell.report.page import write_page
from upswell_connectors.errors import InputError

MARKUP = '</script><a href="#x"><b>bold</b></a> &amp; %{y} {{ 7*7 }}'


def test_markup_stays_text_in_every_block(browser, tmp_path):
    bar = {"type": "bar", "x": [MARKUP], "y": np.array([3]), "customdata": [MARKUP]}
    bar["hovertemplate"] = Markup("%{customdata}<extra></extra>")
    blocks = [
        Text(MARKUP),
        Facts([(MARKUP, MARKUP, MARKUP)]),
        Table([MARKUP], [[MARKUP]], MARKUP),
        Figure(MARKUP, [bar], caption=MARKUP),
    ]
    write_page(tmp_path / "page.html", MARKUP, MARKUP, [Section(MARKUP, blocks)])
    with visit(browser, tmp_path / "page.html") as page:
        assert draw_charts(page) == 1
        for place in ("h1", ".lead", "h2", "section p", "dt", "caption", "th", "td", ".xtick"):
            assert page.locator(place).text_content() == MARKUP
        page.locator(".nsewdrag").hover(force=True)
        assert page.locator(".hovertext").text_content() == MARKUP
        assert page.locator("a").count() == 0


def test_the_policy_stops_a_script_that_the_page_did_not_bring(browser, tmp_path):
    path = tmp_path / "page.html"
    write_page(path, "Title", "", [Section("", [Text(Markup("<script>ran = true</script>"))])])
    page = browser.new_page(offline=True)
    page.goto(path.as_uri())
    assert page.evaluate("[typeof Plotly, typeof ran]") == ["object", "undefined"]
    page.close()


def test_figures_sort_as_numbers_with_unknown_ones_last(browser, tmp_path):
    rows = [["b", "9"], ["c", None], ["a", "1,000"], ["d", "−20"]]
    table = Table(["name", "posts"], rows, sortable=True)
    write_page(tmp_path / "page.html", "Title", "", [Section("Table", [table])])
    with visit(browser, tmp_path / "page.html", PHONE) as page:
        for header, order in [("posts", "abdc"), ("posts", "dbac"), ("name", "abcd")]:
            page.get_by_role("button", name=header).click()
            assert "".join(page.locator("td:first-child").all_text_contents()) == order


@pytest.mark.parametrize("name", ["page.html", "page"])
def test_a_page_replaces_an_earlier_one_and_is_private(tmp_path, name):
    path = tmp_path / "new" / name
    write_page(path, "First", "", [])
    path.chmod(0o644)
    write_page(path, "Second", "", [])
    assert "<h1>Second</h1>" in path.read_text()
    assert [stat.S_IMODE(p.stat().st_mode) for p in (path, path.parent)] == [0o600, 0o700]
    assert list(path.parent.iterdir()) == [path]


def test_other_files_and_folders_are_refused_and_kept(tmp_path):
    export = tmp_path / "reviews.csv"
    export.write_text("date,text\n")
    for path in (export, tmp_path, export / "page.html"):
        with pytest.raises(InputError, match=path.name):
            write_page(path, "Title", "", [])
    assert export.read_text() == "date,text\n"
