import polars as pl
import pytest

from tests.analysis.shoppers import loyal, purchases, save
from upswell.analysis.choice.columns import Columns
from upswell.analysis.choice.reading import read_purchases
from upswell.analysis.choice.study import study_choice
from upswell_connectors.errors import InputError

FILE = purchases(loyal)
ROW = pl.int_range(pl.len())


def test_columns_get_their_roles(tmp_path):
    frame = FILE.with_columns(
        on_promotion=pl.when(ROW % 4 == 0).then(pl.lit("Yes")).otherwise(pl.lit("No")),
        receipt=ROW,
        quantity=ROW % 3,
    ).rename({"customer": "Household ID", "created_at": "Order Date", "sku": "product_id"})
    table = read_purchases(save(frame, tmp_path))
    assert table.columns == Columns(
        "Household ID", "Order Date", "product_id", ("brand",), ("region",), ("on_promotion",)
    )
    assert table.unused == ("receipt", "quantity")
    assert table.frame["offer:on_promotion"][:5].to_list() == [1, 0, 0, 0, 1]


def test_brands_can_be_studied_in_place_of_skus(tmp_path):
    table = read_purchases(save(FILE, tmp_path), Columns(sku="brand"))
    assert set(table.frame["sku"]) == {"b0", "b1", "b2"}
    assert table.unused == ("sku",)


def test_a_spreadsheet_export_reads_like_a_clean_file(tmp_path):
    clean = FILE.with_columns(price=(ROW % 7 + 0.25))
    times = pl.col("created_at").str.to_datetime(time_zone="UTC").dt.strftime("%d/%m/%Y %H:%M")
    text = clean.with_columns(times).reverse().write_csv(separator=";", decimal_comma=True)
    (path := tmp_path / "export.csv").write_text(text, "utf-8-sig", newline="\r\n")
    assert read_purchases(path).frame.equals(read_purchases(save(clean, tmp_path)).frame)


def test_headers_that_look_like_patterns_are_plain_names(tmp_path):
    table = read_purchases(save(FILE.rename({"brand": "*", "region": "^a.*$"}), tmp_path))
    assert table.frame.rows() == read_purchases(save(FILE, tmp_path)).frame.rows()


def test_guests_are_left_out_and_counted(tmp_path):
    names = FILE["customer"].clone().scatter([0, 1, 2], ["Guest", None, "N/A"])
    table = read_purchases(save(FILE.with_columns(names), tmp_path))
    assert (len(table.frame), table.skipped) == (597, 3)


@pytest.mark.parametrize(
    ("frame", "columns", "message"),
    [
        (FILE.head(50), Columns(), "50 purchases.*at least 200"),
        (FILE.with_columns(sku=pl.lit("cola")), Columns(), "'sku' is 'cola' throughout"),
        (FILE.with_columns(sku=ROW), Columns(), "'sku' occurs twice"),
        (FILE.with_columns(customer=ROW), Columns(), "'customer' occurs twice"),
        (FILE.with_columns(customer=None), Columns(), "usable id in column 'customer'"),
        (FILE.with_columns(created_at=pl.lit("2025-01-01")), Columns(), "too few different times"),
        (FILE.drop("sku"), Columns(), "no sku column; name it with --sku.*'brand'"),
        (FILE, Columns(customer="who"), "no column 'who'"),
        (FILE, Columns(sku="brand", product_columns=("brand",)), "'brand' is given two roles"),
        (FILE, Columns(customer_columns=("brand",)), "'brand' gives the SKU away"),
        (
            FILE.with_columns(barcode=pl.col("sku") + (ROW % 2).cast(pl.String)),
            Columns(customer_columns=("barcode",)),
            "'barcode' gives the SKU away",
        ),
        (
            FILE.with_columns(note=pl.format("note {}", ROW)),
            Columns(customer_columns=("note",)),
            "'note' has more than 50",
        ),
        (
            FILE.with_columns(FILE["created_at"].clone().scatter(6, "soon")),
            Columns(),
            "purchase 7, column 'created_at': 'soon'",
        ),
    ],
)
def test_bad_input_is_named(tmp_path, frame, columns, message):
    with pytest.raises(InputError, match=f"purchases.csv.*{message}"):
        study_choice(read_purchases(save(frame, tmp_path), columns))


def test_columns_are_named_in_any_case_and_a_shop_export_needs_no_names(tmp_path):
    frame = FILE.rename({"customer": "Email", "created_at": "Created at", "sku": "Lineitem sku"})
    path = save(frame, tmp_path)
    found = read_purchases(path).columns
    assert (found.customer, found.time, found.sku) == ("Email", "Created at", "Lineitem sku")
    named = Columns("email", "created_at", "LINEITEM SKU", ("Brand",))
    assert read_purchases(path, named).columns == found
