"""A medicine from version to version: its verdict, its flags and what people decided."""

from unittest.mock import patch

import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from cxr_site.errors import ConflictError
from cxr_site.files.problems import BadInputError
from cxr_site.jobs import periodic, queue
from cxr_site.storage.models import Original
from labels import pipeline
from labels.demo import spelling
from labels.demo.story import CORE_CHANGE, DRIFT, text
from labels.model.files import ModelError
from labels.models import LabelVersion, Medicine, Ruling
from labels.services import checks, deviations, intake, medicines, review
from tests.label_files import docx, paragraph, run
from tests.labels.desk.kit import LOG, add, decide, drifted, settle, work

ELSEWHERE = {"about 18 days": "roughly 18 days"}


def test_a_drifted_dose_is_an_error_that_closes_when_a_version_mends_it(by):
    medicine = drifted(by)
    flag = medicine.flags.errors().get()
    assert (medicine.verdict, flag.type, flag.due is None) == ("DRIFTED", "number", False)

    assert add(by, us_pi=text("us-pi")).verdict == "CONSISTENT"
    flag.refresh_from_db()
    assert (flag.status, flag.closed_because) == ("closed", "Mended by version 2 of us-pi.")


def test_there_is_no_verdict_from_an_upload_until_its_check_ends(by):
    assert add(by, ccds=text("ccds"), us_pi=text("us-pi")).verdict == "CONSISTENT"
    medicine = add(by, us_pi=text("us-pi", DRIFT), run=False)
    assert (medicine.status, medicine.verdict) == ("checking", None)

    with patch("labels.model.encoder.encode", side_effect=ModelError("No network.")):
        queue.work_pending()
    medicine = medicines.fresh(medicine.pk)
    assert (medicine.status, medicine.verdict, medicine.failure) == ("failed", None, "No network.")

    medicines.check_again(medicine, by=by)
    assert work().verdict == "DRIFTED"


def test_a_check_that_an_upload_overtook_is_not_stored(by):
    medicine = add(by, ccds=text("ccds"), us_pi=text("us-pi"), run=False)
    outcome = checks.work_out(medicine, spelling.encode)
    add(by, us_pi=text("us-pi", DRIFT), run=False)
    checks.store(outcome)
    assert medicines.fresh(medicine.pk).current_check is None
    assert work().verdict == "DRIFTED"


def test_a_check_made_under_other_rules_has_no_verdict_and_is_made_again(by):
    with patch("labels.services.checks.engine_digest", return_value="older"):
        medicine = drifted(by)
    assert (medicine.status, medicine.verdict) == ("out_of_date", None)
    periodic.tick(medicines.check_out_of_date)
    assert work().verdict == "DRIFTED"


def test_a_lone_document_is_never_consistent(by):
    medicine = add(by, ccds=text("ccds"))
    for flag in medicine.flags.to_review():
        medicine = decide(flag, Ruling.NOT_A_DIFFERENCE, by)
    assert medicine.verdict == "REVIEW"


def test_a_stored_check_replays_with_no_model(by):
    stored = drifted(by).current_check.read()
    assert pipeline.replay(stored.input) == stored.result
    assert stored.result.verdict == "DRIFTED"


def test_a_decision_holds_until_either_passage_changes(by):
    flag = drifted(by).flags.errors().get()
    assert decide(flag, Ruling.DELIBERATE, by).verdict == "CONSISTENT"
    assert add(by, us_pi=text("us-pi", DRIFT | ELSEWHERE)).verdict == "CONSISTENT"
    assert add(by, us_pi=text("us-pi", {"dose to 100": "dose to 130"})).verdict == "DRIFTED"


def test_a_decision_on_a_warning_does_not_hold_once_it_is_a_contraindication(by):
    def core(heading):
        return text("ccds", {f"{heading}\n": f"{heading}\nDo not use in heart failure.\n"})

    flag = add(by, ccds=core("Precautions"), us_pi=text("us-pi")).flags.to_review().get()
    assert decide(flag, Ruling.DELIBERATE, by).verdict == "CONSISTENT"
    assert add(by, ccds=core("Contraindications")).flags.to_review().exists()


def test_an_error_that_is_changed_but_not_mended_keeps_its_owner(by):
    flag = drifted(by).flags.errors().get()
    review.follow_up(flag, by=by, owner=by.user)
    medicine = add(by, us_pi=text("us-pi", {"dose to 100": "dose to 130"}))
    flag.refresh_from_db()
    assert "flagged anew" in flag.closed_because
    assert medicine.flags.errors().get().owner == by.user


def test_a_deliberate_decision_writes_the_log_and_takes_its_line_back_with_it(by):
    flag = drifted(by).flags.errors().get()
    line = decide(flag, Ruling.DELIBERATE, by, log=True).deviations.get()
    assert (line.reference, line.document, line.section) == ("CXR-1", "us-pi", "2")
    assert "120 mg" in line.description
    assert medicines.fresh(flag.medicine_id).verdict == "CONSISTENT"

    medicine = add(by, us_pi=text("us-pi", DRIFT | {"Reduce the dose": "Lower the dose"}))
    assert medicine.verdict == "DRIFTED"
    assert not medicine.deviations.filter(deviations.in_force(medicine)).exists()
    assert add(by, us_pi=text("us-pi", DRIFT)).verdict == "CONSISTENT"

    assert decide(flag, "", by).verdict == "DRIFTED"
    assert medicine.deviations.get().withdrawn_at


def test_a_decision_needs_a_reason_and_does_not_overwrite_one_unseen(by):
    flag = drifted(by).flags.errors().get()
    with pytest.raises(ValidationError, match="reason"):
        review.decide({flag.pk: None}, Ruling.DELIBERATE, by=by, reason=" ")
    decide(flag, Ruling.ERROR, by)
    with pytest.raises(ConflictError, match="analyst@example"):
        review.decide({flag.pk: None}, Ruling.DELIBERATE, by=by, reason="Agreed")


def test_a_line_that_leaves_the_log_file_explains_nothing_more(by):
    drifted(by)
    medicine = add(by, deviations=LOG, run=False)
    with patch("labels.model.encoder.encode", side_effect=AssertionError):  # the text is the same
        queue.work_pending()
    assert medicines.fresh(medicine.pk).verdict == "CONSISTENT"
    assert add(by, deviations=LOG.splitlines()[0]).verdict == "DRIFTED"


def test_a_convention_takes_an_approver_and_checks_every_medicine_again(by, signer):
    drifted(by)
    words = {"name": "Renal dose", "source": "100 mg", "target": "120 mg"}
    with pytest.raises(PermissionDenied):
        deviations.create_convention(by=by, **words)
    convention = deviations.create_convention(by=signer, **words)
    assert work().flags.get(type="number").convention == "Renal dose"
    deviations.delete_convention(convention, by=signer)
    assert work().verdict == "DRIFTED"


def test_a_flag_that_a_person_added_is_never_closed_by_the_check(by):
    medicine = add(by, ccds=text("ccds"), us_pi=text("us-pi"))
    label = medicine.documents.get(name="us-pi").current.read()[0]
    index = next(each.index for each in label.passages() if "symptomatically" in each.text)
    options = {"check": medicine.current_check_id, "type": "meaning", "reason": "Too weak"}
    flag = review.add_flag(medicine.pairs.get(), by=by, target=index, **options)

    moved = {"4 CONTRAINDICATIONS": "Rotate the site.\n\n4 CONTRAINDICATIONS"}
    assert add(by, us_pi=text("us-pi", moved)).verdict == "DRIFTED"
    flag.refresh_from_db()
    assert (flag.ruling, flag.target["passage"]) == ("error", index + 1)

    medicine = add(by, us_pi=text("us-pi", {"After an overdose,": "After any overdose,"}))
    assert (medicine.verdict, list(medicine.flags.to_review())) == ("REVIEW", [flag])


def test_a_flag_that_a_person_added_comes_back_with_its_document(by):
    medicine = add(by, ccds=text("ccds"), us_pi=text("us-pi"))
    options = {"check": medicine.current_check_id, "type": "meaning", "reason": "Too weak"}
    review.add_flag(medicine.pairs.get(), by=by, target=3, **options)
    intake.retire_document(medicine.documents.get(name="ccds"), by=by, reason="A mistake")
    assert not work().flags.errors().exists()
    assert add(by, ccds=text("ccds")).verdict == "DRIFTED"


def test_words_that_a_person_found_for_a_missing_passage_must_stay(by):
    warning = "Anaphylaxis has occurred within 24 hours of an injection."
    reworded = {warning: "Sudden grave allergy struck some on day one."}
    settle(add(by, ccds=text("ccds"), us_pi=text("us-pi", reworded)), by)
    elsewhere = {"After an overdose,": "After any overdose,"}
    assert add(by, us_pi=text("us-pi", reworded | elsewhere)).verdict == "CONSISTENT"

    assert add(by, us_pi=text("us-pi", {warning: ""})).verdict == "DRIFTED"
    intake.withdraw_version(LabelVersion.objects.first(), by=by, reason="A draft")
    assert work().verdict == "CONSISTENT"


def test_a_reading_of_text_that_was_not_compared_holds_only_for_the_files_read(by):
    def label(drawing):
        picture = f"<w:r><w:object><w:OLEObject w:name='{drawing}'/></w:object></w:r>"
        lines = [paragraph(run(line)) for line in text("us-pi").decode().splitlines()]
        return docx(*lines[:8], paragraph(picture), *lines[8:])

    settle(add(by, ccds=text("ccds"), us_pi=label("one dose table")), by)
    assert add(by, deviations=LOG).verdict == "CONSISTENT"
    assert add(by, us_pi=label("another")).verdict == "REVIEW"


def test_a_version_that_was_a_mistake_can_be_withdrawn(by):
    flag = drifted(by).flags.errors().get()
    add(by, us_pi=text("us-pi"))
    intake.withdraw_version(LabelVersion.objects.first(), by=by, reason="A draft")
    assert list(work().flags.errors()) == [flag]


def test_the_same_file_again_makes_no_version_and_no_check(by):
    check = drifted(by).current_check
    assert (drifted(by).current_check, LabelVersion.objects.count()) == (check, 2)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"us_pi": rb"{\rtf1 Dose}"}, "us-pi.txt: is RTF"),
        ({"deviations": b"a,b\n1,2"}, "deviations.txt: has no row of headings"),
        ({"local": (text("us-pi"), {"country": ""})}, "needs a country"),
        ({"smpc_de": text("us-pi")}, "reads as the language “en”, not “de”"),
    ],
)
def test_one_bad_file_stores_nothing_of_its_upload(by, files, cause):
    with pytest.raises(BadInputError, match=cause):
        add(by, ccds=text("ccds"), **files)
    assert not Medicine.objects.exists()
    assert not Original.objects.exists()


def test_an_error_is_mended_by_the_version_whose_passage_changed(by):
    flag = drifted(by).flags.errors().get()
    add(by, ccds=text("ccds", CORE_CHANGE), us_pi=text("us-pi"))
    flag.refresh_from_db()

    assert flag.closed_because == "Mended by version 2 of us-pi."
