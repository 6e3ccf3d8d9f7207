"""Changes of the core data sheet, followed to each label."""

from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError

from agreements.models import Partner, Product
from cxr_site.errors import ConflictError
from labels.demo import story
from labels.demo.story import NEW_INTERVAL, NEW_WARNING, text
from labels.models import LabelChange, LabelVersion, Medicine, Ruling, Uptake
from labels.services import attention, history, intake, review
from tests.labels.desk.kit import LOG, add, decide, work

REMOVAL = {"Anaphylaxis has occurred within 24 hours of an injection.\n": ""}
REWORDING = {"observed and treated": "watched and treated"}


@pytest.fixture
def ago(tenant):
    return lambda days: {"dated": tenant.today() - timedelta(days)}


@pytest.fixture
def settled(by, ago):
    return add(by, ccds=(text("ccds"), ago(300)), us_pi=(text("us-pi"), ago(300)))


@pytest.mark.parametrize("edit", [NEW_INTERVAL, NEW_WARNING, REMOVAL], ids=["number", "new", "cut"])
def test_a_change_is_awaited_until_a_version_carries_it(by, ago, settled, edit):
    assert add(by, ccds=(text("ccds", edit), ago(100))).verdict != "CONSISTENT"
    uptake = Uptake.objects.overdue().get()
    assert (uptake.state, uptake.days, uptake.due) == ("not_yet", 100, ago(10)["dated"])

    assert add(by, us_pi=(text("us-pi", edit), ago(60))).verdict == "CONSISTENT"
    uptake.refresh_from_db()
    assert (uptake.state, uptake.days, uptake.is_late) == ("carried_over", 40, False)


def test_the_days_taken_outlast_later_versions_but_not_a_relapse(by, ago, settled):
    add(by, ccds=(text("ccds", NEW_INTERVAL), ago(100)))
    add(by, us_pi=(text("us-pi", NEW_INTERVAL), ago(60)))
    add(by, us_pi=text("us-pi", NEW_INTERVAL | {"about 18": "some 18"}))
    assert Uptake.objects.get().days == 40
    add(by, us_pi=text("us-pi"))
    assert Uptake.objects.overdue().get().state == "not_yet"


def test_the_days_run_to_the_first_version_that_had_the_words(by, ago, settled):
    add(by, ccds=(text("ccds", NEW_INTERVAL), ago(100)))
    assert Uptake.objects.get().flag.due == ago(10)["dated"]
    add(by, us_pi=(text("us-pi", NEW_INTERVAL), ago(60)), run=False)
    add(by, us_pi=text("us-pi", NEW_INTERVAL | {"about 18": "some 18"}))
    assert (Uptake.objects.get().days, Uptake.objects.get().settled_in.number) == (40, 2)


def test_the_days_follow_a_corrected_date(by, ago, settled):
    add(by, ccds=text("ccds", NEW_INTERVAL))
    core = LabelVersion.objects.first()
    with pytest.raises(ValidationError, match="Version 1 is in force from"):
        intake.redate_version(core, by=by, reason="A slip", **ago(301))
    intake.redate_version(core, by=by, reason="A slip", **ago(100))
    work()
    assert Uptake.objects.overdue().get().flag.due == ago(10)["dated"]

    add(by, us_pi=text("us-pi", NEW_INTERVAL))
    intake.redate_version(LabelVersion.objects.first(), by=by, reason="A slip", **ago(60))
    work()
    assert (Uptake.objects.get().days, Uptake.objects.get().is_late) == (40, False)


def test_a_deviation_took_until_its_approval_however_that_is_written(by, ago, settled):
    log = LOG.replace(b"2026-01-05", f"{ago(70)['dated']:%d %b %Y}".encode())
    log = log.replace(b"120 mg (core: 100 mg)", b"100 mg (core: 120 mg)")
    add(by, ccds=(text("ccds", {"to 100 mg": "to 120 mg"}), ago(100)), deviations=log)
    assert (Uptake.objects.get().state, Uptake.objects.get().days) == ("deviation", 30)


def test_between_two_versions_only_what_differs_in_the_end_is_a_change(by, settled):
    add(by, ccds=text("ccds", NEW_INTERVAL | NEW_WARNING | REWORDING), run=False)
    add(by, ccds=text("ccds", {"every 12 weeks": "every 6 weeks"}))
    last, _, first = LabelVersion.objects.filter(document__name="ccds")
    (change,) = history.changes_between(first, last)
    assert [side.quote[-9:] for side in change.sides] == ["12 weeks.", " 6 weeks."]


def test_nothing_is_carried_over_by_taking_the_core_out_of_the_set(by, settled):
    medicine = add(by, ccds=text("ccds", NEW_INTERVAL), us_pi=text("us-pi", {"12 w": "9 w"}))
    intake.retire_document(medicine.documents.get(name="ccds"), by=by, reason="A mistake")
    assert (work().verdict, Uptake.objects.get().state) == ("REVIEW", "not_yet")


def test_a_passage_that_the_core_changes_again_keeps_its_history(by, ago, settled):
    add(by, ccds=(text("ccds", NEW_INTERVAL), ago(100)))
    add(by, us_pi=(text("us-pi", NEW_INTERVAL), ago(60)))
    add(by, ccds=(text("ccds", {"every 12 weeks": "every 6 weeks"}), ago(5)))
    states = [(each.state, each.days) for each in Uptake.objects.all()]
    assert states == [("carried_over", 40), ("not_yet", 5)]


def test_a_label_that_did_not_change_is_not_carried_over_for_want_of_a_flag(by, settled):
    medicine = add(by, ccds=text("ccds", REWORDING))
    uptake = Uptake.objects.get()
    assert (uptake.state, medicine.verdict) == ("to_confirm", "REVIEW")

    for finding, verdict in ("not_yet", "DRIFTED"), ("not_needed", "CONSISTENT"), ("", "REVIEW"):
        review.settle_uptake(uptake, finding, by=by, reason="Read it")
        assert Medicine.objects.get().verdict == verdict


def test_a_decision_settles_a_change_at_once_and_a_finding_cannot_pass_a_flag(by, settled):
    add(by, ccds=text("ccds", NEW_INTERVAL))
    uptake = Uptake.objects.get()
    with pytest.raises(ConflictError, match="Decide it first"):
        review.settle_uptake(uptake, "carried_over", by=by, reason="Surely")
    decide(uptake.flag, Ruling.DELIBERATE, by, log=True)
    uptake.refresh_from_db()
    assert (uptake.state, uptake.note) == ("deviation", "CXR-1")


def test_a_change_outside_safety_text_is_listed_but_not_followed(by, settled):
    add(by, ccds=text("ccds", {"18 days": "19 days"}))
    change = LabelChange.objects.get()
    assert ("19 days" in change.target["quote"], change.must_follow) == (True, False)
    assert not Uptake.objects.exists()


def test_a_withdrawn_core_version_leaves_nothing_awaited(by, settled):
    add(by, ccds=text("ccds", NEW_INTERVAL))
    intake.withdraw_version(LabelVersion.objects.first(), by=by, reason="A draft")
    assert work().verdict == "CONSISTENT"
    assert not Uptake.objects.live().exists()


def test_the_demo_shows_overdue_changes_at_home_on_the_partner_and_in_the_digest(
    by, client, tenant, monkeypatch
):
    monkeypatch.setattr("labels.model.encoder.encode", None)
    Product.objects.create(code="PRD-1100", name=story.PRODUCT)
    partner = Partner.objects.create(code="PTR-14")
    story.play(by, tenant.today())

    grid = {}
    for each in Uptake.objects.live():
        grid.setdefault(each.document.name, []).append(each.state)
    assert grid == {
        "us-pi": ["carried_over"] * 3,
        "local-canada": ["carried_over", "carried_over", "deviation"],
        "local-japan": ["not_yet"] * 3,
    }
    assert Uptake.objects.get(state="deviation").days == 55
    assert Medicine.objects.get().flags.errors().filter(document="us-pi").count() == 1
    assert "3 label updates overdue" in client.get("/").text
    assert client.get(f"/partners/{partner.pk}/").text.count("overdue since") == 3
    assert "local-japan: a core change was due on" in attention.digest_section().lines[-1]
