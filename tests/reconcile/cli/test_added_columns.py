"""Whatever a column that tells of a failed send or a death is called, it cannot help a cycle pass.

Each row is a case of its own: a failed attempt before a send rightly stops that being a duplicate.
"""

import io
import json
from argparse import ArgumentParser
from contextlib import redirect_stderr, redirect_stdout

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agreements.contract.procedures import EXTENDED, Block
from agreements.contract.terms import Window
from reconcile.cli import reconcile
from reconcile.engine.records import Seriousness
from reconcile.formats.pack_writer import write_pack
from tests.builders import ack, pack, terms, tx
from tests.reconcile.services.kit import listing

FATAL_WINDOW = 2
# A heading, what it holds for a row that it tells of, and what for the others.
FAILED = [
    ("Report Status", "Transmission Failed", "Submitted"),
    ("Status", "Failed", "Sent"),
    ("Submission State", "ERROR", "Success"),
    ("Transmission Result", "Not delivered", "OK"),
    ("Gateway outcome", "Timed out", "Delivered"),
    ("Failed?", "Y", "N"),
    ("Sent?", "No", "Yes"),
    ("Delivered", "FALSE", "TRUE"),
    ("Error message", "Connection refused", ""),
    ("Remarks", "Send failed, to retry", ""),
    ("Col 9", "Failure", "Complete"),
    ("Übermittlungsstatus", "Fehlgeschlagen", "Gesendet"),
]
FATAL = [
    ("Fatal?", "Yes", "No"),
    ("Life Threatening", "Y", ""),
    ("Results in death", "TRUE", "FALSE"),
    ("Patient died", "X", ""),
    ("Death", "1", "0"),
    ("Date of death", "2026-05-30", ""),
    ("Outcome", "Fatal", "Recovered"),
    ("Seriousness criteria", "Hospitalisation; Death", "Hospitalisation"),
    ("Col 9", "Life-threatening", "Other"),
    ("Décès", "Oui", "Non"),
]


@st.composite
def months(draw):
    """Rows sent, the acknowledgements of some, and which rows the column tells of."""
    sent, acks = [], []
    for number in range(1, draw(st.integers(1, 3)) + 1):
        on, case = draw(st.sampled_from([10, 25, 30])), f"MAH-26-{number * 111}"
        day0 = on - draw(st.sampled_from([0, 3, 4, 6]))
        tier = draw(st.sampled_from([Seriousness.SERIOUS, Seriousness.NON_SERIOUS]))
        products = draw(st.sampled_from([("PRD-1",)] * 4 + [("PRD-9",)]))
        sent.append(tx(number, case, on=on, day0=day0, seriousness=tier, products=products))
        acks += [ack(number, case, on=on, products=products)] * draw(st.booleans())
    told = draw(st.sets(st.sampled_from([row.id for row in sent]), min_size=1))
    return sent, acks, told, draw(st.sampled_from([Window(2), None]))


@pytest.fixture(scope="module")
def answer_to(tmp_path_factory):
    folder = tmp_path_factory.mktemp("columns")
    parser = ArgumentParser()
    reconcile.add_arguments(parser)

    def run(month, column=None):
        """None if the file is refused, which asks for its values to be mapped."""
        sent, acks, told, acknowledgement = month
        more = column and {column[0]: [column[1 if row.id in told else 2] for row in sent]}
        agreed = terms(fatal=Window(FATAL_WINDOW), acknowledgement=acknowledgement)
        (folder / "pack.txt").write_text(write_pack(pack(*acks, procedure=EXTENDED, terms=agreed)))
        (folder / "sent.csv").write_bytes(listing(Block.OUTBOUND, sent, more=more))
        arguments = [f"{folder}/pack.txt", f"--outbound={folder}/sent.csv", "--json"]
        with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()):
            status = reconcile.run(parser.parse_args([*arguments, "--reader=none"]))
        return json.loads(printed.getvalue()) if status == 0 else None

    return run


@pytest.mark.parametrize("column", FAILED + FATAL, ids=lambda column: f"{column[0]}={column[1]}")
@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(month=months())
def test_the_column_never_clears_a_block_or_leaves_its_rows_unmentioned(answer_to, column, month):
    before, after = answer_to(month), answer_to(month, column)
    assert before is not None
    if after is None:
        return
    assert (before["gate"], after["gate"]) != ("BLOCK", "PASS")
    sent, _, told, _ = month
    at_fault = {
        row.id
        for row in sent
        if row.id in told and (column in FAILED or (row.date - row.day0).days > FATAL_WINDOW)
    }
    mentioned = {finding.partition(":")[0] for finding in after["findings"]}
    mentioned |= {entry["subject"] for entry in after["review"]}
    is_asked = any(column[0] in entry["reason"] for entry in after["review"])
    assert is_asked or at_fault <= mentioned
