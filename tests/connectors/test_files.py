import csv
import gzip
import io
import json
import sys
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

from tests.connectors.samples import (
    NEW_YORK,
    NOW,
    ZONE,
    lines,
    micros,
    orders_of,
    post,
    posts_of,
    save,
)
from upswell_connectors import sources
from upswell_connectors.errors import InputError
from upswell_connectors.files import read_posts, read_table
from upswell_connectors.settings import FieldMapping

HEADER = ["id", "created_at", "text", "rating"]
ROWS = [
    ["1", "2025-03-13 09:30:00", 'Café "staff", très gentils;\nmerci', "4.5"],
    ["2", "2025-03-02 18:00:00", "It’s late", "1"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
EXPECTED = [(n, micros(f"{at}Z"), text, float(stars)) for n, at, text, stars in ROWS]


def table(header=HEADER, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows([header, *ROWS])
    return out.getvalue()


def essentials(batch):
    assert batch.rejects == []
    return batch.posts.select(HEADER).rows()


SAVED = {
    "plain.csv": table(),
    "UPPER.CSV": table(["ID", "Created At ", "Review Text", "Stars"]),
    "semicolons.csv": "sep=;\n" + table(delimiter=";").replace("4.5", "4,5"),
    "tabs.tsv": table(delimiter="\t").encode("utf-16"),
    "no-mark.tsv": table(delimiter="\t").encode("utf-16-le"),
    "windows.csv": table().encode("cp1252"),
    "marked.csv": table().encode("utf-8-sig"),
    "mac.csv": table(lineterminator="\r"),
    "decomposed.csv": table().replace("é", "e\u0301"),
    "titled.csv": "Reviews, March\nDate:,2025-04-01\n\n" + table() + ",,,\n  \n",
    "packed.csv.gz": gzip.compress(table().encode()),
    "lines.jsonl": "\n" + lines(RECORDS).replace("\n", "\r\n \n"),
    "lines.json.gz": gzip.compress(lines(RECORDS).encode("utf-16")),
    "array.jsonl": json.dumps(RECORDS),
    "rows.json": "[\n" + lines(RECORDS).replace("\n", ",\n", 1) + "]",
    "wrapped.json": json.dumps({"exported": "today", "feedback_items": RECORDS}, indent=1),
    "joined.json": "".join(json.dumps(record, indent=1) for record in RECORDS),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name):
    path = save(tmp_path, name, SAVED[name])
    assert essentials(posts_of(path)) == EXPECTED
    assert read_table(path).to_series(2).to_list() == [row[2] for row in ROWS]


def test_short_utf8_is_never_taken_for_a_code_page(tmp_path):
    path = save(tmp_path, "o.csv", "date,region,orders\n2025-03-09,Noë Büfé-Façnî,950\n")
    assert orders_of(path).orders["region"].to_list() == ["Noë Büfé-Façnî"]


def test_a_workbook_with_a_cover_sheet_and_typed_cells(tmp_path):
    path = tmp_path / "reviews.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("Cover").write_row(0, 0, ["Prepared for", "support"])
        sheet = book.add_worksheet("March")
        sheet.write_row(2, 0, HEADER)
        for number, (n, at, text, stars) in enumerate(ROWS, 3):
            sheet.write_row(number, 0, [int(n), datetime.fromisoformat(at), text, float(stars)])
        sheet.write_row(6, 0, [3, "", "no date"])
    batch = posts_of(path)
    assert batch.posts.select(HEADER).rows() == EXPECTED
    assert [reject.position for reject in batch.rejects] == ["sheet March row 7"]


@pytest.mark.parametrize("stored_zone", [None, "Asia/Tokyo"])
def test_parquet_with_typed_and_nested_columns(tmp_path, stored_zone):
    at = pl.col("created_at").str.to_datetime(time_unit="ns")
    if stored_zone:
        at = at.dt.replace_time_zone("UTC").dt.convert_time_zone(stored_zone)
    frame = pl.DataFrame(RECORDS).select(
        pl.col("id").cast(int), at, pl.col("rating").cast(pl.Float32), body=pl.struct("text")
    )
    frame.write_parquet(tmp_path / "[a].parquet")
    assert essentials(posts_of(tmp_path / "[a].parquet", text="body.text")) == EXPECTED


def test_standard_input(monkeypatch):
    piped = io.TextIOWrapper(io.BytesIO(SAVED["packed.csv.gz"]))
    monkeypatch.setattr(sys, "stdin", piped)
    assert essentials(posts_of(Path("-"))) == EXPECTED


def test_a_folder_gives_its_posts_and_its_orders(tmp_path):
    save(tmp_path, "b.jsonl", lines([post(2)]))
    save(tmp_path, "a.jsonl", lines([post(1)]))
    save(tmp_path, "orders.csv", "date,orders\n2025-03-01,5\n")
    save(tmp_path, "notes.txt", "hello")
    save(tmp_path, "~$open.xlsx", "lock")
    assert posts_of(tmp_path).posts["id"].to_list() == ["p1", "p2"]
    assert orders_of(tmp_path).orders["orders"].to_list() == [5]


def test_a_large_file_comes_in_batches_and_in_order(tmp_path):
    path = save(tmp_path, "posts.jsonl", lines(map(post, range(45_000))))
    batches = list(read_posts([path], FieldMapping(), ZONE, NOW))
    assert len(batches) == 3
    assert [n for b in batches for n in b.posts["id"]] == [f"p{n}" for n in range(45_000)]


def test_quoted_lines_may_cross_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_BLOCK_CHARS", 37)
    rows = "".join(f'{n},2025-03-01,"one\ntwo\n\nthree {n}"\n' for n in range(20))
    batch = posts_of(save(tmp_path, "p.csv", f"id,date,text\n{rows}20,,undated\n"))
    assert batch.posts["text"].to_list() == [f"one\ntwo\n\nthree {n}" for n in range(20)]
    assert [reject.position for reject in batch.rejects] == ["line 82"]


def test_a_stray_quote_or_comma_costs_one_row_and_leaks_no_other_column(tmp_path):
    content = (
        "id,date,text,address,product\n"
        '1,2025-03-01,"never closed,1 High Street,tea\n'
        "2,2025-03-01,fine,1 High Street,tea\n"
        "3,2025-03-01,late, again,1 High Street,tea\n"
        '4,2025-03-01,"fine, too",1 High Street,tea\n'
        '5,2025-03-01,a 32" screen\n'
    )
    batch = posts_of(save(tmp_path, "p.csv", content))
    assert batch.posts["text"].to_list() == ["fine", "fine, too", 'a 32" screen']
    assert [reject.position for reject in batch.rejects] == ["line 2", "line 4"]
    assert "High Street" not in repr(batch.rejects)


def test_the_mapping_is_recognised_shown_and_can_be_overridden(tmp_path):
    content = "Date,Time,Subject,Body,Note,Store\n2025-03-01,9:30 PM,Late,Still waiting,other,7\n"
    path, shown = save(tmp_path, "p.csv", content), []
    batch = posts_of(path, zone=NEW_YORK, report=shown.append, metadata=["store"])
    assert batch.posts.select("created_at", "text", "metadata").rows() == [
        (micros("2025-03-02T02:30Z"), "Late. Still waiting", '{"store":"7"}')
    ]
    assert shown == [f"{path}: created_at=Date, text=Body, title=Subject, time=Time; keeping store"]
    batch = posts_of(path, text="note", title="", constant_channel="email")
    assert batch.posts.select("text", "channel", "metadata").rows() == [("other", "email", None)]


def dated(*dates):
    return "date,text\n" + "".join(f"{date},late\n" for date in dates)


def test_date_order_is_settled_by_any_row_of_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_BLOCK_CHARS", 50)
    for proof, first in (("13/02/2025", "2025-02-01"), ("02/13/2025", "2025-01-02")):
        path = save(tmp_path, "p.csv", dated(*["01/02/2025"] * 30, proof))
        assert posts_of(path).posts["created_at"][0] == micros(f"{first}T00:00Z")
    path = save(tmp_path, "p.csv", dated("01/02/2025"))
    assert posts_of(path, day_first=False).posts["created_at"][0] == micros("2025-01-02T00:00Z")


@pytest.mark.parametrize(
    ("content", "mapping", "cause"),
    [
        ("", {}, "is empty"),
        ("date,text\n", {}, "no rows"),
        ("date,words\n2025-03-01,hi\n", {}, "no text column among: date, words.*--map text="),
        ('{"text": "hi"}\n', {}, "no time column.*--map created_at="),
        (dated("2025-03-01"), {"author": "who"}, "--map author=who matches nothing"),
        (lines([post(1, by={"name": "a"})]), {"author": "by.nme"}, "author=by.nme matches nothing"),
        (dated("2025-03-01"), {"metadata": ["store"]}, "--keep store"),
        (dated("2031-01-01", "2031-01-02"), {}, "no usable row among 2. line 2: future-dated"),
        (dated("01/02/2025"), {}, "'01/02/2025' .line 2. could be.*--day-first or --month-first"),
        (dated("13/02/2025", "02/14/2025"), {}, "line 2. is day-first, but.*line 3"),
        (dated("01/02/2025", "02/14/2025"), {"day_first": True}, "--day-first was given"),
        (gzip.compress(dated("2025-03-01").encode())[:-9], {}, "gzip file is damaged"),
        (dated(*['a","'] * 500), {}, "quotes are left open"),
        (b"PAR1 cut short", {}, "Parquet file is damaged"),
        (b"PK\x03\x04 cut short", {}, "not a workbook"),
        ('[\n{"text": "hi",\n', {}, "malformed JSON.*line 3"),
        ("[" * 100_000, {}, "nested more than"),
        (bytes(range(256)) * 4, {}, "input"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_an_unusable_file_is_refused_with_its_cause(tmp_path, content, mapping, cause):
    with pytest.raises(InputError, match=cause):
        posts_of(save(tmp_path, "input", content), **mapping)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        posts_of(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    "content",
    [
        "Purchases\n\nsku;buyer.age\n007;\n8;41\n",
        lines([{"sku": "007"}, {"sku": 8, "buyer": {"age": 41}}]),
    ],
)
def test_a_plain_table_needs_no_mapping(tmp_path, content):
    frame = read_table(save(tmp_path, "purchases", content))
    assert frame.to_dict(as_series=False) == {"sku": ["007", "8"], "buyer.age": [None, "41"]}


def test_a_workbook_with_a_far_stray_cell_is_refused_before_it_is_loaded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "p.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, HEADER)
        sheet.write("XFD1048576", "x")
    with pytest.raises(InputError, match="stray cells"):
        posts_of(tmp_path / "p.xlsx")


def test_a_page_cut_short_gives_a_reject_for_each_post(tmp_path):
    page = json.dumps({"data": [post(1), post(2)]})
    batch = posts_of(save(tmp_path, "p.jsonl", f"{page[:-6]}\n{lines([post(3)])}"))
    assert [reject.fields["text"] for reject in batch.rejects] == [
        "parcel 1 is late",
        "parcel 2 is la",
    ]


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("created_at_utc", "2025-03-13T21:05:00", "2025-03-13T21:05Z"),
        ("Date (GMT)", "13/03/2025 9:05 PM", "2025-03-13T21:05Z"),
        ("Date (UTC)", "2025-03-13 21:05+01:00", "2025-03-13T20:05Z"),
        ("Date (UTC),Time (UTC)", "13/03/2025,21:05", "2025-03-13T21:05Z"),
        ("Date,Time (UTC)", "2025-03-13,21:05", "2025-03-13T21:05Z"),
        ("Created,Time", "13/03/2025,21:05", "2025-03-13T21:05-04:00"),
        ("Created,Time", "1741899900,21:05", "2025-03-13T21:05Z"),
    ],
)
def test_the_header_may_give_the_zone_and_the_next_column_the_time(
    tmp_path, header, cells, expected
):
    path = save(tmp_path, "posts.csv", f"{header},text\n{cells},late\n")
    assert posts_of(path, zone=NEW_YORK).posts["created_at"].to_list() == [micros(expected)]


def test_different_posts_under_one_id_and_time_are_pointed_out(tmp_path):
    rows = "7,2025-03-01,late\n7,2025-03-01,late\n7,2025-03-01,still late\n7,2025-03-02,here\n"
    path, said = save(tmp_path, "replies.csv", f"Ticket ID,Date,Comment\n{rows}"), []
    posts_of(path, report=said.append)
    assert "duplicates (1)" in said[1] and "--map id=" in said[1]
    assert posts_of(path, id="").posts["id"].n_unique() == 4


def test_a_path_is_followed_inside_an_api_envelope(tmp_path):
    record = {"review": {"body": "late", "at": "2025-03-01"}}
    path = save(tmp_path, "page.json", json.dumps({"result": {"reviews": [record]}}))
    assert posts_of(path, text="review.body", created_at="review.at").posts["text"][0] == "late"
