"""What the check page asks, and the pages that tell where a file's rows went."""

import re
from html import unescape

import pytest

from agreements.contract.procedures import Block
from agreements.models import Partner, our_own_records
from cxr_site.files.problems import BadInputError
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.mapping import ListingMapping
from reconcile.models import Cycle, DraftFile, Finding, SourceFile
from reconcile.services.intake.files import add_file
from reconcile.services.intake.mappings import save_mapping, saved_mappings
from reconcile.services.runs.queueing import request_run
from tests.builders import DATA, ack, june, terms, tx
from tests.container_files import pdf_file
from tests.listing_files import HEADER, ROWS, xlsx_file
from tests.reconcile.services import kit
from tests.reconcile.views.kit import as_files, form_with, submit, words
from tests.reconcile.views.test_upload import drop


@pytest.fixture
def partner(tenant):
    return kit.partner_on_file(agreed=terms(acknowledgement=None), required_inputs=["outbound"])


def sent(*rows, **more):
    return kit.listing(Block.OUTBOUND, rows, ids=False, more=more)


def asked(page):
    return sorted(set(re.findall(r'name="([a-z-]+)-[0-9a-f]{12}"', questions_in(page))))


def questions_in(page):
    return page.content.decode().partition('id="questions"')[2].partition("</form>")[0]


def answered(desk, page, **replies):
    names = re.findall(r'name="(([a-z-]+)-[0-9a-f]{12})"', questions_in(page))
    return submit(
        desk, page, "Save the answers", **{n: replies[k] for n, k in names if k in replies}
    )


def test_a_lone_list_of_sent_cases_is_not_added_until_it_is_known_whose_it_is(desk, partner):
    page = drop(desk, {"list june.csv": sent(tx())}, partner=partner.pk)
    assert asked(page) == ["whose"]
    drafts = list(DraftFile.objects.values_list("pk", flat=True))
    assert "Answer the questions first" in words(
        desk.post("/upload/check/", {"file": drafts}, follow=True)
    )

    submit(desk, answered(desk, page, whose="partner"), "Add 1 file")
    assert SourceFile.objects.get().blocks == ["partner-sent"]

    page = drop(desk, {"list july.csv": sent(tx(on=40))})
    assert asked(page) == []
    assert "Taken for: partner's list of cases sent" in words(page)
    assert "Covers July 2026, by its rows, for PTR-7" in words(page)


def test_cases_that_our_gateway_answers_are_ours_unasked(desk, partner):
    files = {"a.csv": sent(tx()), "b.csv": kit.listing(Block.ACKS, [ack()], ids=False)}
    page = drop(desk, files, partner=partner.pk)
    assert asked(page) == []
    assert "1 of 1 acknowledgements match a case" in words(page)


def test_what_a_file_holds_is_remembered_for_files_like_it_only(desk, partner):
    page = drop(desk, {"theirs 06.csv": sent(tx())}, partner=partner.pk)
    submit(desk, submit(desk, page, "Read it again", block="partner-sent"), "Add 1 file")

    page = drop(desk, {"theirs 07.csv": sent(tx(on=40))}, partner=partner.pk)
    assert (asked(page), "Taken for: partner's list" in words(page)) == ([], True)
    submit(desk, page, "Leave out")
    assert asked(drop(desk, {"export.csv": sent(tx(on=40))}, partner=partner.pk)) == ["whose"]


def test_a_saved_mapping_never_makes_our_export_the_partners_in_silence(partner):
    mapping = ListingMapping(columns={Field.DATE: "T-one"})
    save_mapping(partner, Block.PARTNER_SENT, mapping, by=kit.BY)

    ours = sent(tx()).replace(b"Date Sent", b"T-one")

    with pytest.raises(BadInputError, match="no column gives the date sent"):
        add_file(ours, "a.csv", by=kit.BY, partner=partner)


def test_a_reply_about_a_column_is_remembered(desk, partner):
    def export(on):
        return {"sent.csv": kit.listing(Block.OUTBOUND, [tx(on=on)], more={"Xq": ["Failed"]})}

    page = drop(desk, export(2), partner=partner.pk)
    assert asked(page) == ["column"]
    page = answered(desk, page, column="ignore")
    assert "Not read: Xq" in words(page)
    submit(desk, page, "Add 1 file")

    assert asked(drop(desk, export(40), partner=partner.pk)) == []


def test_a_question_left_open_by_a_program_goes_to_review(partner):
    cycle = kit.cycle_of(partner)
    kit.add(cycle, Block.OUTBOUND, tx(), more={"Xq": ["Failed"]})
    kit.worked(request_run(cycle, by=kit.BY))

    assert "Xq" in kit.worked(cycle).current_run.review.get().reason


def test_the_pairing_is_foretold_and_its_rule_and_a_product_are_offered(desk, partner):
    row = tx(1, "2026GB000101", products=("Zelvora 50 mg",))
    answer = ack(1, "GB-ACME-2026GB000101", products=("ZELVORA",))
    files = {"a.csv": sent(row), "b.csv": kit.listing(Block.ACKS, [answer])}
    page = drop(desk, files, partner=partner.pk)
    assert "0 of 1 acknowledgements match a case; ignoring “GB-ACME-” matches 1" in words(page)

    submit(desk, answered(desk, page, numbers="these", product="PRD-1"), "Add 2 files and run")

    assert kit.worked(Cycle.objects.get()).gate == "PASS"


def test_a_corrected_file_replaces_the_old_one_and_makes_no_duplicate(desk, partner):
    cycle = kit.cycle_of(partner)
    old = kit.add(cycle, Block.OUTBOUND, tx(on=20, day0=1))
    page = drop(desk, {"new.csv": kit.listing(Block.OUTBOUND, [tx(on=4, day0=1)])}, cycle)

    submit(desk, answered(desk, page, replaces="replace"), "Add 1 file")

    assert (kit.worked(cycle).gate, Finding.objects.count()) == ("PASS", 0)
    assert "replaced by new.csv" in words(desk.get(f"/files/{old.pk}/rows/"))


def test_a_file_is_replaced_from_one_page(desk, partner):
    cycle = kit.cycle_of(partner)
    old = kit.add(cycle, Block.OUTBOUND, tx(on=20, day0=1))
    file = as_files({"new.csv": kit.listing(Block.OUTBOUND, [tx(on=4, day0=1)])})

    page = desk.post(f"/files/{old.pk}/replace/", {"file": file, "reason": "Typo"}, follow=True)

    assert "has been replaced" in unescape(page.content.decode())
    assert kit.worked(cycle).gate == "PASS"


def test_unplaced_rows_stand_on_the_home_page_until_they_are_placed(desk, partner):
    kit.partner_on_file("PTR-8")
    rows = tx(), tx(2, "B-2"), tx(3, "C-3")
    page = drop(desk, {"all.csv": sent(*rows, Partner=["PTR-7", "PTR-8", "Seven Ltd"])})
    submit(desk, answered(desk, page, name="later"), "Add 1 file")
    assert "1 uploaded row is in no cycle" in words(desk.get("/"))
    withdrawal = words(desk.get(f"/files/{SourceFile.objects.get().pk}/withdraw/"))
    assert "PTR-7 (June 2026) and PTR-8 (June 2026)" in withdrawal

    link = re.search(r'href="([^"]+)">Say who it is', desk.get("/unplaced/").content.decode())[1]
    page = desk.post(link, {"partner": partner.pk}, follow=True)

    assert "Unplaced" not in words(page)
    assert "in no cycle" not in words(desk.get("/"))
    assert "'Seven Ltd' is PTR-7" in words(desk.get("/upload/remembered/"))


def test_all_partners_is_remembered_but_asked_again_of_an_export_that_looks_filtered(desk, tenant):
    codes = [kit.partner_on_file(code).code for code in "ABCDEF"]

    def export(on, names):
        rows = [tx(n, f"A-{on}{n}", on=on) for n in range(len(names))]
        return drop(desk, {"sent.csv": sent(*rows, Partner=names)})

    submit(desk, answered(desk, export(9, codes[:5]), all="yes"), "Add 1 file")
    page = export(40, ["A", "B"])
    assert (asked(page), "for all partners" in words(page)) == ([], True)
    submit(desk, page, "Leave out")
    # A partner may write its own name under "Partner", so one name does not say whose it is.
    assert asked(export(40, ["A"] * 5)) == ["all", "whose"]


def test_a_refused_upload_opens_no_cycle(desk, partner):
    page = drop(desk, {"odd.bin": b"\0\xff" * 50}, partner=partner.pk, month="2026-06-30")
    submit(desk, page, "Leave out")
    assert not Cycle.objects.exists()


def test_wrong_partner_or_month_shows_the_cycle_and_takes_as_the_files_say(desk, partner):
    cycle = kit.cycle_of(partner, kit.AUGUST)
    data = kit.listing(Block.OUTBOUND, [tx()], more={"Partner": ["PTR-7"]})
    page = drop(desk, {"sent.csv": data}, cycle)
    assert form_with(page, "Use this partner")[1].values["month"] == ["2026-08-31"]

    page = submit(desk, page, "Use this partner", partner="", month="")

    assert "to PTR-7, June 2026" in words(page)


def test_a_schedule_that_starts_years_back_is_confirmed_first(desk):
    typed = {"code": "OLD", "first_cycle_start": "2016-10-01", "required_inputs": our_own_records()}
    page = submit(desk, desk.get("/partners/add/"), "Add the partner", **typed)
    assert "would open cycles for" in words(page)
    assert not Partner.objects.exists()

    submit(desk, page, "Add the partner", catch_up="2016-10-01")
    assert Partner.objects.get().first_cycle_start.year == 2016


def test_removing_a_cycle_says_whether_the_schedule_will_open_it_again(desk):
    partner = kit.partner_on_file(first_cycle_start=june(1))
    add_file(sent(tx()), "sent.csv", by=kit.BY, cycle=kit.cycle_of(partner), block=Block.OUTBOUND)
    unscheduled = kit.partner_on_file("PTR-8")

    cycles = [kit.cycle_of(each, kit.JULY) for each in (partner, unscheduled)]
    pages = [desk.get(f"/cycles/{cycle.pk}/remove/") for cycle in cycles]

    assert ["will open it again" in words(page) for page in pages] == [True, False]


def test_a_bad_cell_is_corrected_on_the_record_and_the_original_stays(desk, partner):
    cycle = kit.cycle_of(partner)
    rows = tx(), tx(2, "B-2", on=9, day0=8), tx(3, "TEST-3", on=20, day0=1)
    data = kit.listing(Block.OUTBOUND, rows).replace(b"06-09", b"06-31")
    page = drop(desk, {"sent.csv": data}, cycle)

    wrong = submit(desk, page, "Correct it", text="2026-06-29", reason="A guess")
    page = submit(desk, wrong, "Take back")
    assert "Needs correcting" in words(page)
    page = submit(desk, page, "Correct it", text="2026-06-09", reason="As the gateway has it")
    page = submit(desk, page, "Correct it", line=4, column="", reason="A test case")
    submit(desk, page, "Add 1 file")

    run, file = kit.worked(cycle).current_run, SourceFile.objects.get()
    assert (run.gate, run.rows.count(), len(file.corrections)) == ("PASS", 2, 2)
    assert "corrected to '2026-06-09' (As the gateway has it)" in " ".join(run.warnings)
    assert desk.get(f"/files/{file.pk}/").getvalue() == data


def test_the_order_of_dates_that_last_months_file_proved_reads_this_months(desk, partner):
    def export(on, written):
        data = kit.listing(Block.OUTBOUND, [tx(on=on)])
        return {"sent.csv": data.replace(str(june(on)).encode(), written)}

    submit(desk, drop(desk, export(20, b"20/06/2026"), partner=partner.pk), "Add 1 file")

    assert "3 Jul 2026" in words(drop(desk, export(33, b"03/07/2026"), partner=partner.pk))


@pytest.mark.parametrize(
    ("name", "listing", "missing"),
    [
        ("failed-send.csv", "outbound", ["404"]),
        ("sent-with-acknowledgements.csv", "outbound", ["402", "403"]),
        ("all-cases.csv", "eligible", ["101", "110"]),
    ],
)
def test_other_shapes_of_export_go_in_as_they_are(desk, tenant, name, listing, missing):
    partner = kit.partner_on_file(required_inputs=[listing], as_at_offset=5)
    chosen = {"partner": partner.pk} if listing == "outbound" else {}
    page = drop(desk, {name: (DATA / "exports" / name).read_bytes()}, **chosen)

    submit(desk, answered(desk, page, whose="ours", product="PRD-1"), "Add 1 file and run")

    kit.worked(partner)
    found = Finding.objects.filter(kind="MISSING").values_list("case", flat=True)
    assert sorted(case[-3:] for case in found) == missing


def test_every_row_of_a_pdf_is_shown_and_a_person_vouches_for_them(desk, partner):
    rows = [[f"MAH-26-00{number}", *ROWS[0][1:]] for number in range(9)]
    page = drop(desk, {"sent.pdf": pdf_file([HEADER, *rows])}, partner=partner.pk)
    assert all(row[0] in words(page) for row in rows)
    assert "Compare it with the 9 rows read from it" in words(page)
    submit(desk, answered(desk, page, whose="ours", column="checked"), "Add 1 file")
    assert SourceFile.objects.get().rows == 9


def test_files_that_pass_a_limit_only_together_are_all_refused(desk, partner, monkeypatch):
    monkeypatch.setattr("cxr_site.files.budget.MAX_ROWS", 1)
    page = drop(desk, {"a.csv": sent(tx()), "b.csv": sent(tx())}, partner=partner.pk)
    assert "with the files before it, has more than the limit" in words(page)
    assert not DraftFile.objects.exists()


@pytest.mark.parametrize("whose", [None, "ours"])
def test_a_programs_plain_sent_list_is_ours_as_it_was_in_the_first_release(partner, whose):
    cycle = kit.cycle_of(partner)
    add_file(sent(tx()), "a.csv", by=kit.BY, cycle=cycle, covers=(june(1), june(30)), whose=whose)
    request_run(cycle, by=kit.BY)
    assert kit.answer_of(cycle)["gate"] == "PASS"


def test_a_sheet_of_unknown_headings_beside_a_known_one_can_be_mapped(desk, partner):
    answers = [["Zaak", "Bevestigd", "Door"], ["A-1001", "2026-06-03", "gateway"]]
    data = xlsx_file({"Outbound": [HEADER, *ROWS], "Blad2": answers})
    page = drop(desk, {"june.xlsx": data}, kit.cycle_of(partner))
    page = submit(desk, page, "The sheet “Blad2” holds", **{"sheet-0": "acks"})
    page = submit(desk, page, "Read it again", **{"acks-case": "Zaak", "acks-date": "Bevestigd"})
    assert "acknowledgements · 1 row read" in words(page)
    assert "Needs correcting" not in words(page)


def test_one_rule_serves_every_country_and_a_later_cycle_still_sees_the_rejection(desk, tenant):
    partner = kit.partner_on_file(required_inputs=["outbound", "acks"])
    answers = ack(1, "US-ACME-A-1"), ack(2, "CA-ACME-B-2", accepted=False)
    files = {"sent.csv": sent(tx(1, "A-1"), tx(2, "B-2"))}
    files["acks.csv"] = kit.listing(Block.ACKS, answers, ids=False)
    page = drop(desk, files, kit.cycle_of(partner))
    assert "ignoring “??-ACME-” matches 2" in words(page)
    submit(desk, answered(desk, page, numbers="all"), "Add 2 files")

    july = kit.cycle_of(partner, kit.JULY)
    kit.add(july, Block.OUTBOUND, tx(3, "B-2", on=33, day0=1))
    kit.add(july, Block.ACKS, ack(3, "CA-ACME-B-2", on=34))
    request_run(july, by=kit.BY)
    assert kit.answer_of(july)["findings"] == ["TX-3:LATE"]
    assert july.current_run.rows.filter(block="acks").count() == 2


def test_two_exports_of_one_listing_each_keep_their_replies(desk, partner):
    files = {
        f"{name}.csv": kit.listing(Block.OUTBOUND, [tx(n, f"A-{n}")], more={name: ["2026-06-20"]})
        for n, name in enumerate(["Touched", "Filed"], 1)
    }
    page = drop(desk, files, kit.cycle_of(partner))
    submit(desk, answered(desk, page, column="ignore"), "Add 2 files")
    assert saved_mappings(partner)[Block.OUTBOUND].replies.keys() == {"Touched", "Filed"}
