import re
from datetime import UTC, datetime
from html import unescape
from io import BytesIO
from types import SimpleNamespace

import pytest
from openpyxl import load_workbook

from cxr_site.signoff.verification import verify
from cxr_site.tenancy.tenants import change_settings
from reconcile.models import Finding
from reconcile.services.findings.changes import add_comment, change_findings
from reconcile.services.intake.packs import adopt_agreement
from reconcile.services.runs import execution
from tests.builders import CASE, ack, june, tx
from tests.reconcile.services import kit
from tests.reconcile.signoff.kit import clean_cycle, members_of, sign_off
from tests.reconcile.views.kit import words

PERIOD = "?since=2026-06&until=2026-07"


@pytest.fixture
def history(tenant, monkeypatch):
    """June is run in time, with one of two cases late. July is run late, and missed for PTR-8."""
    change_settings(by=kit.BY, on_time_target=70)
    with monkeypatch.context() as clock:
        in_time = datetime(2026, 7, 9, 12, tzinfo=UTC)
        clock.setattr(execution, "timezone", SimpleNamespace(now=lambda: in_time))
        kit.reconcile(tx(on=10, day0=1), ack(on=11), tx(2, "B-2"), ack(2, "B-2"))
    excuse = {"status": "closed", "excused": True, "cause": "gateway", "reason": "Outage"}
    change_findings(Finding.objects.all(), by=kit.BY, **excuse)
    kit.cycle_of(kit.partner_on_file("PTR-8", first_cycle_start=june(1)), kit.JULY)
    return kit.reconcile(tx(1, "C-3", on=33), month=kit.JULY)


def test_the_figures_of_a_period(history, api_for):
    said = api_for("viewer").get(f"/api/v1/oversight/figures/{PERIOD}").json()
    lines = {key: [list(line.values()) for line in each] for key, each in said["sections"].items()}
    assert lines["rates"] == [["Sent, serious", "66%", 2, 3, 1, 1, "100%"]]
    assert lines["months"] == [["June 2026", "50%", "", ""], ["July 2026", "100%", "", ""]]
    assert lines["partners"] == [["PTR-7", "66%", "", "", 0, 1], ["PTR-8", "", "", "", 1, 0]]
    assert [line[1] for line in lines["cycles"]] == [1, 1, 1, 0]
    causes = [line for line in lines["causes"] if line[1]]
    assert causes == [["Gateway or system", 1, 0], ["Not known", 1, 1]]
    assert [line[1] for line in lines["ages"]] == [1, 0, 0, 0]
    assert "No cycle covers June 2026 for PTR-8." in said["cautions"]
    later = api_for("viewer").get("/api/v1/oversight/figures/?since=2026-08&until=2026-10").json()
    assert later["cautions"] == ["No cycle covers Aug to Oct 2026 for PTR-7 and PTR-8."]


def test_each_count_links_to_as_many_rows(history, client_for, viewer):
    desk = client_for(viewer)
    page = desk.get(f"/oversight/{PERIOD}")
    assert "66%, below target" in words(page)
    assert "100%, below" not in words(page)
    links = re.findall(r'<a href="(\?since[^"]*rows=[^"]*)">(\d+)</a>', page.text)
    assert len(links) == 13
    for query, number in links:
        table = desk.get(f"/oversight/{unescape(query)}").context["table"]
        counted = {"in+time": "on_time", "of": "total"}.get(query.rpartition("%2C+")[2])
        assert sum(getattr(row, counted) if counted else 1 for row in table.rows) == int(number)


def test_the_pdf_and_the_workbook_hold_the_same_figures(history, client_for, viewer, words_in):
    add_comment(Finding.objects.get(case=CASE), "=1+1", by=kit.BY)
    desk = client_for(viewer)
    pdf = words_in(desk.get(f"/oversight/report.pdf{PERIOD}").getvalue())
    assert "Sent, serious 66%, below target 2 3 1 1 100%" in pdf
    book = load_workbook(BytesIO(desk.get(f"/oversight/workbook.xlsx{PERIOD}").getvalue()))
    assert ("Sent, serious", "66%, below target", 2, 3, 1, 1, "100%") in book["In time"].values
    assert [row[-1] for row in book["Every finding"].values][1].endswith("=1+1")


def test_an_inspector_gets_one_partner_s_period_and_no_other_s(
    tenant, client_for, analyst, approver
):
    cycle, _ = clean_cycle(), clean_cycle(partner="PTR-8")
    adopt_agreement(cycle.pack, by=kit.BY)
    record = sign_off(kit.worked(cycle), analyst, approver).record
    address = f"/oversight/inspection.zip?partner={cycle.partner_id}"
    files = members_of(client_for(analyst).get(address).getvalue())
    folders = sorted(name.rpartition("/")[0] for name in files)
    assert folders == ["", "", "Agreements", "Cycles", "Cycles", *["Signed records"] * 2]
    assert verify(BytesIO(files[f"Signed records/{record.name}"]))
    assert "PTR-8" not in str(
        [*load_workbook(BytesIO(files["Cycles and findings.xlsx"]))["Every cycle"].values]
    )


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("?since=June", "Write a month as 2026-06."),
        ("?since=2026-07&until=2026-06", "runs forward"),
        ("?partner=999", "Select a valid choice"),
    ],
)
def test_a_bad_period_is_refused(tenant, client_for, api_for, viewer, query, cause):
    page = client_for(viewer).get(f"/oversight/{query}")
    answer = api_for("viewer").get(f"/api/v1/oversight/figures/{query}")
    assert [(each.status_code, cause in each.text) for each in (page, answer)] == [(400, True)] * 2
