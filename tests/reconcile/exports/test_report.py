from datetime import UTC, datetime
from io import BytesIO

import pytest
from pypdf import PdfReader

from cxr_site.exports.lettering import markup
from cxr_site.jobs import queue as jobs
from reconcile.exports import report
from reconcile.exports.report import Signature, report_pdf
from reconcile.models import Finding
from reconcile.services.findings import changes as findings
from reconcile.services.review import decisions
from tests.builders import CASE, ack, note, tx


def test_the_report_gives_each_finding_with_its_rule_and_arithmetic(run_of, words_in):
    run = run_of(tx())
    words = words_in(report_pdf(run))
    assert f"MISSING TX-1 {CASE} INITIAL PRD-1 XR-1 {run.findings.get().arithmetic}" in words
    assert "Not checked That all the eligible cases in our database were sent" in words
    assert "Page 1 of" in words


def test_the_same_run_gives_the_same_bytes_whatever_is_done_about_its_findings(run_of, system):
    run = run_of(tx(), note("確認しました。"))
    before = report_pdf(run)
    findings.change_findings(Finding.objects.get(), by=system, status="closed", reason="Phoned")
    assert report_pdf(run) == before


@pytest.mark.parametrize(
    "typed",
    [
        "<script>alert(1)</script>",
        '<img src="a.png"/> <font size="90">&amp; </para>',
        "=1+1",
        "症例は取り下げられていません。①",
        "Żółć, Ελλάδα, Москва, 한국, 中国",
    ],
)
def test_users_text_is_printed_as_it_was_typed(run_of, words_in, typed):
    words = words_in(report_pdf(run_of(tx(), ack(), note(typed), partner_description=typed)))
    assert "".join(words.split()).count("".join(typed.split())) == 3  # title, partner and note


def test_every_font_is_embedded(run_of):
    pages = PdfReader(BytesIO(report_pdf(run_of(tx(), note("青葉野製薬"))))).pages
    fonts = [font.get_object() for page in pages for font in page["/Resources"]["/Font"].values()]
    assert any("WenQuanYi" in font["/BaseFont"] for font in fonts)
    assert all("/FontFile2" in font["/FontDescriptor"] for font in fonts)


def test_a_character_that_cannot_be_drawn_is_shown_by_its_number():
    assert markup("a😀b\u202ec\0") == "a[U+1F600]b[U+202E]c[U+0000]"


def test_line_breaks_are_kept():
    assert markup("one\r\ntwo\nthree") == "one<br/>two<br/>three"


def test_text_longer_than_a_page_is_printed_whole(run_of, words_in, system):
    run = run_of(tx(), ack(), note("症" * 9000))
    reason = "x\n" * 400 + "the end"
    decisions.decide(run.cycle, run.notes.get().key, by=system, reason=reason, effects=[])
    jobs.work_pending()
    words = words_in(report_pdf(run.cycle.runs.first()))
    assert words.count("症") == 9000
    assert "the end" in words


def test_a_long_table_says_how_much_it_leaves_out_and_keeps_the_gravest(
    run_of, words_in, monkeypatch
):
    monkeypatch.setattr(report, "MOST_ROWS_IN_A_TABLE", 1)
    run = run_of(tx(1, "A-1", day0=-20), ack(1, "A-1"), tx(2, "B-2"))
    words = words_in(report_pdf(run))
    assert "These are the first 1 of 2." in words
    assert "MISSING TX-2" in words
    assert "LATE TX-1" not in words


def test_signatures_are_printed_with_their_meaning_and_time(run_of, words_in):
    signature = Signature("Approved", "Head of safety", datetime(2026, 7, 9, 8, 30, tzinfo=UTC))
    words = words_in(report_pdf(run_of(tx(), ack()), [signature]))
    assert "Approved Head of safety 2026-07-09 08:30:00 UTC" in words


def test_every_page_of_a_superseded_run_says_so(run_of):
    first, _ = run_of(tx(), ack()), run_of(tx())
    pages = PdfReader(BytesIO(report_pdf(first))).pages
    assert all("NOT CURRENT" in page.extract_text() for page in pages)
