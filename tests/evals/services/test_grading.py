import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from cxr_site.files.problems import BadInputError
from cxr_site.jobs import queue as jobs
from evals.arms.floors import FLOORS
from evals.models import AnswerKey, Grade
from evals.services import attempts, grading
from evals.services.keys import upload_keys
from evals.services.settings import choose_shadow
from reconcile.engine.effects import Void
from reconcile.models import Job, Run
from reconcile.services.review.decisions import decide
from tests.builders import ack, tx
from tests.evals.services.kit import OBSCURE, VOIDS, grades_of, key_of, noted, turn_on
from tests.reconcile.services.kit import BY, JULY, reconcile, upload

pytestmark = pytest.mark.usefixtures("tenant")


def overruled():
    """The reader saw no effect in the note, and a person voided the acknowledgement."""
    cycle = noted(OBSCURE)
    key = cycle.current_run.notes.get().key
    decide(cycle, key, by=BY, reason="checked", effects=[Void(("ACK-1",))])
    return cycle


def test_every_free_arm_is_graded_unasked():
    grades = grades_of(reconcile(tx(), ack()))
    assert set(grades) == {"product", "vocabulary", *FLOORS}
    assert (grades["columns"].all_right, grades["constant"].all_right) == (True, False)


def test_with_review_open_and_no_key_nothing_is_marked():
    grades = grades_of(noted(OBSCURE))
    assert {(grade.against, grade.all_right) for grade in grades.values()} == {("", None)}


def test_the_product_is_graded_on_what_it_said_before_anyone_decided(client_for, viewer):
    cycle = overruled()
    grades = grades_of(cycle)
    assert (grades["product"].against, grades["product"].all_right) == ("review", False)
    assert (grades["product"].dangerous_pass, grades["columns"].dangerous_pass) == (False, True)
    assert grades["mention"].all_right
    page = client_for(viewer).get(reverse("cycle_grades", args=[cycle.pk]))
    assert "Graded against the answer after review" in page.text


def test_floors_get_the_rows_that_the_run_carried_over():
    reconcile(tx(on=30))
    assert grades_of(reconcile(ack(on=32), month=JULY))["columns"].all_right


def test_a_key_takes_the_place_of_the_review_and_runs_nothing(client_for, analyst):
    cycle = reconcile(tx(), ack())
    done = Job.objects.count()
    file = SimpleUploadedFile("keys.jsonl", key_of(cycle, verdict="LATE"))
    page = client_for(analyst).post(
        reverse("cycle_key", args=[cycle.pk]), {"file": file}, follow=True
    )
    assert "Graded against an uploaded key" in page.text
    grade = grades_of(cycle)["product"]
    assert (grade.against, grade.wrong_fields, grade.dangerous_pass) == ("key", ["verdict"], True)
    assert (cycle.verdict, Job.objects.count()) == ("RECONCILED", done)


def test_a_key_is_not_held_against_another_pack():
    cycle = reconcile(tx(), ack())
    upload_keys(key_of(cycle), "keys.jsonl", by=BY)
    assert grades_of(reconcile(tx(), ack(2)))["product"].against == "review"


def test_keys_of_packs_that_no_cycle_uses_are_named(api_for):
    cycle = reconcile(tx(), ack())
    data = b"\xef\xbb\xbf" + key_of(cycle) + b"\r\n" + key_of(cycle, pack="ELSEWHERE")
    api = api_for("analyst")
    for _ in range(2):
        sent = api.post(
            "/api/v1/answer-keys/", {"file": SimpleUploadedFile("k", data)}, "multipart"
        )
    assert (sent.json()["unmatched"], AnswerKey.objects.count()) == (["ELSEWHERE"], 1)
    (grade,) = api.get("/api/v1/grades/", {"cycle": cycle.pk, "arm": "columns"}).json()["results"]
    assert (grade["against"], grade["all_right"], grade["partner"]) == (
        "key",
        True,
        cycle.partner_id,
    )


@pytest.mark.parametrize(
    ("fault", "cause"),
    [({"void": 3}, "line 2: void must be a list"), ({"void": ["A\0"]}, "not text")],
)
def test_a_key_file_with_a_bad_line_stores_nothing(fault, cause):
    cycle = reconcile(tx(), ack())
    with pytest.raises(BadInputError, match=cause):
        upload_keys(key_of(cycle) + b"\n" + key_of(cycle, pack="B", **fault), "keys.jsonl", by=BY)
    assert not AnswerKey.objects.exists()


def test_a_key_that_fits_two_cycles_is_refused():
    reconcile(tx(), ack(), partner="PTR-1")
    with pytest.raises(BadInputError, match="2 cycles use a pack"):
        upload_keys(key_of(reconcile(tx(), ack(), partner="PTR-2")), "keys.jsonl", by=BY)


def test_no_grading_is_queued_while_a_run_waits_and_then_one_job_at_a_time():
    for number in range(3):
        upload(tx(), ack(), partner=f"PTR-{number}")
    waiting = Job.objects.filter(kind=grading.JOB_KIND, status="queued")
    seen = []
    while jobs.work_next():
        seen.append((Run.objects.filter(status="queued").count(), waiting.count()))
    assert seen == [(2, 0), (1, 0), (0, 1), (0, 1), (0, 1), (0, 0)]


def test_a_cycle_that_cannot_be_graded_does_not_hold_up_the_rest(monkeypatch):
    def fail(trial):
        monkeypatch.undo()
        raise jobs.JobFailedError("It broke.")

    monkeypatch.setattr(attempts.Trial, "free_arms", fail)
    for number in range(2):
        upload(tx(), ack(), partner=f"PTR-{number}")
    jobs.work_pending()
    assert [grade.status for grade in Grade.objects.filter(arm="product")] == ["failed", "done"]


def test_a_large_run_is_graded_only_when_asked(monkeypatch, client_for, analyst):
    monkeypatch.setattr(grading, "MOST_ROWS_UNASKED", 1)
    cycle = reconcile(tx(), ack())
    assert not grades_of(cycle)
    client_for(analyst).post(reverse("cycle_grades", args=[cycle.pk]))
    assert grades_of(cycle)["product"].all_right


def test_the_shadow_s_disagreement_is_shown_and_binds_nothing(server, client_for, viewer):
    server.play(VOIDS)
    turn_on(server)
    choose_shadow("hosted", by=BY)
    cycle = noted(OBSCURE)
    assert grades_of(cycle)["shadow"].verdict == "MISSING"
    assert (cycle.verdict, cycle.runs.count(), cycle.open_findings) == ("RECONCILED", 1, 0)
    client = client_for(viewer)
    assert "The shadow reader disagrees" in client.get(reverse("cycle", args=[cycle.pk])).text
    assert "Void ACK-1" in client.get(reverse("cycle_grades", args=[cycle.pk])).text
    listed = client.get(reverse("evals_cycles"), {"show": "shadow"})
    assert reverse("cycle_grades", args=[cycle.pk]) in listed.text


def test_a_shadow_that_agrees_shows_no_disagreement(client_for, viewer):
    choose_shadow("vocabulary", by=BY)
    cycle = noted()
    assert grades_of(cycle)["shadow"].disagreements == []
    listed = client_for(viewer).get(reverse("evals_cycles"), {"show": "shadow"})
    assert reverse("cycle_grades", args=[cycle.pk]) not in listed.text
