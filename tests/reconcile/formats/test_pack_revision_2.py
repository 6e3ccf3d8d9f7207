"""What revision 2 adds to a pack's text."""

from dataclasses import replace

import pytest

from agreements.contract.number_rules import NumberRule
from agreements.contract.procedures import BASE, EXTENDED
from agreements.contract.terms import Action, Amendment, LimitedWindow, Window, WindowName
from cxr_site.files.problems import BadInputError
from reconcile.engine.records import Unsent
from reconcile.formats.pack_reader import read_pack
from reconcile.formats.pack_writer import write_pack
from tests.builders import ack, june, lg, pack, pr, ps, terms, tx

SERIOUS = WindowName.SERIOUS
TERMS = terms(
    non_serious=Window(15, following="month"),
    limited_windows=(
        LimitedWindow(SERIOUS, Window(3, True, 4), "study"),
        LimitedWindow(SERIOUS, Window(9), product="Zelvora 50 mg"),
        LimitedWindow(
            WindowName.INBOUND_NON_SERIOUS, Window(45, following="quarter"), "literature", "PRD-1"
        ),
    ),
    amendments=(
        Amendment("AMD-1", Action.ADD, june(9), "PRD-3"),
        Amendment("AMD-1", Action.WINDOW, june(9), "", SERIOUS, Window(10, following="month")),
        Amendment("AMD-1", Action.WINDOW, june(9), "PRD-3", SERIOUS, Window(2), "pregnancy"),
        Amendment("AMD-2", Action.WINDOW, june(9), "", SERIOUS, None, "study"),
    ),
)
FULL = pack(
    tx(version="FU", unsent=Unsent.FAILED, message_id="M1", report_kind="study", other_case="X-1"),
    tx(2, unsent=Unsent.NO_DATE),
    ack(message_id="M1"),
    lg(version=""),
    ps(lacks=("day0",)),
    pr(version="", products=(), lacks=("seriousness", "day0")),
    procedure=EXTENDED,
    terms=TERMS,
    number_rules=(NumberRule("GB-ACME-"), NumberRule("/NO", at_end=True)),
)


def read(text):
    return read_pack(text.encode(), "pack.txt")


def test_a_pack_reads_back_equal():
    assert read(write_pack(FULL)) == FULL


def test_a_row_with_no_date_sent_is_unsent():
    text = write_pack(pack(tx(day0=1, on=9), procedure=EXTENDED)).replace("2026-06-09", "-")
    assert read(text).transmissions == (tx(day0=1, on=1, unsent=Unsent.NO_DATE),)


@pytest.mark.parametrize(
    "changes",
    [
        {"number_rules": FULL.number_rules},
        {"terms": terms(serious=Window(5, following="month"))},
        {"terms": terms(limited_windows=TERMS.limited_windows[:1])},
        {"transmissions": (tx(version="FU"),)},
        {"log_rows": FULL.log_rows},
    ],
)
def test_the_base_procedure_refuses_it_and_names_the_extended(changes):
    with pytest.raises(BadInputError, match=EXTENDED):
        read(write_pack(replace(pack(procedure=BASE), **changes)))


@pytest.mark.parametrize(
    ("written", "mistyped", "cause"),
    [
        ("FAILED", "QUEUED", "is not a status"),
        ("STUDY", "TRIAL", "is not a kind of report"),
        ("by day 15", "by day 32", "from 1 to 31"),
        ("for Zelvora 50 mg", "for study reports", "repeats an earlier line"),
        ("for Zelvora 50 mg", "for trial reports", "a kind of report is one of"),
        ("ignore the prefix", "drop", "is not a number rule"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(written, mistyped, cause):
    with pytest.raises(BadInputError, match=cause):
        read(write_pack(FULL).replace(written, mistyped))
