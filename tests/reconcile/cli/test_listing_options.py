import json
import subprocess
import sys

import pytest

from agreements.contract.procedures import Block
from cxr_site.cli import main
from reconcile.formats.pack_reader import read_pack
from reconcile.formats.pack_writer import write_pack
from tests.builders import CASE, DATA, ack, june, pack, tx
from tests.container_files import pdf_file
from tests.e2b_files import r3_acknowledgement, r3_reports
from tests.listing_files import (
    HEADER,
    ROWS,
    SHEET_NAMES,
    csv_file,
    tables_of,
    with_cell,
    xlsx_file,
)

SENT = [CASE, "INITIAL", "PRD-1", "SERIOUS", "2026-06-02", "2026-06-02"]
PARTNER = pack().partner


@pytest.fixture
def cxr(monkeypatch, capsys, tmp_path):
    """Runs a command in a folder that holds `files` and a pack with one acknowledgement."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gc.set_threshold", lambda _: None)
    (tmp_path / "pack.txt").write_text(write_pack(pack(ack())))

    def run(command, files=()):
        for name, data in dict(files).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(data if isinstance(data, bytes) else csv_file(data))
        reader = ["--reader", "vocabulary", "--json"] if command.startswith("reconcile") else []
        monkeypatch.setattr(sys, "argv", ["cxr", *command.split(), *reader])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        return stopped.value.code, json.loads(out) if out.startswith("{") else out, err

    return run


def test_preview_prints_rows_as_json(cxr):
    status, shown, _ = cxr("preview a.csv --as outbound --json", {"a.csv": [HEADER, ROWS[0]]})
    assert (status, shown["problems"]) == (0, [])
    assert shown["rows"] == [
        {
            "id": "TX-24722438506D",
            "case": "MAH-26-000123",
            "version": "INITIAL",
            "products": ["PRD-1"],
            "seriousness": "SERIOUS",
            "day0": "2026-06-03",
            "date": "2026-06-05",
        }
    ]


def test_preview_shows_what_is_absent_as_null(cxr):
    table = [["ACK ID", "Reference", "ACK Date"], ["ACK-1", "A-1", "03/06/2026"]]
    _, shown, _ = cxr("preview a.csv --as acks --json --dates dmy", {"a.csv": table})
    assert list(shown["rows"][0].values()) == ["ACK-1", "A-1", None, None, "2026-06-03", "ACCEPTED"]


def test_preview_of_a_rejection_that_names_no_report_has_no_reference(cxr):
    files = {"a.xml": r3_acknowledgement(june(3), "B7", code="AR")}
    (row,) = cxr("preview a.xml --as acks --json", files)[1]["rows"]
    assert (row["reference"], row["batch"], row["status"]) == (None, "B7", "REJECTED")


def test_preview_of_a_refused_file_has_no_rows_and_status_2(cxr):
    status, shown, err = cxr(
        "preview a.csv --as outbound --json", {"a.csv": with_cell("Day 0", "")}
    )
    assert (status, shown["rows"]) == (2, [])
    assert shown["problems"][0]["severity"] == "error"
    assert shown["problems"][0]["where"] == "a.csv, line 2, Day 0"
    assert "a.csv, line 2, Day 0" in err


def test_preview_for_people_accounts_for_lines_and_columns(cxr):
    table = [["June"], [*HEADER, "Narrative"], [*ROWS[0], "Invented narrative"]]
    _, out, _ = cxr("preview a.csv --as outbound", {"a.csv": table})
    assert "a.csv: 1 read, 2 skipped as layout, 0 refused" in out
    assert "Narrative    not used" in out
    assert ROWS[0][0] in out
    assert "Invented" not in out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [("absent.csv", "cannot be read"), ("pack.txt --mapping pack.txt", "is not a mapping")],
)
def test_preview_names_a_file_that_it_cannot_use(cxr, arguments, words):
    status, _, err = cxr(f"preview {arguments} --as log")
    assert status == 2
    assert words in err


def test_a_mapping_file_may_hold_one_mapping_for_each_block(cxr):
    mapping = json.dumps({"outbound": {"values": {"version": {"": "Initial"}}}}).encode()
    files = {"a.csv": with_cell("Version", ""), "m.json": mapping}
    assert cxr("preview a.csv --as outbound --mapping m.json", files)[0] == 0


@pytest.mark.parametrize("name", ["packs/CXR-0003.txt", "extended/E5-never-arrived.txt"])
def test_a_pack_that_leaves_its_blocks_to_a_workbook_gives_the_same_answer(cxr, name):
    text = (DATA / name).read_bytes()
    tables = tables_of(read_pack(text, name))
    files = {
        "whole.txt": text,
        "terms.txt": text[: text.index(b"== 2.")],
        "june.xlsx": xlsx_file({SHEET_NAMES[block]: rows for block, rows in tables.items()}),
    }
    options = " ".join(f"--{block} june.xlsx" for block in tables)
    _, from_listings, _ = cxr(f"reconcile terms.txt {options}", files)
    _, from_text, _ = cxr("reconcile whole.txt")
    assert without_sources(from_listings) == without_sources(from_text)


def without_sources(value):
    if isinstance(value, dict):
        return {key: without_sources(item) for key, item in value.items() if "source" not in key}
    return list(map(without_sources, value)) if isinstance(value, list) else value


def test_a_bad_listing_stops_the_pack(cxr):
    status, out, err = cxr(
        "reconcile pack.txt --outbound a.csv", {"a.csv": with_cell("Day 0", "?")}
    )
    assert (status, out) == (2, "")
    assert "a.csv, line 2, Day 0" in err


def test_folders_of_e2b_messages_are_matched_across_options(cxr):
    files = {
        "sent/1.xml": r3_reports([tx()], message="M-1"),
        "acks/1.xml": r3_acknowledgement(june(3), answers=[("M-1", "CA")]),
    }
    _, answer, _ = cxr("reconcile pack.txt --outbound sent --acks acks", files)
    assert (answer["gate"], len(answer["ack_pairs"])) == ("PASS", 1)


def test_rows_of_other_partners_are_left_out_and_reported(cxr):
    table = [[*HEADER, "Partner"], [*SENT, PARTNER.lower()], [*ROWS[0], "PTR-900"]]
    _, answer, _ = cxr("reconcile pack.txt --outbound a.csv", {"a.csv": table})
    assert answer["verdict"] == "RECONCILED"
    assert answer["warnings"] == ["a.csv: 1 row left out, for PTR-900"]


@pytest.mark.parametrize("names", [["PTR-900"], ["Alpha", "Beta"]])
def test_an_export_with_no_row_for_the_partner_does_not_reconcile_as_empty(cxr, names):
    table = [[*HEADER, "Partner"], *([*SENT, name] for name in names)]
    status, _, err = cxr("reconcile pack.txt --outbound a.csv", {"a.csv": table})
    assert status == 2
    assert f"no row is for the partner {PARTNER}" in err


def test_cases_that_the_partner_numbers_differently_match_through_a_cross_reference(cxr):
    files = {"a.csv": [HEADER, ["OURS-1", *SENT[1:]]], "x.csv": [["OURS-1", CASE]]}
    assert cxr("reconcile pack.txt --outbound a.csv", files)[1]["verdict"] == "MISSING"
    assert cxr("reconcile pack.txt --outbound a.csv --cross-reference x.csv")[1]["gate"] == "PASS"


def test_cases_that_the_partner_numbers_differently_match_through_a_worldwide_id(cxr):
    files = {
        "a.csv": [[*HEADER, "WWID"], [*SENT, "US-A-1"]],
        "b.csv": [["Case", "Worldwide UID", "ACK Date"], ["THEIRS-9", "US-A-1", "2026-06-03"]],
    }
    _, answer, _ = cxr("reconcile pack.txt --outbound a.csv --acks b.csv", files)
    assert (answer["verdict"], len(answer["ack_pairs"])) == ("RECONCILED", 1)


def test_an_optional_listing_under_the_base_rulebook_names_the_extended_one(cxr):
    status, _, err = cxr(f"reconcile pack.txt --{Block.ELIGIBLE} a.csv", {"a.csv": [HEADER]})
    assert status == 2
    assert "PXR-2026E" in err


def test_a_plain_pack_imports_no_listing_reader():
    script = "import sys, reconcile.cli.reconcile; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert b"reconcile.cli.listing_options" in modules
    assert b"formats.listings" not in modules


@pytest.mark.parametrize("procedure", ["PXR-2026", "PXR-2026E"])
def test_a_column_in_doubt_withholds_the_pass_until_a_mapping_replies(cxr, procedure):
    files = {
        "pack.txt": write_pack(pack(ack(), procedure=procedure)).encode(),
        "a.csv": [[*HEADER, "Xyz"], [*SENT, "Failed"]],
        "m.json": b'{"replies": {"Xyz": "ignore"}}',
    }
    _, result, _ = cxr("reconcile pack.txt --outbound a.csv", files)
    assert (result["verdict"], result["gate"]) == ("RECONCILED", "BLOCK")
    assert [entry["subject"] for entry in result["review"]] == ["Xyz"]
    assert cxr("reconcile pack.txt --outbound a.csv --mapping m.json")[1]["gate"] == "PASS"
    _, shown, _ = cxr("preview a.csv --as outbound --json")
    assert (shown["unread_columns"], shown["questions"][0]["heading"]) == (["Xyz"], "Xyz")


def test_acknowledgements_on_the_sent_rows_need_no_option_of_their_own(cxr):
    files = {
        "pack.txt": write_pack(pack()).encode(),
        "a.csv": [[*HEADER, "ACK Date", "ACK Status"], [*SENT, "2026-06-03", "Accepted"]],
    }
    _, result, _ = cxr("reconcile pack.txt --outbound a.csv", files)
    assert (len(result["ack_pairs"]), result["gate"]) == (1, "PASS")


def test_dates_in_doubt_name_the_option_that_settles_them(cxr):
    status, _, err = cxr("preview a.csv --as outbound", {"a.csv": with_cell("Day 0", "03/06/2026")})
    assert status == 2
    assert "--dates dmy" in err


def test_a_pdf_is_reconciled_only_with_the_code_that_its_preview_gives(cxr):
    command = "reconcile pack.txt --outbound sent.pdf"
    status, _, error = cxr(command, {"sent.pdf": pdf_file([HEADER, SENT])})
    assert (status, "check its rows with `cxr preview`" in error) == (2, True)
    (question,) = cxr("preview sent.pdf --as outbound --json")[1]["questions"]
    assert cxr(f"{command} --checked {question['heading']}")[1]["gate"] == "PASS"


def test_all_the_listings_of_a_command_share_one_budget(cxr, monkeypatch):
    monkeypatch.setattr("cxr_site.files.budget.MAX_ROWS", 5)
    files = dict.fromkeys(["a.csv", "b.csv"], (HEADER, *ROWS))
    status, _, error = cxr("reconcile pack.txt --outbound a.csv --inbound b.csv", files)
    assert (status, "b.csv: with the files before it" in error) == (2, True)
