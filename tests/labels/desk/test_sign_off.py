import json
from io import BytesIO
from unittest.mock import patch
from zipfile import ZipFile

import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from cxr_site import signing
from cxr_site.errors import ConflictError, FrozenError
from cxr_site.sealed_zip import MANIFEST, PUBLIC_KEY, SIGNATURE, BrokenSealError, sealing
from cxr_site.signoff.verification import verify
from labels.demo.story import DRIFT, text
from labels.engine.results import Result
from labels.models import Medicine, Ruling
from labels.services import review, signoff
from tests.labels.desk.kit import PASSWORD, add, decide, drifted, sign, work


@pytest.fixture
def flag(by):
    return drifted(by).flags.errors().get()


@pytest.fixture
def signature(flag, by, signer):
    medicine = decide(flag, Ruling.ERROR, by)
    review.follow_up(flag, by=by, owner=by.user)
    return sign(medicine, by, signer)


def resealed(signature, change):
    """The record as a forger with a key would make it."""
    archive, file = ZipFile(BytesIO(signature.record.content.read())), BytesIO()
    members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members[MANIFEST])
    change(members)
    with sealing(file) as sealer:
        for name in members.keys() - {MANIFEST, SIGNATURE, PUBLIC_KEY}:
            sealer.add(name, members[name])
        sealer.seal(manifest, signing.signing_key())
    return file


def test_each_flag_must_be_decided_and_each_error_owned(flag, by):
    with pytest.raises(ValidationError, match="1 flag must be decided"):
        signoff.submit(flag.medicine, by=by)
    with pytest.raises(ValidationError, match="1 error must be given an owner"):
        signoff.submit(decide(flag, Ruling.ERROR, by), by=by)


def test_the_submitter_does_not_sign(flag, by, signer):
    submission = signoff.submit(decide(flag, Ruling.DELIBERATE, by), by=signer)
    with pytest.raises(PermissionDenied, match="someone else"):
        signoff.checks.sign(submission, by=signer, password=PASSWORD)


@pytest.mark.parametrize("change", ["a decision", "an upload"])
def test_a_submission_lapses_with_any_change(flag, by, signer, change):
    submission = signoff.submit(decide(flag, Ruling.DELIBERATE, by), by=by)
    if change == "a decision":
        decide(flag, Ruling.NOT_A_DIFFERENCE, by)
    else:
        add(by, us_pi=text("us-pi"), run=False)
    with pytest.raises(ConflictError, match="submitted again"):
        signoff.checks.sign(submission, by=signer, password=PASSWORD)


def test_the_record_verifies_and_holds_the_originals(signature):
    file = BytesIO(signature.record.content.read())
    verified = verify(file)
    assert (dict(verified.facts)["verdict"], verified.reworded) == ("DRIFTED", ())
    assert ZipFile(file).read("originals/us-pi.txt") == text("us-pi", DRIFT)


@pytest.mark.parametrize(
    ("member", "old", "new", "problem"),
    [
        ("flags.json", b'"ruling": "error"', b'"ruling": "deliberate"', "give CONSISTENT"),
        ("flags.json", b'"key": "', b'"key": "x', "lacks"),
        ("check.json", b"120 mg", b"100 mg", "not the check that was signed"),
    ],
)
def test_a_record_that_was_altered_and_sealed_again_fails(signature, member, old, new, problem):
    file = resealed(signature, lambda all: all.update({member: all[member].replace(old, new)}))
    with pytest.raises(BrokenSealError, match=problem):
        verify(file)


def test_a_record_that_does_not_replay_fails_unless_the_rules_have_changed(signature):
    record = signature.record.content.read()
    with patch("labels.pipeline.replay", return_value=Result("")):
        with pytest.raises(BrokenSealError, match="not what its input gives"):
            verify(BytesIO(record))
        with patch("labels.signed_record.engine_digest", return_value="later"):
            assert "another release" in verify(BytesIO(record)).reworded[0]


def test_a_signed_check_takes_no_decision_until_it_is_reopened(signature, flag, by, signer):
    with pytest.raises(FrozenError):
        decide(flag, Ruling.DELIBERATE, by)
    signoff.checks.reopen(signature, by=signer, reason="New advice")
    work()
    assert decide(flag, Ruling.DELIBERATE, by).verdict == "CONSISTENT"


def test_a_new_version_starts_a_check_that_is_not_signed(signature, by, client):
    page = signature.submission.medicine.get_absolute_url()
    assert "Reopen" not in client.get(page).text
    assert "Not signed" not in client.get(page).text
    add(by, us_pi=text("us-pi"), run=False)
    assert not Medicine.objects.get().frozen
    shown = client.get(page).text
    assert "Not signed" in shown
    assert "Its signed record" in shown
