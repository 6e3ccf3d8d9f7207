from datetime import date

import pytest
from django.core.exceptions import ValidationError

from agreements.contract.procedures import Block
from cxr_site.jobs import digest
from cxr_site.jobs import queue as jobs
from cxr_site.tenancy.scope import tenant_scope
from reconcile.models import Cycle, Run
from reconcile.services.cycles import schedule
from reconcile.services.cycles.inputs import declare_empty, withdraw_declaration
from reconcile.services.cycles.lifecycle import change_as_at, open_cycle
from reconcile.services.runs.queueing import request_run
from tests.builders import ack, tx
from tests.reconcile.services.kit import (
    BY,
    add,
    cycle_of,
    day,
    declare_the_rest_empty,
    partner_on_file,
    reconcile,
    worked,
)

pytestmark = pytest.mark.usefixtures("tenant")


@pytest.fixture
def tick(today):
    def on(day):
        today(day)
        schedule.tick()
        jobs.work_pending()

    return on


def periods():
    return [(str(c.start), str(c.end)) for c in Cycle.objects.order_by("start")]


def test_a_tick_catches_up_on_every_month_and_a_second_adds_nothing(tick):
    partner_on_file(first_cycle_start=date(2027, 12, 15))

    tick(date(2028, 3, 1))
    tick(date(2028, 3, 1))

    assert periods() == [
        ("2027-12-15", "2027-12-31"),
        ("2028-01-01", "2028-01-31"),
        ("2028-02-01", "2028-02-29"),
        ("2028-03-01", "2028-03-31"),
    ]


def test_quarters_are_cut_to_fit_around_cycles_that_exist(tick):
    partner = partner_on_file(first_cycle_start=day(1, 1), cadence="quarterly")
    open_cycle(partner, day(5, 1), day(5, 31), by=BY)

    tick(day(6, 10))

    assert periods() == [
        ("2026-01-01", "2026-03-31"),
        ("2026-04-01", "2026-04-30"),
        ("2026-05-01", "2026-05-31"),
        ("2026-06-01", "2026-06-30"),
    ]


def test_an_inactive_or_unscheduled_partner_gets_no_cycle(tick):
    partner_on_file("A", first_cycle_start=day(1, 1), active=False)
    partner_on_file("B")

    tick(day(6, 1))

    assert periods() == []


def test_a_cycle_is_open_then_awaits_input_then_is_overdue_then_runs(tick):
    tick(day(7, 1))
    cycle = cycle_of(partner_on_file(required_inputs=["outbound", "acks", "eligible"]))
    add(cycle, Block.OUTBOUND, tx())
    seen = []
    for today in day(7, 3), day(7, 4), day(7, 9), day(7, 10):
        tick(today)
        seen.append(worked(cycle).status)
    assert seen == ["open", "awaiting_input", "awaiting_input", "overdue"]
    assert cycle.missing_inputs == ["acks", "eligible"]

    declare_the_rest_empty(cycle)
    tick(day(7, 10))
    tick(day(7, 11))

    assert (worked(cycle).status, cycle.verdict) == ("done", "MISSING")
    assert Run.objects.get().checked == ["eligible"]


def test_a_run_is_refused_while_an_input_is_awaited():
    with pytest.raises(ValidationError, match="outbound, acks, inbound, log"):
        request_run(cycle_of(partner_on_file(required_inputs=[])), by=BY)


def test_an_early_run_is_as_at_today_and_is_repeated_when_as_at_comes(tick, today):
    cycle = cycle_of(partner_on_file())
    add(cycle, Block.OUTBOUND, tx(on=30))
    declare_the_rest_empty(cycle)
    today(day(7, 1))
    request_run(cycle, by=BY)
    assert (worked(cycle).current_run.as_at, cycle.verdict) == (day(7, 1), "RECONCILED")

    tick(day(7, 4))

    assert (worked(cycle).current_run.as_at, cycle.verdict) == (day(7, 4), "MISSING")


def test_moving_as_at_runs_the_cycle_again(tick):
    cycle = cycle_of(partner_on_file())
    add(cycle, Block.OUTBOUND, tx(on=30))
    declare_the_rest_empty(cycle)
    tick(day(7, 4))

    change_as_at(cycle, day(7, 1), by=BY, reason="the exports were taken on 1 July")

    assert worked(cycle).current_run.answer["pending"] == ["TX-1"]


def test_withdrawing_a_declaration_takes_away_the_pass(tick):
    cycle = cycle_of(partner_on_file())
    add(cycle, Block.OUTBOUND, tx())
    add(cycle, Block.ACKS, ack())
    declared = declare_empty(cycle, Block.INBOUND, by=BY)
    declare_the_rest_empty(cycle)
    tick(day(7, 4))
    assert worked(cycle).gate == "PASS"

    withdraw_declaration(declared, by=BY, reason="there were some after all")

    assert (worked(cycle).status, cycle.gate) == ("awaiting_input", "")


def test_the_digest_goes_once_a_day_to_the_tenants_own_members(
    tick, mailoutbox, viewer, other_tenant
):
    reconcile(tx(), partner="PTR-1")
    partner_on_file("PTR-2", first_cycle_start=day(6, 1))
    with tenant_scope(other_tenant):
        reconcile(tx(), ack(), partner="THEIRS")

    tick(day(7, 20))
    tick(day(7, 20))

    assert sorted(mail.to for mail in mailoutbox) == [["owner@example.com"], [viewer.email]]
    assert mailoutbox[0].subject == "[cxr] Acme Pharma: 2 cycles need attention"
    body = mailoutbox[0].body
    assert "PTR-1, 2026-06-01 to 2026-06-30: MISSING, 1 open finding" in body
    assert "PTR-2, 2026-06-01 to 2026-06-30: overdue (outbound, acks, inbound, log)" in body
    assert "MAH" not in body


def test_another_app_s_section_is_enough_for_a_digest(tick, mailoutbox, monkeypatch):
    monkeypatch.setattr(digest, "_sources", list(digest._sources))
    digest.add_section(lambda: digest.Section("1 change is overdue", ["PRD-1, Germany"]))
    tick(day(7, 20))
    assert mailoutbox[0].subject == "[cxr] Acme Pharma: 1 change is overdue"
    assert "PRD-1, Germany" in mailoutbox[0].body
