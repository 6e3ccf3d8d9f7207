import hashlib
import json
import random
import subprocess
import sys
import warnings
from argparse import ArgumentParser
from io import BytesIO, StringIO
from pathlib import Path
from zipfile import ZipFile

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.core.management import call_command

from agreements.contract.procedures import Block
from cxr_site.public_keys import fingerprint
from cxr_site.sealed_zip import MANIFEST, PUBLIC_KEY, SIGNATURE, sealing
from reconcile.cli import verify as command
from reconcile.models import Finding
from reconcile.services.findings.changes import change_findings
from reconcile.services.runs.queueing import request_run
from reconcile.signed_record import replay
from reconcile.signed_record.members import REQUIRED
from reconcile.signoff import records
from tests.builders import ack, note, tx
from tests.reconcile.services.kit import (
    BY,
    add,
    cycle_of,
    declare_the_rest_empty,
    listing,
    partner_on_file,
    reconcile,
    settle,
    worked,
)
from tests.reconcile.signoff.kit import clean_cycle, member, members_of, sign, sign_off, zipped

MANAGE = Path(__file__).parents[3] / "manage.py"


@pytest.fixture
def record(analyst, approver):
    """Of a cycle with a note that a person decided, and a finding."""
    cycle = reconcile(tx(), tx(2, "MAH-26-90000"), note("TX-1 was sent in error and is withdrawn."))
    settle(cycle)
    worked(cycle)
    change_findings(Finding.objects.all(), by=BY, owner=analyst)
    return sign_off(cycle, analyst, approver).record.content.read()


@pytest.fixture
def verify(tmp_path, capsys):
    """`cxr verify` on some bytes: its status, and all that it printed."""

    def run(data, *arguments):
        (path := tmp_path / "record.zip").write_bytes(data)
        command.add_arguments(parser := ArgumentParser())
        status = command.run(parser.parse_args([str(path), *map(str, arguments)]))
        return status, "".join(capsys.readouterr())

    return run


def resealed(record, changes=(), facts=None):
    """As someone with a key of their own could forge it: every digest fits."""
    members, file = members_of(record) | dict(changes), BytesIO()
    manifest = json.loads(members[MANIFEST])
    with sealing(file) as sealer:
        for name, content in members.items():
            if name not in (MANIFEST, SIGNATURE, PUBLIC_KEY) and content is not None:
                sealer.add(name, content)
        sealer.seal(manifest | (facts or {}), Ed25519PrivateKey.generate())
    return file.getvalue()


def test_it_verifies_with_no_database_no_django_and_no_files_written(record, tmp_path):
    (tmp_path / "record.zip").write_bytes(record)
    done = subprocess.run(
        [sys.executable, "-X", "importtime", MANAGE, "verify", "record.zip"],
        cwd=tmp_path,
        env={"HOME": str(tmp_path), "CXR_DATA_DIR": str(tmp_path / "data")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0
    assert "PTR-7, 2026-06-01 to 2026-06-30" in done.stdout
    assert "<approver@example.com>" in done.stdout
    assert "unconfirmed" in done.stdout
    assert "django" not in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["record.zip"]


def test_it_holds_the_decision_the_report_and_the_cycle_s_events(record):
    members = members_of(record)
    assert json.loads(members["decisions.json"])[0]["reason"] == "checked"
    assert json.loads(members["findings.json"])[0]["owner"] == "analyst@example.com"
    assert members["report.pdf"].startswith(b"%PDF")
    actions = [json.loads(line)["action"] for line in members["audit.jsonl"].splitlines()]
    assert {"pack.uploaded", "decision.made", "finding.changed"} < set(actions)
    assert actions[-2:] == ["cycle.submitted", "cycle.signed"]


def test_it_holds_the_digests_of_files_and_none_of_their_patient_data(analyst, approver, verify):
    cycle, patients = cycle_of(partner_on_file()), {"Patient Initials": ["Q.X.Z."]}
    add(cycle, Block.OUTBOUND, tx(), more=patients)
    add(cycle, Block.ACKS, ack())
    declare_the_rest_empty(cycle)
    worked(request_run(cycle, by=BY))
    signature = sign_off(cycle, analyst, approver)
    sent = hashlib.sha256(listing(Block.OUTBOUND, [tx()], more=patients)).hexdigest()
    data = signature.record.content.read()
    assert member(signature, "files.json")[0]["sha256"] == sent
    assert not any(b"Q.X.Z." in content for content in members_of(data).values())
    assert verify(data)[0] == 0


def test_it_holds_the_receipts_that_an_app_gives(cycle, analyst, approver, monkeypatch):
    monkeypatch.setattr(records, "_receipt_sources", [])
    records.add_receipts(lambda run: [{"run": run.pk, "outcome": "answered"}])
    receipts = member(sign_off(cycle, analyst, approver), "receipts.json")
    assert receipts == [{"run": cycle.current_run_id, "outcome": "answered"}]


@pytest.mark.slow
def test_the_longest_comment_in_any_script_goes_into_it(submission, approver, verify):
    comment = ("<b>確認済み & été\n" * 1000)[:10_000].strip()
    signature = sign(submission, approver, comment=comment)
    assert member(signature, MANIFEST)["sign_off"]["signed"]["comment"] == comment
    assert verify(signature.record.content.read())[0] == 0


def test_a_cycle_with_no_agreement_has_a_record_too(analyst, approver, verify):
    signature = sign_off(clean_cycle(terms=None), analyst, approver)
    status, output = verify(signature.record.content.read())
    assert (status, "UNSCOPED, gate BLOCK" in output) == (0, True)


def test_changing_removing_repeating_or_renaming_any_member_fails(record, verify):
    members = members_of(record)
    assert set(REQUIRED) < set(members)
    assert verify(zipped(members))[0] == 0
    for name, content in members.items():
        others = {each: members[each] for each in members if each != name}
        with warnings.catch_warnings(action="ignore"):
            repeated = zipped([*members.items(), (name, content)])
        for broken in (
            zipped(members | {name: content + b"\n"}),
            zipped(members | {name: bytes([content[0] ^ 1]) + content[1:]}),
            zipped(others),
            zipped(others | {name.upper(): content}),
            repeated,
        ):
            status, output = verify(broken)
            assert (name, status, name in output) == (name, 1, True)


def test_adding_a_member_fails(record, verify):
    for name in ["extra.txt", "folder/", "../pack.txt", "\x1b[2Jverified"]:
        status, output = verify(zipped(members_of(record) | {name: b""}))
        assert (status, "has been added" in output, "\x1b" in output) == (1, True, False)


def test_data_outside_the_listed_members_fails(record, verify):
    file = BytesIO()
    with ZipFile(file, "w") as archive:
        for name, content in [*members_of(record).items(), ("hidden.txt", b"only in the stream")]:
            archive.writestr(name, content)
        archive.filelist.pop()
    for broken in file.getvalue(), zipped({"a": b"b"}) + record, record + b"more":
        assert verify(broken)[0] == 1


def test_a_damaged_file_gives_a_status_and_no_traceback(record, verify):
    chance, directory = random.Random(1), ZipFile(BytesIO(record)).start_dir
    for data in b"", b"PK\x03\x04", record[:-1], record[: len(record) // 2]:
        assert verify(data)[0] == 2
    for _ in range(150):
        data = bytearray(record)
        for _ in range(3):
            data[chance.randrange(chance.choice([0, directory]), len(data))] = chance.randrange(256)
        # Some bytes, such as a member's date, belong to no member's content.
        assert verify(data)[0] in (1, 2) or members_of(data) == members_of(record)


def test_a_member_that_disagrees_with_the_run_fails_under_any_key(record, verify):
    for name, old, new, cause in [
        ("answer.json", b'"verdict":"MISSING"', b'"verdict":"RECONCILED"', "gives: verdict"),
        ("answer.json", b'"days":{"TX-2:MISSING":30}', b'"days":{}', "gives: days"),
        ("run-input.json", b'"as_at":"2026-07-04"', b'"as_at":"2026-07-09"', "gives: days"),
        ("pack.txt", b"MAH-26-90000", b"MAH-26-90001", "is not the pack"),
        ("uploaded-pack.txt", b"MAH-26-90000", b"MAH-26-90001", "is not the pack"),
        ("terms.txt", b"within 5", b"within 50", "is not the agreement"),
        ("rulebook.json", b"calendar", b"working", "is not the rulebook"),
        ("effects.json", b"TX-1", b"TX-2", "effects.json is not"),
        ("decisions.json", b'"void"', b'"restore"', "does not hold the decisions"),
        ("findings.json", b"TX-2:MISSING", b"TX-2:LATE", "does not list the findings"),
        ("audit.jsonl", b"checked", b"guessed", "has changed since it was recorded"),
    ]:
        forged = resealed(record, {name: members_of(record)[name].replace(old, new)})
        status, output = verify(forged)
        assert (name, status, cause in output) == (name, 1, True)


def test_a_record_whose_trail_was_cut_short_fails(record, verify):
    lines = members_of(record)["audit.jsonl"].splitlines(keepends=True)
    status, output = verify(resealed(record, {"audit.jsonl": b"".join(lines[:-1])}))
    assert (status, "does not end at the signed head" in output) == (1, True)


def test_well_sealed_nonsense_fails_without_a_traceback(record, verify):
    for name in set(REQUIRED) - {"report.pdf", "receipts.json"}:
        for nonsense in None, b"", b"null", b"[[1]]", b"{}", b"\xff", b"[" * 5000:
            assert (name, verify(resealed(record, {name: nonsense}))[0]) == (name, 1)
    for field in "sign_off", "tenant", "audit_heads":
        assert verify(resealed(record, facts={field: [1]}))[0] == 1


def test_a_later_format_is_not_passed_off_as_checked(record, verify):
    status, output = verify(resealed(record, facts={"format": 99}))
    assert (status, "later release" in output) == (2, True)


def test_it_still_verifies_when_a_release_adds_fields_and_rewords(record, verify, monkeypatch):
    today = replay.answer_to_json

    def later(answer):
        data = today(answer)
        rates = [rate | {"late": 0} for rate in data["on_time"]]
        return data | {"on_time": rates, "why": "In other words.", "new": [1]}

    monkeypatch.setattr(replay, "answer_to_json", later)
    status, output = verify(record)
    assert (status, "explains them otherwise: why" in output) == (0, True)


def test_a_pinned_key_tells_a_forgery_from_the_record(record, verify, tmp_path):
    call_command("signing_key", stdout=(printed := StringIO()))
    (keys := tmp_path / "keys.pem").write_text(printed.getvalue())
    for pin in keys, printed.getvalue().split()[0]:
        assert verify(resealed(record), "--key", pin)[0] == 1
        status, output = verify(record, "--key", pin)
        assert (status, "unconfirmed" in output) == (0, False)
    assert verify(resealed(record))[0] == 0


def test_a_key_that_cannot_be_read_is_not_ignored(record, verify, tmp_path):
    (empty := tmp_path / "empty.pem").touch()
    for pin in empty, tmp_path / "absent.pem", "":
        with pytest.raises(SystemExit, match="2"):
            verify(record, "--key", pin)


def test_records_from_before_and_after_a_rotation_verify(
    analyst, approver, verify, settings, tmp_path
):
    settings.CXR_KEYS_DIR = tmp_path / "keys"
    before = sign_off(clean_cycle(), analyst, approver).record
    call_command("signing_key", "--rotate", stdout=(printed := StringIO()), stderr=StringIO())
    after = sign_off(clean_cycle(partner="PTR-8"), analyst, approver).record
    (keys := tmp_path / "keys.pem").write_text(printed.getvalue())
    assert [verify(each.content.read(), "--key", keys)[0] for each in (before, after)] == [0, 0]
    assert verify(before.content.read(), "--key", after.key_fingerprint)[0] == 1


def test_a_key_from_the_environment_signs(cycle, analyst, approver, settings):
    key = Ed25519PrivateKey.generate()
    settings.CXR_SIGNING_KEYS = [key.private_bytes_raw().hex()]
    record = sign_off(cycle, analyst, approver).record
    assert record.key_fingerprint == fingerprint(key.public_key())
