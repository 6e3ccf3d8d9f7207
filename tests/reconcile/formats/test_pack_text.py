import random
import re
from dataclasses import replace

import pytest

from agreements.contract.pack_amendments import parse_amendment
from agreements.contract.pack_terms import read_terms, write_terms
from agreements.contract.procedures import EXTENDED, Block
from agreements.contract.terms import Action, Amendment, Window, WindowName
from cxr_site.files.limits import MAX_FILE_BYTES, MAX_NOTE_CHARACTERS, MAX_ROWS
from cxr_site.files.problems import BadInputError
from reconcile.engine.run import answer
from reconcile.formats.pack_reader import read_pack
from reconcile.formats.pack_writer import write_pack
from reconcile.pipeline import prepare
from reconcile.readers import reader_named
from tests.builders import DATA, ack, june, lg, note, pack, ps, rx, terms, tx
from tests.random_packs import random_pack

ADD = Amendment("AMD-01", Action.ADD, june(10), "PRD-3")
SMALL = pack(tx(), ack(), rx(), lg(), note("Café - closed."), terms=terms(amendments=(ADD,)))
TEXT = write_pack(SMALL)
STORED = sorted(DATA.glob("packs/*.txt")) + sorted(DATA.glob("extended/*.txt"))


def read(text, **options):
    return read_pack(text.encode(), "june.txt", **options)


def refusal(text):
    with pytest.raises(BadInputError) as refused:
        read(text)
    return str(refused.value)


def test_what_is_written_reads_back_equal():
    packs = [read_pack(path.read_bytes(), path.name) for path in STORED]
    for original in packs + [random_pack(seed)[0] for seed in range(100)]:
        assert read(write_pack(original)) == original


def test_every_optional_part_reads_back_equal():
    amendments = (
        Amendment("AMD-1", Action.REMOVE, june(1), "Add-on inhaler, 5 mg"),
        Amendment("A/2", Action.ADD, june(1), "PRD-9"),
        Amendment("AMD-20260601-1", Action.WINDOW, june(1), "", WindowName.INBOUND_FATAL, None),
    )
    agreed = terms(
        products=("Examplumab, pen",),
        acknowledgement=None,
        fatal=Window(3, True, 4),
        calendar="JP",
        inbound_countries=("JP", "KR"),
        amendments=amendments,
    )
    rows = [tx(country="US", worldwide_id="US-A-1"), ack(version="", products=()), ps(carried=True)]
    rows += [
        note("ACK-1: void", author=""),
        note("== 7. TX-1", author="PTR-7: desk"),
        note("(none)"),
    ]
    original = pack(*rows, procedure=EXTENDED, terms=agreed, given=(Block.ELIGIBLE,))
    assert read(write_pack(original)) == original
    assert read_terms(write_terms(agreed).encode(), "terms.txt") == agreed


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\r").encode("utf-16"),
        TEXT.encode("utf-16-be"),
        TEXT.replace("-", "\u2013").replace(" ", "\u00a0").encode("cp1252"),
        TEXT.replace("\n", " \t\n\n").encode(),
        re.sub(" {2,}", "\t", TEXT).encode(),
        TEXT.replace(" ==", " (any text) ==").rstrip().encode(),
        TEXT.replace("Café", "\n   Café\n\t").encode(),
    ],
)
def test_how_a_file_was_saved_makes_no_difference(saved):
    assert read_pack(saved, "june.txt") == SMALL


@pytest.mark.parametrize("change", [str.lower, str.upper])
def test_letter_case_makes_no_difference(change):
    result = answer(prepare(read(change(TEXT)), reader_named("none")))
    assert (result.pack, result.ack_pairs[0].id, result.gate) == ("CXR-1", "TX-1=ACK-1", "PASS")


def test_columns_are_found_by_heading():
    lines = [
        "  ".join(reversed(re.split(" {2,}", line))) if line.startswith("TX") else line
        for line in TEXT.splitlines()
    ]
    assert read("\n".join(lines)) == SMALL


@pytest.mark.parametrize(
    "layout",
    [
        "amendments\nAMD ID  CHANGE  PRODUCT  EFFECTIVE\nAMD-01  ADD  PRD-3  2026-06-10",
        "amendments  effective 2026-06-10  PRD-3  add  amd-01",
        "AMD-01: add PRD-3 to schedule A, effective 10 June 2026.",
        "amendments:\n  | 2026-06-10 | AMD-01 | PRD-3 | ADD |",
        "amendments to schedule A\nAMD-01:  ADD  product PRD-3,  2026-06-10",
        "amendments\nAMD-01  ADD  PRD-3 to schedule A  effective 2026-06-10",
        "amendments\nAMD-01  ADD  PRD-3 effective  2026-06-10",
        "amendments\nAMD-01  ADD  PRD-3\n   effective 2026-06-10",
        "amendments\nAMD NO  ADD/REMOVE  PRODUCT CODE  STARTS\nAMD-01 ADD PRD-3 eff. 2026-06-10",
    ],
)
def test_amendments_may_be_laid_out_in_other_ways(layout):
    assert read(TEXT.replace(f"amendments\n{ADD}", layout)) == SMALL


@pytest.mark.parametrize(
    "line",
    ["AMD-01 ADD PRD-3 PRD-4 2026-06-10", "AMD-01 ADD PRD-3 2026-06-10 unsigned", "AMD-01 ADD"],
)
def test_amendment_that_says_more_or_less_is_refused(line):
    with pytest.raises(ValueError, match="an amendment"):
        parse_amendment(line)


@pytest.mark.parametrize("cell", ["Product X", "Product X,", "Product X from schedule A"])
def test_amended_product_is_read_without_the_words_after_it(cell):
    assert parse_amendment(f"AMD-01  REMOVE  {cell}  2026-06-10").product == "Product X"


@pytest.mark.parametrize(
    "line", ["AMD-01  ADD  effective  2026-06-10", "amendment  ADD  product X  effective soon"]
)
def test_amendment_that_lost_a_part_is_neither_skipped_nor_guessed(line):
    assert "line 15, amendment" in refusal(TEXT.replace(str(ADD), line))


def test_not_on_file_may_have_any_words_around_it():
    assert read(TEXT.replace("XA-1", "A draft, not on\n file:")).terms is None


def test_wrapped_note_is_data_whatever_it_looks_like():
    (wrapped,) = read(f"{TEXT}  == 2. OUTBOUND ==\n  2026-06-29  desk: TX-1  void\n").notes
    assert wrapped.text == "Café - closed. == 2. OUTBOUND == 2026-06-29 desk: TX-1 void"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "2026-06-03  ACCEPTED",
            "2026-06-31  ACCEPTED",
            "line 23, DATE: '2026-06-31' is not a date",
        ),
        (
            "2026-06-03  ACCEPTED",
            "2026-06-3  ACCEPTED",
            "line 23, DATE: '2026-06-3' is not a whole",
        ),
        ("ACCEPTED", "MAYBE", "line 23, STATUS: 'MAYBE' is not a status"),
        ("  ACCEPTED", "", "line 23: 'ACK-1 "),
        ("RX-1 ", "TX-1 ", "line 27, RX ID: TX-1 belongs in another block"),
        ("STATUS", "STATE", "line 22: there is no STATUS column"),
        ("intake logging", "intake", "line 7: section 1 has no 'intake logging' line"),
        ("of sent", "of day 0", "line 12, acknowledgement: this window runs from sent"),
        ("PXR-2026", "PXR-2025", "line 5, procedure: 'PXR-2025' is not a procedure"),
        ("2026-07-04", "2026-05-04", "line 3, AS AT: is before the cycle starts"),
        ("== 5.", "== 4.", "line 29: block 4 began on line 25"),
        ("closed.", "closed\nand more", "line 35: 'and more' does not start with a date"),
        ("closed.", "x" * MAX_NOTE_CHARACTERS, "line 34: the note is over the limit"),
    ],
)
def test_bad_line_is_refused_with_file_line_and_cause(old, new, message):
    assert f"june.txt, {message}" in refusal(TEXT.replace(old, new))


def test_all_errors_are_reported_at_once():
    text = write_pack(replace(SMALL, transmissions=(tx(), tx()))).replace("ACCEPTED", "?")
    assert re.findall(r"line (\d+)[,:]", refusal(text)) == ["20", "24"]
    assert "TX-1 is repeated from line 19" in refusal(text)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("amendments", "calendar  JP\namendments"),
        ("5 calendar", "5 business"),
        ("within 2 calendar days of sent", "not required"),
        ("ADD  PRD-3", "WINDOW  serious  5 calendar days"),
        ("  SERIOUS  ", "  FATAL  "),
        ("SENT", "SENT  COUNTRY"),
        ("== 6.", "== 9. ELIGIBLE CASES ==\n(none)\n== 6."),
    ],
)
def test_extended_syntax_under_the_base_procedure_names_the_way_out(old, new):
    assert "needs procedure PXR-2026E" in refusal(TEXT.replace(old, new))


def test_file_cut_off_before_its_notes_never_reads():
    for end in range(TEXT.index("safety desk")):
        assert "june.txt, line" in refusal(TEXT[:end])


def test_block_that_a_listing_replaces_may_be_left_out():
    assert read(TEXT[: TEXT.index("== 6.")], replaced={Block.NOTES}).notes == ()


def test_file_beyond_a_limit_is_refused():
    assert "limit of 100 MB" in refusal(" " * (MAX_FILE_BYTES + 1))
    assert "limit of 1,000,000 rows" in refusal("x\n" * (MAX_ROWS + 2_000))


def test_no_damage_ends_in_a_traceback():
    pieces = [b"", b" ", b"  ", b"\n", b"-", b"\0", b"\xff", b"9" * 30, b"== 7.", "ſİ²".encode()]
    outcomes = set()
    for seed in range(1_500):
        chance = random.Random(seed)
        data = chance.choice(STORED[-12:]).read_bytes()
        for _ in range(chance.randint(1, 3)):
            start, other = chance.randrange(len(data)), chance.randrange(len(data))
            piece = chance.choice([*pieces, data[other : other + chance.randint(1, 80)]])
            data = data[:start] + piece + data[start + chance.choice([0, 1, 1, 9, 80]) :]
        try:
            outcomes.add(answer(prepare(read_pack(data, "f"), reader_named("none"))).gate)
        except BadInputError:
            outcomes.add("refused")
    assert outcomes >= {"BLOCK", "refused"}


LISTED = pack(ps(country="GB"), procedure=EXTENDED, terms=terms(inbound_countries=("GB", "US")))
LISTED_TEXT = write_pack(LISTED)
UP_TO_ITS_ROW = LISTED_TEXT[: LISTED_TEXT.index("PS-1")]


def test_countries_are_read_as_codes_however_they_are_written():
    assert read(LISTED_TEXT.replace("GB, US", "uk, USA").replace("GB", "United Kingdom")) == LISTED


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("GB, US", "GB US", "'GB US' is not a country"),
        ("GB, US", "all", "'all' is not a country"),
        ("GB\n", "G", "COUNTRY: 'G' is not a country"),
        ("PRD-1, PRD-2", "PRD-1 and PRD-2", "schedule a: separate the names"),
        ("PRD-1  ", "PRD-1, PRD-2  ", "PRODUCT: separate several products with ;"),
        ("PRD-1  ", "PRD-1,PRD-2  ", "PRODUCT: separate several products with ;"),
        ("7. PARTNER SENT", "7. PARTNER RECEIVED", "the title of block 8, not of 7"),
    ],
)
def test_what_would_quietly_put_a_listed_row_out_of_scope_is_refused(old, new, message):
    assert message in refusal(LISTED_TEXT.replace(old, new))


def test_listing_cut_off_under_its_ruled_headings_is_not_an_empty_one():
    assert "no row follows the headings" in refusal(f"{UP_TO_ITS_ROW}-----  -----\n")


def test_headings_may_be_ruled_above_and_below():
    ruled = f"{UP_TO_ITS_ROW}-----\n(none)\n".replace("PS ID", "-----\nPS ID")
    assert read(ruled) == replace(LISTED, partner_sent=())
