import hashlib
import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext

from agreements.contract.procedures import BASE
from agreements.contract.terms import Window
from agreements.models import AgreementVersion, Partner
from cxr_site.audit import trail
from cxr_site.audit.models import Event
from cxr_site.errors import FrozenError
from cxr_site.files.problems import BadInputError
from cxr_site.jobs import queue as jobs
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.scope import tenant_scope
from reconcile import pipeline
from reconcile.engine.answer_json import answer_to_json
from reconcile.engine.run import answer
from reconcile.formats.pack_reader import read_pack
from reconcile.models import Blob, Cycle, Job, Pack, Run, RunFinding, RunRow
from reconcile.readers import reader_named
from reconcile.services.findings.search import counterparts, find_case, findings_of_case
from reconcile.services.intake.packs import adopt_agreement, upload_pack, upload_packs, use_pack
from reconcile.services.review.notes import add_note
from reconcile.services.runs.comparison import since_last_run
from reconcile.services.runs.queueing import request_run
from reconcile.signals import run_finished
from tests.builders import DATA, ack, ids, june, lg, note, rx, terms, tx
from tests.reconcile.services.kit import (
    BY,
    JULY,
    answer_of,
    pack_bytes,
    partner_on_file,
    queries_besides_batches,
    reconcile,
    upload,
    worked,
)

pytestmark = pytest.mark.usefixtures("tenant")


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.slow
def test_every_run_gives_the_answer_of_the_command_line_and_can_derive_it_again():
    paths = sorted((DATA / "packs").glob("*.txt"))[::4] + sorted((DATA / "extended").glob("*.txt"))
    uploads = upload_packs([(path.name, path.read_bytes()) for path in paths], by=BY)
    jobs.work_pending()

    for path, uploaded in zip(paths, uploads, strict=True):
        run = Run.objects.get(pk=uploaded.run.pk)
        alone = pipeline.prepare(
            read_pack(path.read_bytes(), path.name), reader_named("vocabulary")
        )
        assert run.answer == json.loads(json.dumps(answer_to_json(answer(alone))))
        assert run.answer == json.loads(json.dumps(answer_to_json(answer(run.read_input()))))
    assert trail.verify().problems == []


def test_a_pack_makes_its_partner_and_cycle_but_puts_no_agreement_on_file():
    data = pack_bytes(tx(), ack(), procedure=BASE)

    pack = upload_pack(data, "C:\\exports\\june.txt", by=BY).pack

    assert (pack.name, pack.sha256) == ("june.txt", hashlib.sha256(data).hexdigest())
    assert Pack.objects.get().content.read() == data
    assert (pack.cycle.start, pack.cycle.as_at) == (june(1), june(34))
    assert Partner.objects.get().procedure == BASE
    assert not AgreementVersion.objects.exists()


def test_a_bad_pack_gives_every_cause_and_stores_nothing():
    good = pack_bytes(tx(), ack())
    bad = good.replace(b"2026-06-02", b"2026-06-31").replace(b"ACCEPTED", b"MAYBE")
    events = Event.objects.count()

    with pytest.raises(BadInputError) as refusal:
        upload_packs([("all.zip", zipped({"a.txt": good, "b.txt": bad})), ("c.txt", b"")], by=BY)

    assert all(part in str(refusal.value) for part in ("2026-06-31", "MAYBE", "c.txt"))
    assert Event.objects.count() == events
    assert not any(model.objects.exists() for model in (Partner, Cycle, Pack, Blob, Job))


def test_a_zip_gives_each_of_its_packs():
    packs = {"june.txt": pack_bytes(tx()), "july": pack_bytes(month=JULY), "keys.jsonl": "{}"}

    uploads = upload_packs([("all.zip", zipped(packs))], by=BY)

    assert sorted(each.pack.name for each in uploads) == ["july", "june.txt"]


def test_a_zip_with_no_pack_is_refused():
    with pytest.raises(BadInputError, match="holds no pack"):
        upload_packs([("all.zip", zipped({"sent.csv": "a,b"}))], by=BY)


def test_the_same_bytes_are_the_same_pack_and_run():
    first, again = upload(tx()), upload(tx(), name="copy.txt")

    assert (again.pack, again.run, again.created) == (first.pack, first.run, False)


@pytest.mark.django_db(transaction=True)
def test_the_same_bytes_at_once_are_one_pack_and_one_run(tenant):
    def send(_):
        with tenant_scope(tenant):
            try:
                return upload(tx())
            finally:
                connection.close()

    with ThreadPoolExecutor(4) as pool:
        uploads = list(pool.map(send, range(4)))

    assert sum(each.created for each in uploads) == 1
    assert (Pack.objects.count(), Run.objects.count(), Job.objects.count()) == (1, 1, 1)


def test_another_tenant_gets_its_own_pack_for_the_same_bytes(other_tenant):
    ours = upload(tx())
    with tenant_scope(other_tenant):
        theirs = upload(tx())

    assert theirs.created
    assert theirs.pack.pk != ours.pack.pk


def test_a_viewer_cannot_upload(viewer):
    with pytest.raises(PermissionDenied):
        upload_pack(pack_bytes(tx()), "pack.txt", by=Actor.for_user(viewer))


def test_a_newer_run_supersedes_the_current_one_on_the_record():
    first = reconcile(tx()).current_run
    cycle = reconcile(tx(), ack())

    assert (cycle.current_run.supersedes, cycle.verdict, cycle.gate) == (
        first,
        "RECONCILED",
        "PASS",
    )
    assert Run.objects.get(pk=first.pk).verdict == "MISSING"
    assert Event.objects.filter(action="run.finished").count() == 2


def test_an_older_run_that_finishes_last_does_not_become_current():
    older, newer = upload(tx(), ack()), upload(tx())

    for job in Job.objects.order_by("-pk"):
        jobs.work(job.pk)

    cycle = worked(newer.pack.cycle)
    assert (cycle.current_run, cycle.gate) == (newer.run, "BLOCK")
    assert worked(older.run).verdict == "RECONCILED"


def test_an_earlier_pack_can_be_used_again():
    first = upload(tx())
    cycle = reconcile(tx(), ack())

    use_pack(cycle, first.pack, by=BY, reason="the second was of the test system")

    assert worked(cycle).verdict == "MISSING"


def test_a_pass_is_not_shown_while_a_change_waits_for_its_run():
    cycle = reconcile(tx(), ack())

    add_note(cycle, "ACK-1 was recorded in error and is void.", by=BY)

    assert (cycle.status, cycle.gate) == ("running", "")
    assert answer_of(cycle)["findings"] == ["TX-1:MISSING"]


@pytest.mark.parametrize("model", [Run, RunRow, RunFinding, Blob, Pack])
def test_the_database_refuses_to_change_a_done_run(model):
    reconcile(tx())

    for statement in ("UPDATE {} SET id = id", "DELETE FROM {}"):
        with pytest.raises(IntegrityError, match="cannot be changed"), transaction.atomic():
            connection.cursor().execute(statement.format(model._meta.db_table))


def test_a_run_keeps_the_answer_without_notes_and_where_the_two_differ():
    run = reconcile(tx(), note("TX-1 was sent in error and is void.")).current_run

    assert (run.verdict, run.verdict_without_notes) == ("RECONCILED", "MISSING")
    assert (run.notes_clear, run.notes_add) == (["TX-1:MISSING"], [])
    assert run.answer_without_notes["findings"] == ["TX-1:MISSING"]


def test_a_printed_agreement_that_differs_is_used_and_goes_to_review():
    partner_on_file()

    cycle = reconcile(tx(on=9, day0=1), ack(on=10), terms=terms(serious=Window(10)))

    assert (cycle.verdict, cycle.gate) == ("RECONCILED", "BLOCK")
    assert cycle.current_run.review.get().kind == "agreement"
    assert "serious window" in cycle.current_run.differences[0]


def test_only_an_owner_adopts_a_printed_agreement_and_the_difference_then_goes(analyst):
    partner_on_file(procedure=BASE)
    cycle = reconcile(tx(), ack(), terms=terms(fatal=Window(2)))

    with pytest.raises(PermissionDenied):
        adopt_agreement(cycle.pack, by=Actor.for_user(analyst))
    version = adopt_agreement(cycle.pack, by=BY)

    assert version.as_terms() == terms(fatal=Window(2))
    assert worked(cycle).gate == "PASS"


def test_a_pack_with_no_agreement_has_none_to_adopt():
    with pytest.raises(ValidationError, match="prints no agreement"):
        adopt_agreement(upload(tx(), terms=None).pack, by=BY)


def test_a_frozen_cycle_takes_no_change():
    cycle = reconcile(tx(), ack())
    Cycle.objects.update(frozen=True)

    for change in (
        lambda: upload(tx()),
        lambda: add_note(cycle, "late news", by=BY),
        lambda: request_run(cycle, by=BY),
    ):
        with pytest.raises(FrozenError):
            change()
    assert (Pack.objects.count(), Run.objects.count()) == (1, 1)


@pytest.mark.parametrize("text", ["", " \n", "a\x00b", "x" * 10_001])
def test_a_note_that_is_not_text_is_refused(text):
    with pytest.raises(ValidationError):
        add_note(reconcile(tx()), text, by=BY)


def test_listeners_hear_of_a_finished_run():
    heard = []

    def listen(run, **_):
        heard.append(run.verdict)

    run_finished.connect(listen)
    try:
        reconcile(tx())
    finally:
        run_finished.disconnect(listen)

    assert heard == ["MISSING"]


def test_rows_say_what_became_of_them():
    rows = (
        tx(1),
        ack(1),
        tx(2, "B-2"),
        tx(3, "C-3", on=30),
        ack(9, "Z-99"),
        rx(),
        lg(),
        tx(4, "D-4", on=40),
    )
    run = reconcile(*rows, as_at=31).current_run

    assert {row.row_id: (row.state, row.counterpart) for row in run.rows.all()} == {
        "TX-1": ("paired", "ACK-1"),
        "TX-2": ("missing", ""),
        "TX-3": ("pending", ""),
        "TX-4": ("after_as_at", ""),
        "ACK-1": ("paired", "TX-1"),
        "ACK-9": ("unpaired", ""),
        "RX-1": ("paired", "LG-1"),
        "LG-1": ("paired", "RX-1"),
    }
    assert {row.as_engine() for row in run.rows.all()} == set(rows)
    assert list(counterparts(run.rows.filter(block="outbound"))) == ["ACK-1"]
    assert run.counts["blocks"]["outbound"] == 4


@pytest.mark.parametrize("spelling", ["MAH-26-1010", "mah 26 001010", "MAH261010"])
def test_a_case_is_found_in_any_spelling_and_its_neighbours_are_not(spelling):
    reconcile(tx(1, "MAH-26-1010"), tx(2, "MAH-26-1001"), ack(1, "MAH261010", accepted=False))

    assert [row.row_id for row in find_case(spelling)] == ["TX-1", "ACK-1"]
    assert [str(finding) for finding in findings_of_case(spelling)] == ["TX-1:MISSING"]


def test_changes_since_the_last_run_ignore_renumbering():
    reconcile(tx(1, "A-1"), tx(2, "B-2"))
    run = reconcile(tx(7, "A-1"), tx(8, "B-2"), ack(1, "B-2"), tx(9, "C-3")).current_run

    changes = since_last_run(run)

    assert list(map(str, changes.new)) == ["TX-9:MISSING"]
    assert [(str(each), each.finding.outcome) for each in changes.gone] == [
        ("TX-2:MISSING", "arrived")
    ]


def test_query_counts_do_not_grow_with_rows():
    def queries(partner, size):
        sent = [tx(n, f"MAH-26-{n}") for n in range(1, size)]
        notes = [note(f"Chased {row_id}.") for row_id in ids(sent)]
        late_acks = [ack(n, f"MAH-26-{n}", on=40) for n in range(1, size, 2)]
        strays = [lg(n, f"PTR-{n}", on=40) for n in range(1, size)]
        with CaptureQueriesContext(connection) as captured:
            reconcile(*sent, *notes, partner=partner)
            reconcile(*late_acks, *strays, partner=partner, month=JULY)
        return queries_besides_batches(captured)

    assert queries("PTR-1", 6) == queries("PTR-2", 300)
