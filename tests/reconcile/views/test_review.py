import re
from html import unescape

import pytest
from django.urls import reverse
from pypdfium2 import PdfDocument

from reconcile.models import Decision, Finding
from reconcile.services.review.decisions import decide
from reconcile.signoff import records
from tests.builders import ack, note, tx
from tests.reconcile.services import kit
from tests.reconcile.views.kit import form_with, submit, words

SLIP = (tx(), ack(1, "MAH-26-14132"))


def review(browser, cycle, **query):
    return browser.get(f"/cycles/{cycle.pk}/review/", query, follow=True)


def choose(browser, page, place, **typed):
    choice = form_with(page, "Your decision")[1].radios[place]
    return submit(browser, page, "Your decision", **{"choice": choice, "reason": "checked"} | typed)


def test_an_item_shows_its_rows_and_the_outcome_of_each_choice(desk):
    page = words(review(desk, kit.reconcile(*SLIP, tx(2, "MAH-26-141230"))))
    assert "It is not for MAH-26-14123 As it stands." in page
    assert "Clears the finding “Missing” on MAH-26-14123 Initial." in page
    rows = page.partition("The rows in question")[2]
    assert ("TX-1" in rows, "ACK-1" in rows, "TX-2" in rows) == (True, True, False)


def test_a_decision_runs_the_cycle_again_and_survives_a_new_upload(desk):
    cycle = kit.reconcile(*SLIP)
    choose(desk, review(desk, cycle), 1)
    assert kit.worked(cycle).gate == "PASS"
    cycle = kit.reconcile(*SLIP, note("Call on Monday."))
    assert cycle.gate == "PASS"
    assert "There is nothing to review." in words(review(desk, cycle))


def test_deciding_leads_to_the_next_item_without_waiting_for_the_run(desk):
    cycle = kit.reconcile(*SLIP, ack(2, "OTHER-9"))
    first = review(desk, cycle)
    assert "Item 1 of 2" in words(first)
    second = words(choose(desk, first, 1))
    assert "Item 1 of 1" in second
    assert "OTHER-9" in second


def test_a_decision_needs_a_reason(desk):
    page = choose(desk, review(desk, kit.reconcile(*SLIP)), 1, reason=" ")
    assert "This field is required" in words(page)
    assert not Decision.objects.exists()


@pytest.mark.parametrize("has_run_again", [False, True])
def test_the_second_of_two_people_gets_a_conflict(desk, client_for, approver, has_run_again):
    cycle, colleague = kit.reconcile(*SLIP), client_for(approver)
    mine, theirs = review(desk, cycle), review(colleague, cycle)
    choose(colleague, theirs, 1)
    if has_run_again:
        kit.worked(cycle)
    assert f"{approver.email} has already decided this" in words(choose(desk, mine, 0))
    assert Decision.objects.get().decided_by == approver.email


def test_a_note_s_decision_is_overruled_only_by_someone_who_has_seen_it(desk):
    said = note("Call on Monday about ACK-1.")
    cycle = kit.reconcile(tx(), ack(), said)
    before = review(desk, cycle, item=said.id)
    choose(desk, before, 0)
    kit.worked(cycle)
    refused = choose(desk, before, -1, effect="void", first="ack-1")
    assert "has already decided this" in words(refused)
    assert kit.worked(cycle).verdict == "RECONCILED"
    choose(desk, refused, -1, effect="void", first="ack-1")
    assert kit.worked(cycle).verdict == "MISSING"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"effect": "void", "first": "ACK-77"}, "ACK-77"),
        ({"effect": "repoint", "first": "ACK-1"}, "needs a second id"),
        ({"choice": "[1]"}, "Choose one of the readings"),
    ],
)
def test_an_effect_that_makes_no_sense_is_refused(desk, typed, cause):
    said = note("Call on Monday.")
    page = review(desk, kit.reconcile(tx(), ack(), said), item=said.id)
    assert cause in words(choose(desk, page, -1, **typed))
    assert not Decision.objects.exists()


def test_no_outcome_from_before_the_last_decision_is_offered(desk):
    cycle = kit.reconcile(*SLIP, ack(2, "OTHER-9"))

    second = choose(desk, review(desk, cycle), 1)

    assert "Verdict" not in words(second)
    kit.worked(cycle)
    assert "As it stands. Verdict Reconciled" in words(review(desk, cycle))


@pytest.mark.parametrize("has_run_again", [False, True])
def test_back_shows_the_item_that_was_decided_and_a_double_click_is_no_error(desk, has_run_again):
    cycle = kit.reconcile(*SLIP, ack(2, "OTHER-9"))
    first = review(desk, cycle)
    choose(desk, first, 1)
    if has_run_again:
        kit.worked(cycle)

    again = choose(desk, first, 1)
    back = words(desk.get(first.wsgi_request.get_full_path()))

    assert [message.level_tag for message in again.context["messages"]] == ["success"]
    assert "Already decided" in back
    assert "It is for MAH-26-14123, by" in back
    assert Decision.objects.count() == 1


def test_a_decision_is_listed_and_withdrawn_with_a_reason(desk):
    cycle = kit.reconcile(*SLIP)
    decision = kit.settle(cycle, choice=1)
    listed = words(desk.get(f"/cycles/{kit.worked(cycle).pk}/decisions/"))
    assert "Acknowledgement of MAH-26-14132 Initial, 3 Jun 2026 It is for MAH-26-14123" in listed

    form = desk.get(f"/decisions/{decision.pk}/withdraw/")
    listed = words(submit(desk, form, "Withdraw", reason="Two cases"))

    assert ("Withdrawn By" in listed, "Two cases" in listed) == (True, True)
    assert kit.worked(cycle).review_count == 1


def test_an_added_note_is_withdrawn_and_stays_listed(desk):
    cycle = kit.reconcile(tx(), ack())
    submit(desk, desk.get(f"/cycles/{cycle.pk}/notes/"), "Add a note", text="ACK-1 is void.")

    form = desk.get(f"/notes/{cycle.added_notes.get().pk}/withdraw/")
    page = words(submit(desk, form, "Withdraw", reason="Wrong cycle"))

    assert "Wrong cycle ACK-1 is void." in page
    assert kit.worked(cycle).gate == "PASS"


def test_ticked_items_are_decided_together_and_all_means_all_that_were_shown(desk):
    strays = [ack(n, f"ZZ-{n}00") for n in (2, 3, 4, 5)]
    cycle = kit.reconcile(tx(), ack(), *strays[:3])
    url = f"/cycles/{cycle.pk}/review/together/?kind=stray"
    assert url in review(desk, cycle).content.decode()

    def together(page, **typed):
        return words(submit(desk, page, "ticked items", choice=0, reason="Not ours", **typed))

    assert "Decided 1 item" in together(desk.get(url), selected=cycle.current_run.review[0].pk)
    stale = desk.get(url)
    kit.reconcile(tx(), ack(), *strays)
    assert "nothing was saved" in together(stale, every="on")
    assert "Decided 3 items" in together(desk.get(url), every="on")
    assert kit.worked(cycle).gate == "PASS"


def test_review_offers_the_likeliest_unpaired_row_as_the_same_case(desk):
    cycle = kit.reconcile(tx(), ack(1, "GB-X-MAH-26-14123"))
    page = review(desk, cycle)
    assert "MAH-26-14123 Initial PRD-1 2 Jun 2026 One number is part of the other" in words(page)

    choose(desk, page, 1)

    assert (kit.worked(cycle).gate, cycle.partner.cross_references.count()) == ("PASS", 1)


def test_a_missing_finding_shows_its_near_misses(desk):
    cycle = kit.reconcile(tx(), ack(1, version="FU1"), ack(2, "GB-X-MAH-26-14123"))
    page = desk.get(f"/findings/{Finding.objects.get().pk}/")
    assert "It is for FU1, not INITIAL" in words(page)

    (url,) = re.findall(r'href="([^"]*same-case[^"]*)"', page.content.decode())
    submit(desk, desk.get(unescape(url)), "same case", reason="Same patient")

    assert kit.worked(cycle).verdict == "RECONCILED"


def test_an_unknown_product_is_named_as_one_of_ours(desk):
    cycle = kit.reconcile(tx(products=("Examplex",)), ack(products=()))

    choose(desk, review(desk, kit.worked(cycle)), -1, product="PRD-1")

    assert kit.worked(cycle).gate == "PASS"


def test_the_report_names_a_decided_row_by_its_case_and_omits_a_lapsed_decision(desk):
    cycle = kit.reconcile(tx(), ack(), ack(2, "ZZ-200"), ack(3, "ZZ-300"))
    for entry in cycle.current_run.review:
        decide(cycle, entry.key, by=kit.BY, reason=f"Checked {entry.subject}", choice=0)
    run = kit.reconcile(tx(), ack(3), ack(1, "ZZ-200"), ack(2, "ZZ-300", on=4)).current_run

    pdf = PdfDocument(b"".join(desk.get(reverse("run_report", args=[run.pk])).streaming_content))
    text = " ".join(" ".join(page.get_textpage().get_text_range() for page in pdf).split())

    decided = text.rpartition("Decisions")[2]
    assert ("ZZ-200" in decided, "ZZ-300" in decided) == (True, False)
    assert [(each["subject"], bool(each["lapsed"])) for each in records._decisions(run)] == [
        ("ACK-1", False),
        ("[acknowledgement of ZZ-300 Initial, 3 Jun 2026]", True),
    ]
