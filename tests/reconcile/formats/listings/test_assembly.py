import io
import json
from dataclasses import replace

import pytest
from python_calamine import CalamineWorkbook

from agreements.contract.procedures import BASE, EXTENDED, OPTIONAL_BLOCKS, Block
from cxr_site.files.problems import BadInputError
from reconcile.engine.records import Seriousness
from reconcile.formats.listings.assembly import assemble
from reconcile.formats.listings.blank_workbook import blank_workbook
from reconcile.formats.listings.cross_references import read_cross_references
from reconcile.formats.listings.files import read_listings
from reconcile.formats.listings.partners import for_partner
from reconcile.formats.listings.storage import listings_from_json, listings_to_json
from reconcile.formats.pack_reader import read_pack
from reconcile.formats.pack_writer import write_pack
from tests.builders import DATA, june, pack, tx
from tests.e2b_files import r3_acknowledgement, r3_reports
from tests.listing_files import (
    HEADER,
    ROWS,
    SHEET_NAMES,
    cells_of,
    csv_file,
    errors_of,
    listings_of,
    rows_of,
    tables_of,
    warnings_of,
    with_cell,
    xlsx_file,
    zip_file,
)

PACKS = sorted(DATA.glob("*/*.txt"))
RECEIVED = [[*HEADER[:-1], "Date Received"], *ROWS]


def together(*tables):
    return assemble([listing for table in tables for listing in listings_of(table)], EXTENDED)


def blocks_in(data, name="june.xlsx"):
    return [listing.block for listing in read_listings(data, name) if listing.block]


@pytest.mark.parametrize("path", PACKS, ids=lambda path: path.stem)
def test_a_pack_written_as_csv_files_or_as_a_workbook_is_read_back_equal(path):
    original = read_pack(path.read_bytes(), path.name)
    emptied = replace(original, given=(), **{block.attribute: () for block in Block})
    tables = tables_of(original)
    workbook = xlsx_file({SHEET_NAMES[block]: rows for block, rows in tables.items()})
    archive = zip_file({f"{block}.csv": csv_file(rows) for block, rows in tables.items()})
    for data in (workbook, archive):
        listings = [listing for block in tables for listing in listings_of(data, block)]
        assert assemble(listings, original.procedure).into(emptied) == original
        assert assemble(read_listings(data, "june"), original.procedure).into(emptied) == original


def test_ids_made_from_content_survive_sorting_and_other_spellings():
    ids = {row.id for row in rows_of([HEADER, *ROWS])}
    assert {row.id for row in rows_of([HEADER, *ROWS[::-1]])} == ids
    assert {row.id for row in rows_of(xlsx_file(with_cell("Day 0", "03-JUN-2026")))} == ids
    # Stored findings name this id.
    assert "TX-24722438506D" in ids


def test_like_rows_in_one_file_stay_two_with_ids_that_survive_sorting():
    rows = [[*ROWS[0], "XF-2"], [*ROWS[0], "XF-1"]]
    read = rows_of([[*HEADER, "Format"], *rows])
    assert len({row.id for row in read}) == 2
    assert rows_of([[*HEADER, "Format"], *rows[::-1]]) == read[::-1]


def test_rows_that_an_overlapping_file_repeats_count_once():
    later = [[*HEADER, "Country"], *([*row, "US"] for row in (ROWS[1], ROWS[1], ROWS[2]))]
    assembly = together([HEADER, *ROWS[:2]], later, later)
    cases = [row.case for row in assembly.blocks[Block.OUTBOUND]]
    assert cases == [ROWS[0][0], ROWS[1][0], ROWS[1][0], ROWS[2][0]]
    assert any("counts once" in warning for warning in assembly.warnings)


def test_a_row_with_an_id_and_its_copy_without_one_count_once():
    assembly = together([HEADER, *ROWS], [["TX ID", *HEADER], ["TX-1", *ROWS[0]]])
    ids = [row.id for row in assembly.blocks[Block.OUTBOUND]]
    assert len(ids) == 3
    assert "TX-1" in ids


def test_one_id_for_different_rows_of_two_files_is_refused():
    with pytest.raises(BadInputError, match="also the id of a different row"):
        together(*([["TX ID", *HEADER], ["TX-1", *row]] for row in ROWS[:2]))


def test_ids_are_unique_across_blocks():
    inbound = listings_of([["RX ID", *RECEIVED[0]], ["1", *ROWS[0]]], Block.INBOUND)
    assembled = assemble(inbound, BASE).into(
        replace(pack(), transmissions=(replace(tx(), id="1"),))
    )
    assert [row.id for row in assembled.rows()] == ["1", "RX-1"]


def test_one_bad_file_refuses_them_all():
    with pytest.raises(BadInputError, match="line 2, Version"):
        together([HEADER, *ROWS], with_cell("Version", ""))


def test_the_base_rulebook_has_no_fatal_tier_and_no_countries():
    listings = listings_of([[*HEADER, "Country"], [*with_cell("Seriousness", "Fatal")[1], "US"]])
    read = [assemble(listings, name).blocks[Block.OUTBOUND][0] for name in (BASE, EXTENDED)]
    assert [(row.seriousness, row.country) for row in read] == [
        (Seriousness.SERIOUS, ""),
        (Seriousness.FATAL, "US"),
    ]


def test_an_optional_listing_is_given_even_when_empty_and_needs_the_extended_rulebook():
    listings = listings_of([["No cases"]], Block.PARTNER_SENT)
    assert assemble(listings, EXTENDED).into(pack()).given == (Block.PARTNER_SENT,)
    with pytest.raises(BadInputError, match=EXTENDED):
        assemble(listings, BASE)


def test_an_assembled_pack_survives_being_written_as_text():
    listings = [
        *listings_of([[*HEADER, "WWID"], *[["a  b\t1", *ROWS[0][1:], "US-A-1"]] * 2]),
        *listings_of([["Case", "ACK Date"], ["== 2. OUTBOUND", "2026-06-03"]], Block.ACKS),
        *listings_of([["Date", "Note"], ["2026-06-03", "Re TX-1: see\n== 1."]], Block.NOTES),
        *listings_of(r3_reports([tx(country="JP")]), Block.INBOUND),
        *listings_of(r3_acknowledgement(june(3), code="AR"), Block.ACKS),
    ]
    assembled = assemble(listings, EXTENDED).into(pack(procedure=EXTENDED))
    assert read_pack(write_pack(assembled).encode(), "june.txt") == assembled


def test_listings_survive_being_stored():
    listings = (
        *listings_of(with_cell("Version", "?")),
        *listings_of(r3_reports([tx()])),
        *listings_of([["Date", "Note", "Partner"], ["2026-06-03", "Text", "P"]], Block.NOTES),
        *listings_of(b""),
    )
    assert listings_from_json(json.loads(json.dumps(listings_to_json(listings)))) == listings


def test_an_export_is_split_by_its_partner_column():
    names = ["PTR-7", "PTR-8", "ptr 7"]
    listings = listings_of(
        [[*HEADER, "Partner"], *([*r, n] for r, n in zip(ROWS, names, strict=True))]
    )
    (own,) = for_partner(listings, ["PTR-7"])
    assert [entry.row.case for entry in own.entries] == [ROWS[0][0], ROWS[2][0]]


@pytest.mark.parametrize(
    ("header", "name", "block"),
    [
        (HEADER, "export.csv", Block.OUTBOUND),
        (HEADER, "partner_sent_june.csv", Block.PARTNER_SENT),
        (HEADER, "transmission log.csv", Block.OUTBOUND),
        (HEADER, "acks.csv", Block.OUTBOUND),
        (RECEIVED[0], "export.csv", Block.INBOUND),
        (HEADER[:-1], "export.csv", Block.ELIGIBLE),
        (["Reference", "Version", "Date", "Status"], "export.csv", Block.ACKS),
        (["Reference", "Version", "Date"], "intake.csv", Block.LOG),
        (["Partner Ref", "Version", "Bookin Date"], "export.csv", Block.LOG),
        (["Originated Case#", "FU #", "Import Date", "Case # Imported As"], "x.csv", Block.LOG),
        (["Date", "Author", "Note"], "export.csv", Block.NOTES),
    ],
)
def test_the_block_is_guessed_from_the_headings_and_the_name(header, name, block):
    assert blocks_in(csv_file([header]), name) == [block]


def test_a_block_may_run_over_several_sheets_beside_others():
    sheets = {"May": [HEADER, ROWS[0]], "Received": RECEIVED, "June": [HEADER, *ROWS[1:]]}
    assert cells_of(xlsx_file(sheets)) == ROWS


@pytest.mark.parametrize(
    "rows", [ROWS, [[*HEADER[:-1], "Verzonden"], *ROWS], [list("ABCDEF"), *ROWS]]
)
def test_a_further_sheet_of_rows_that_cannot_be_read_is_refused(rows):
    assert "sheet More" in errors_of(xlsx_file({"Outbound": [HEADER, *ROWS], "More": rows}))


def test_a_workbook_without_the_block_that_was_asked_for_is_refused():
    data = xlsx_file({"Outbound": [HEADER, *ROWS], "Inbound": RECEIVED})
    assert "holds no listing of partner-sent" in errors_of(data, Block.PARTNER_SENT)


def test_a_sheet_named_for_another_block_is_not_taken_for_the_one_asked_for():
    data = xlsx_file({"Sent": [HEADER, *ROWS], "Partner sent": [HEADER, ROWS[0]]})
    assert cells_of(data) == ROWS
    assert cells_of(data, Block.PARTNER_SENT) == ROWS[:1]


def test_an_attachment_in_an_archive_is_reported_and_clutter_is_not():
    files = {"a.csv": csv_file([HEADER, *ROWS]), "form.xsd": b"<a/>", "__MACOSX/._a.csv": b"\0"}
    assert cells_of(zip_file(files)) == ROWS
    assert warnings_of(zip_file(files), name="j.zip") == (
        "j.zip/form.xsd: is not a listing, and was not read"
    )


def test_the_blank_workbook_is_read_once_it_is_filled_in():
    book = CalamineWorkbook.from_filelike(io.BytesIO(blank_workbook()))
    sheets = {name: book.get_sheet_by_name(name).to_python() for name in book.sheet_names}
    sheets["Partner sent"] += ROWS
    sheets["Partner received"] += [["No cases"]]
    blocks = assemble(read_listings(xlsx_file(sheets), "filled.xlsx"), EXTENDED).blocks
    assert [row.case for row in blocks[Block.PARTNER_SENT]] == [row[0] for row in ROWS]
    assert blocks[Block.PARTNER_RECEIVED] == ()
    assert Block.ELIGIBLE not in blocks


def test_a_blank_workbook_that_nobody_filled_in_gives_no_listing():
    assert blocks_in(blank_workbook()) == []
    assert blocks_in(blank_workbook(OPTIONAL_BLOCKS)) == []


@pytest.mark.parametrize(
    "above",
    [[], [["Our Case", "Partner Case"]], [["Cross-reference"], [], ["our_case", "their_case"]]],
)
def test_a_cross_reference_file_gives_pairs(above):
    pairs = (("MAH-26-1", "P-900"), ("MAH-26-2", "P-901"))
    for write in (csv_file, xlsx_file):
        assert read_cross_references(write([*above, *pairs, pairs[0]]), "x") == pairs


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([["Ours", "Theirs"], ["MAH-26-1", ""]], "line 2: needs both"),
        ([["MAH-26-1", "P-900"], ["MAH-26-2", "P-900"]], "line 2: 'P-900' is already paired"),
        ([["MAH-26-1", "P-900", "Q-900"]], "two columns"),
    ],
)
def test_a_cross_reference_in_doubt_is_refused(rows, words):
    with pytest.raises(BadInputError, match=words):
        read_cross_references(csv_file(rows), "x.csv")
