import pytest

from reconcile.engine.records import Seriousness
from reconcile.models import Comment, Finding
from tests.builders import CASE, PARTNER_CASE, ack, lg, rx, tx
from tests.reconcile.services import kit
from tests.reconcile.views.kit import submit, words


@pytest.fixture
def cycle(tenant):
    return kit.reconcile(tx(on=10, day0=1), ack(on=11), tx(2, "MAH-26-2"))


def everything():
    return list(Finding.objects.values_list("pk", flat=True))


def test_a_finding_shows_its_arithmetic_timeline_rule_and_rows(desk, cycle):
    page = words(desk.get(f"/findings/{kit.the_finding(kind='LATE').pk}/"))
    assert "4 days over" in page
    moments = "Day 0 1 Jun 2026 Deadline 6 Jun 2026 +5 Sent 10 Jun 2026 +9 Acknowledged 11 Jun 2026"
    assert f"{moments} +10 AS AT 4 Jul 2026" in page
    assert "Rule XR-2" in page
    assert "ACK-1" in page.partition("Source rows")[2]


def test_ticked_findings_are_assigned_and_commented_on_together(desk, analyst, cycle):
    page = desk.get(f"/cycles/{cycle.pk}/findings/")
    submit(desk, page, "Apply", selected=everything(), owner=analyst.pk, reason="Mine")
    assert [(f.owner, f.status) for f in Finding.objects.all()] == [(analyst, "open")] * 2
    assert [comment.text for comment in Comment.objects.all()] == ["Mine", "Mine"]


def test_closing_needs_a_reason_and_leaves_the_run_as_it_was(desk, cycle):
    closing = {"selected": everything(), "status": "closed", "cause": "gateway"}
    refused = submit(desk, desk.get("/findings/"), "Apply", **closing)
    assert "Give the reason." in words(refused)
    assert refused.text.count(" checked>") == 2
    assert Finding.objects.unclosed().filter(cause="").count() == 2

    run, answer = cycle.current_run, cycle.current_run.answer
    closed = submit(desk, refused, "Apply", selected=everything(), reason="Outage")
    assert "No findings are open." in words(closed)
    assert (kit.worked(cycle).current_run, cycle.verdict) == (run, "MISSING")
    assert cycle.current_run.answer == answer


def test_nothing_ticked_changes_nothing(desk, cycle):
    page = submit(desk, desk.get("/findings/"), "Apply", status="closed", reason="All")
    assert "Tick the findings to change." in words(page)
    assert Finding.objects.unclosed().count() == 2


def test_saving_one_field_keeps_a_colleague_s_change_to_another(desk, client_for, approver, cycle):
    finding, colleague = kit.the_finding(kind="LATE"), client_for(approver)
    mine, theirs = (browser.get(f"/findings/{finding.pk}/") for browser in (desk, colleague))
    submit(colleague, theirs, "Save", owner=approver.pk)
    submit(desk, mine, "Save", corrective_action="CAPA-12")
    finding.refresh_from_db()
    assert (finding.owner, finding.corrective_action) == (approver, "CAPA-12")


def test_a_viewer_is_offered_nothing_to_change(client_for, viewer, cycle):
    for address in "/findings/", f"/findings/{everything()[0]}/", f"/cycles/{cycle.pk}/inputs/":
        assert 'method="post"' not in client_for(viewer).get(address).text.partition("<main")[2]


def comments():
    return [comment.text for comment in Comment.objects.all()]


def test_nothing_typed_is_dropped_under_saved(desk, cycle):
    address = f"/findings/{kit.the_finding(kind='LATE').pk}/"
    submit(desk, desk.get(address), "Save", reason="A reason alone")
    submit(desk, desk.get(address), "Save", cause="gateway", text="Beside a change")
    assert comments() == ["A reason alone", "Beside a change"]
    assert "Nothing was changed." in words(submit(desk, desk.get(address), "Save"))


def test_a_form_that_a_colleague_has_overtaken_is_refused_once(desk, client_for, approver, cycle):
    finding, colleague = kit.the_finding(kind="LATE"), client_for(approver)
    mine, theirs = (browser.get(f"/findings/{finding.pk}/") for browser in (desk, colleague))
    submit(colleague, theirs, "Save", status="closed", reason="Theirs", cause="gateway")

    refused = submit(desk, mine, "Save", status="closed", reason="Mine", cause="other")

    assert "status: Closed; cause: Gateway or system" in words(refused)
    assert ("Mine" in words(refused), kit.worked(finding).cause) == (True, "gateway")
    submit(desk, refused, "Save", reason="Mine")
    assert (kit.worked(finding).cause, finding.closing_reason) == ("other", "Theirs")
    assert comments() == ["Mine"]


@pytest.fixture
def both_ways(tenant):
    received = rx(on=12, day0=1, products=("PRD-2",), seriousness=Seriousness.FATAL)
    kit.reconcile(tx(), received, lg(on=13, local_case="OUR-26-0042"))
    return kit.reconcile(tx(1, "Z-9", on=33), partner="PTR-8", month=kit.JULY)


def test_findings_filter_by_what_the_case_is(desk, both_ways):
    def cases(query):
        page = words(desk.get(f"/findings/?{query}"))
        return {case for case in (CASE, PARTNER_CASE, "Z-9") if case in page}

    assert cases("") == {CASE, PARTNER_CASE, "Z-9"}
    assert cases(f"partner={both_ways.partner_id}") == cases("month=2026-07") == {"Z-9"}
    for query in "direction=inbound", "product=PRD-2", "seriousness=FATAL", "q=OUR-26":
        assert cases(query) == {PARTNER_CASE}
    assert cases("deadline=0-7") == set()
    assert "ours: OUR-26-0042" in words(desk.get("/findings/"))


def test_a_download_is_named_after_its_partner_and_month(desk, both_ways):
    def name(address):
        return desk.get(address)["Content-Disposition"]

    assert "Findings July 2026.csv" in name("/findings/?csv=table&month=2026-07")
    assert "PTR-8, 2026-07-01" in name(f"/cycles/{both_ways.pk}/findings/?csv=table")


def test_an_excused_lateness_stays_in_the_rate_beside_an_adjusted_one(desk, cycle):
    address = f"/findings/{kit.the_finding(kind='LATE').pk}/"
    submit(desk, desk.get(address), "Save", excused="on", reason="Their gateway was down")
    adjusted = "1 of 2 (50%); without the 1 excused, 1 of 1 (100%)"
    assert adjusted in words(desk.get(f"/cycles/{cycle.pk}/"))

    submit(desk, desk.get(address), "Save", status="open", reason="It was ours")

    assert "excused" not in words(desk.get(f"/cycles/{cycle.pk}/"))
