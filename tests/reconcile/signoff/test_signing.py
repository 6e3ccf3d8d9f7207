import time
from datetime import timedelta

import pytest
from allauth.mfa.totp.internal import auth as totp
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone

from agreements.contract.terms import Window
from agreements.services.versions import record_terms
from cxr_site.audit.models import Event
from cxr_site.errors import ConflictError
from cxr_site.jobs import queue as jobs
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.api_keys import create_api_key
from cxr_site.tenancy.members import change_role
from cxr_site.tenancy.models import Membership
from reconcile.models import Finding
from reconcile.services.findings.changes import change_findings
from reconcile.services.review.notes import add_note
from reconcile.services.runs.queueing import request_run
from reconcile.signoff import records, services
from reconcile.signoff.models import Record, Signature, Submission
from tests.builders import ack, note, terms, tx
from tests.conftest import PASSWORD
from tests.reconcile.services.kit import BY, JULY, reconcile, settle, upload, worked
from tests.reconcile.signoff.kit import as_, clean_cycle, sign, sign_off


def status_of(submission):
    return Submission.objects.get(pk=submission.pk).status


def test_a_verdict_signs_nothing(cycle):
    assert (cycle.gate, cycle.frozen, Signature.objects.count()) == ("PASS", False, 0)


def test_a_signature_has_name_time_and_meaning_and_is_bound_to_the_run(cycle, analyst, approver):
    approver.name = "The Approver"
    approver.save()
    before = timezone.now()
    signature = sign_off(cycle, analyst, approver)
    assert signature.person == "The Approver (approver@example.com)"
    assert before < signature.at < timezone.now()
    assert signature.meaning.startswith("Approval")
    assert signature.submission.run == cycle.current_run
    assert cycle.frozen


def test_a_cycle_with_a_review_entry_cannot_be_submitted(analyst):
    cycle = reconcile(tx(), note("TX-1 was sent in error and is withdrawn."))
    with pytest.raises(ValidationError, match="1 review entry"):
        services.submit(cycle, by=as_(analyst))
    settle(cycle)
    assert services.submit(worked(cycle), by=as_(analyst)).status == "waiting"


@pytest.mark.parametrize("work", ["owner", "closed"])
def test_each_finding_needs_an_owner_or_a_resolution(analyst, work):
    cycle = reconcile(tx())
    with pytest.raises(ValidationError, match="1 finding an owner or a resolution"):
        services.submit(cycle, by=as_(analyst))
    changes = {"owner": analyst} if work == "owner" else {"status": "closed"}
    change_findings(Finding.objects.all(), by=BY, reason="Chased", **changes)
    assert services.submit(cycle, by=as_(analyst)).run.verdict == "MISSING"


def test_a_finding_that_lost_its_owner_stops_the_signature(analyst, approver):
    cycle = reconcile(tx())
    change_findings(Finding.objects.all(), by=BY, owner=analyst)
    submission = services.submit(cycle, by=as_(analyst))
    change_findings(Finding.objects.all(), by=BY, owner=None)
    with pytest.raises(ValidationError, match="an owner or a resolution"):
        sign(submission, approver)


def test_dropping_a_missing_row_from_the_pack_does_not_make_it_signable(analyst):
    reconcile(tx(), ack(), tx(2, "MAH-26-90000"))
    change_findings(Finding.objects.all(), by=BY, owner=analyst)
    with pytest.raises(ValidationError, match="1 finding that vanished"):
        services.submit(clean_cycle(), by=as_(analyst))


def test_a_cycle_that_is_running_cannot_be_submitted(analyst):
    with pytest.raises(ValidationError, match="needs a finished run"):
        services.submit(upload(tx(), ack()).pack.cycle, by=as_(analyst))


def test_a_cycle_waits_for_an_earlier_one_that_is_running(cycle, analyst):
    july = reconcile(tx(2, "MAH-26-90000", on=33), ack(2, "MAH-26-90000", on=34), month=JULY)
    upload(tx())
    with pytest.raises(ValidationError, match="An earlier cycle is running"):
        services.submit(july, by=as_(analyst))


def test_a_run_from_before_the_agreement_changed_cannot_be_signed(cycle, submission, approver):
    record_terms(cycle.partner, terms(serious=Window(1)), by=BY)
    with pytest.raises(ValidationError, match="Run the cycle again"):
        sign(submission, approver)


def test_only_the_run_that_was_seen_is_submitted(cycle, analyst):
    seen = cycle.current_run_id
    worked(request_run(cycle, by=BY))
    with pytest.raises(ConflictError, match="has run again"):
        services.submit(cycle, by=as_(analyst), run_id=seen)


def test_a_run_waits_for_one_signature_at_a_time(cycle, submission, owner):
    with pytest.raises(ConflictError, match="already submitted"):
        services.submit(cycle, by=as_(owner))


def test_a_submission_lapses_as_soon_as_the_cycle_changes(cycle, submission, approver):
    add_note(cycle, "Called the partner.", by=BY)
    assert status_of(submission) == "lapsed"
    jobs.work_pending()
    with pytest.raises(ConflictError, match="changed since it was submitted"):
        sign(submission, approver)


def test_a_change_while_the_record_is_being_made_stops_the_signature(
    cycle, submission, approver, monkeypatch
):
    def change_the_cycle(run):
        add_note(cycle, "Just in time.", by=BY)
        return []

    monkeypatch.setattr(records, "_receipt_sources", [change_the_cycle])
    with pytest.raises(ConflictError):
        sign(submission, approver)
    assert not Signature.objects.exists()
    assert not worked(cycle).frozen


def test_a_submission_is_signed_once(signature, owner):
    with pytest.raises(ConflictError, match="already been signed"):
        sign(signature.submission, owner)


def test_an_analyst_cannot_sign(cycle, analyst, approver):
    with pytest.raises(PermissionDenied):
        sign(services.submit(cycle, by=as_(approver)), analyst)


def test_a_role_that_has_been_taken_away_does_not_sign(submission, approver):
    actor = as_(approver)
    change_role(Membership.objects.get(user=approver), "viewer", by=BY)
    with pytest.raises(PermissionDenied):
        services.sign(submission, by=actor, password=PASSWORD)


def test_nobody_signs_their_own_submission_not_even_an_owner(cycle, owner):
    with pytest.raises(PermissionDenied, match="someone else must sign"):
        sign_off(cycle, owner, owner)


def test_nor_once_a_colleague_has_submitted_the_same_run_for_them(cycle, approver, analyst):
    own = services.submit(cycle, by=as_(approver))
    services.withdraw(own, by=as_(approver), reason="Let somebody else")
    with pytest.raises(PermissionDenied, match="someone else must sign"):
        sign_off(cycle, analyst, approver)


def test_the_database_refuses_a_signer_who_is_the_submitter(submission, analyst):
    with pytest.raises(IntegrityError), transaction.atomic():
        Signature.objects.create(submission=submission, user=analyst, submitter=analyst)


@pytest.mark.parametrize("kind", ["api_key", "system"])
def test_only_a_person_takes_any_step(cycle, analyst, approver, owner, kind):
    key, _ = create_api_key("The owner's", "owner", by=as_(owner))
    by = Actor.for_key(key) if kind == "api_key" else BY
    with pytest.raises(PermissionDenied, match="Only a person"):
        services.submit(cycle, by=by)
    submission = services.submit(cycle, by=as_(analyst))
    with pytest.raises(PermissionDenied, match="Only a person"):
        services.sign(submission, by=by, password=PASSWORD)
    with pytest.raises(PermissionDenied, match="Only a person"):
        services.withdraw(submission, by=by, reason="No")
    with pytest.raises(PermissionDenied, match="Only a person"):
        services.reopen(sign(submission, approver), by=by, reason="No")


def test_a_submission_that_was_sent_back_cannot_be_signed(submission, approver):
    services.withdraw(submission, by=as_(approver), reason="The June file is incomplete")
    with pytest.raises(ConflictError, match="withdrawn"):
        sign(submission, approver)


def test_an_analyst_withdraws_only_their_own_submission(cycle, analyst, approver):
    submission = services.submit(cycle, by=as_(approver))
    with pytest.raises(PermissionDenied):
        services.withdraw(submission, by=as_(analyst), reason="Mine now")


def test_a_wrong_password_signs_nothing_and_is_audited(submission, approver):
    with pytest.raises(ValidationError, match="password is wrong"):
        sign(submission, approver, password="a guess")
    assert status_of(submission) == "waiting"
    assert Event.objects.first().action == "user.signing_failed"


def test_five_failures_lock_signing_for_a_quarter_of_an_hour(submission, approver, monkeypatch):
    for _ in range(5):
        with pytest.raises(ValidationError, match="password is wrong"):
            sign(submission, approver, password="a guess")
    with pytest.raises(ValidationError, match="Too many attempts"):
        sign(submission, approver)
    later = timezone.now() + timedelta(minutes=16)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert sign(submission, approver).authentication == "password"


def test_a_second_factor_is_needed_and_each_code_works_once(submission, analyst, approver):
    secret = totp.generate_totp_secret()
    totp.TOTP.activate(approver, secret)
    code = totp.format_hotp_value(totp.hotp_value(secret, int(time.time()) // 30))
    for wrong in {"code": ""}, {"code": "１２３４５６"}, {"code": code, "password": "a guess"}:
        with pytest.raises(ValidationError, match="password or the code is wrong"):
            sign(submission, approver, **wrong)
    assert sign(submission, approver, code=code).authentication == "password and second factor"
    other = services.submit(clean_cycle(partner="PTR-8"), by=as_(analyst))
    with pytest.raises(ValidationError, match="A code works once"):
        sign(other, approver, code=code)


def test_an_account_with_no_password_is_told_to_set_one(submission, approver):
    approver.set_unusable_password()
    approver.save()
    with pytest.raises(ValidationError, match="needs a password"):
        sign(submission, approver, password="")


def test_reopening_needs_an_approver_and_a_reason(signature, analyst, approver):
    with pytest.raises(PermissionDenied):
        services.reopen(signature, by=as_(analyst), reason="A late report")
    with pytest.raises(ValidationError, match="Give the reason"):
        services.reopen(signature, by=as_(approver), reason="  ")


def test_reopening_keeps_the_signature_and_its_record(cycle, signature, analyst, approver):
    first = signature.record.content.read()
    services.reopen(signature, by=as_(approver), reason="A late report")
    assert not worked(cycle).frozen
    second = sign_off(cycle, analyst, approver)
    assert second.submission.run != signature.submission.run
    assert [each.status for each in Submission.objects.all()] == ["signed", "reopened"]
    assert Record.objects.get(signature=signature).content.read() == first


def test_an_earlier_signature_cannot_reopen_a_later_one(cycle, signature, analyst, approver):
    services.reopen(signature, by=as_(approver), reason="A late report")
    sign_off(worked(cycle), analyst, approver)
    with pytest.raises(ConflictError, match="already reopened"):
        services.reopen(signature, by=as_(approver), reason="From a stale page")
    assert worked(cycle).frozen


def test_the_database_lets_nobody_change_a_sign_off(signature):
    for model in Submission, Signature, Record:
        with pytest.raises(IntegrityError), transaction.atomic():
            model.objects.update(name="Somebody else")
