from io import BytesIO

import pytest
from django.core.exceptions import ValidationError

from cxr_site.audit.models import Event
from cxr_site.signoff.verification import verify
from reconcile.models import Cycle, Finding
from reconcile.services.findings.changes import change_findings
from reconcile.services.review.notes import add_note
from reconcile.signoff import readiness, services
from reconcile.signoff.models import Record, Submission
from tests.builders import CASE, ack, june, tx
from tests.conftest import PASSWORD
from tests.reconcile.services import kit
from tests.reconcile.signoff.kit import as_, clean_cycle, members_of, sign_off
from tests.reconcile.views.kit import submit, words

JUNE = "/months/2026-06/"


@pytest.fixture
def clean(tenant):
    return [clean_cycle(partner=code) for code in ("PTR-1", "PTR-2")]


@pytest.fixture
def month(clean):
    """Besides: one partner late and excused, one awaited, one with no cycle, and another month."""
    late = tx(on=10, day0=1), ack(on=11), tx(2, "B-2"), ack(2, "B-2")
    kit.reconcile(*late, partner="PTR-3")
    excuse = {"status": "closed", "excused": True, "reason": "Their gateway was down"}
    change_findings(Finding.objects.get(), by=kit.BY, **excuse)
    kit.cycle_of(kit.partner_on_file("PTR-4"))
    kit.partner_on_file("PTR-5", first_cycle_start=june(1))
    kit.reconcile(tx(on=33), partner="PTR-6", month=kit.JULY)


def test_page_report_and_api_say_the_same_of_a_month(month, client_for, api_for, viewer, words_in):
    desk = client_for(viewer)
    page, pdf = words(desk.get(JUNE)), words_in(desk.get(f"{JUNE}report.pdf").getvalue())
    said = api_for("viewer").get("/api/v1/months/2026-06/").json()

    assert said["cautions"] == [
        "The figures leave out 1 cycle with no current answer.",
        "No cycle covers this month for PTR-5.",
    ]
    assert said["rates"]["outbound"] == {
        "on_time": 3,
        "total": 4,
        "excused": 1,
        "rate": 0.75,
        "adjusted_rate": 1,
    }
    assert [each["findings"] for each in said["cycles"]] == [{}, {}, {"LATE": 1}, {}]
    for text in page, pdf:
        assert all(caution in text for caution in said["cautions"])
        assert "ithout the 1 excused, 3 of 3 (100%)" in text
        assert ("75%" in text, "1 late" in text, "PTR-6" in text) == (True, True, False)
    assert f"{CASE} Excused Their gateway was down" in pdf


def test_one_download_holds_every_report_and_signed_record(clean, client_for, analyst, approver):
    sign_off(clean[0], analyst, approver)
    files = members_of(client_for(analyst).get(f"{JUNE}reports.zip").getvalue())
    folders = sorted(name.rpartition("/")[0] for name in files)
    assert folders == ["", *["For the partners"] * 2, *["Reports"] * 2, "Signed records"]
    assert verify(BytesIO(files[f"Signed records/{Record.objects.get().name}"]))
    assert Event.objects.filter(action="record.downloaded").count() == 1


@pytest.mark.parametrize(("name", "status"), [("2026-13", 404), ("june", 404), ("0001-01", 200)])
def test_a_month_that_is_none_or_has_nothing(tenant, client_for, viewer, name, status):
    for part in "", "report.pdf":
        assert client_for(viewer).get(f"/months/{name}/{part}").status_code == status


def test_the_link_leads_to_the_last_month_that_is_over(clean, client_for, viewer):
    assert client_for(viewer).get("/months/").url == JUNE


def test_several_cycles_are_submitted_and_signed_in_a_sitting_each(
    clean, client_for, analyst, approver
):
    kit.reconcile(tx(), partner="PTR-3")
    desk, signer = client_for(analyst), client_for(approver)
    page = desk.get(f"{JUNE}submit/")
    assert "PTR-3 June 2026 Give 1 finding an owner" in words(page).partition("Not ready")[2]
    done = submit(desk, page, "Submit the", selected=[cycle.current_run_id for cycle in clean])
    assert "Submitted 2 cycles" in words(done)

    ticked = {"selected": list(Submission.objects.values_list("pk", flat=True))}
    wrong = submit(signer, signer.get(f"{JUNE}sign/"), "Sign the", password="wrong", **ticked)
    assert ("The password is wrong." in words(wrong), Record.objects.count()) == (True, 0)
    done = submit(signer, wrong, "Sign the", password=PASSWORD, **ticked)

    assert "2 of 3 Signed" in words(done)
    signed = [verify(BytesIO(record.content.read())) for record in Record.objects.all()]
    assert {each.manifest["sign_off"]["partner"] for each in signed} == {"PTR-1", "PTR-2"}


def test_a_sitting_submits_nothing_if_a_ticked_cycle_has_run_again(clean, client_for, analyst):
    desk, seen = client_for(analyst), [cycle.current_run_id for cycle in clean]
    page = desk.get(f"{JUNE}submit/")
    add_note(clean[1], "Called them.", by=kit.BY)
    kit.worked(clean[1])
    assert "has changed since you saw it" in words(submit(desk, page, "Submit the", selected=seen))
    assert not Submission.objects.exists()


def test_one_s_own_submission_is_not_offered_for_signing(clean, client_for, analyst, approver):
    own, _ = (
        services.submit(c, by=as_(by)) for c, by in zip(clean, (approver, analyst), strict=True)
    )
    signer = client_for(approver)
    page = signer.get(f"{JUNE}sign/")
    assert "PTR-1 June 2026 You submitted it" in words(page)
    submit(signer, page, "Sign the", password=PASSWORD, selected=[own.pk])
    assert not Record.objects.exists()


def test_a_sitting_signs_none_if_one_is_out_of_date_and_names_it(
    clean, analyst, approver, monkeypatch
):
    waiting = [services.submit(cycle, by=as_(analyst)) for cycle in clean]
    monkeypatch.setattr(readiness, "is_out_of_date", lambda run: run.cycle == clean[1])
    with pytest.raises(ValidationError, match=r"PTR-2.*Run the cycle again"):
        list(services.cycles.sign_each(waiting, as_(approver), PASSWORD, "", ""))
    assert not Cycle.objects.filter(frozen=True).exists()
