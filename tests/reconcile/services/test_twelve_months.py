"""A simulated year through the service's own cycles: one partner by files and the schedule, and two
by packs. Each month the desk closes what was found, so that the next must find its own faults.
"""

import re
from collections import Counter
from dataclasses import replace
from datetime import UTC, date, datetime, time
from pathlib import Path
from types import SimpleNamespace

import pytest

from agreements.contract.procedures import BASE, EXTENDED, OPTIONAL_BLOCKS, Block
from agreements.contract.terms import Window
from cxr_site.jobs import queue as jobs
from cxr_site.tenancy.scope import current_tenant
from reconcile.engine.records import ID_PREFIXES, CaseRow, Seriousness
from reconcile.models import Cycle, Finding, ReviewEntry
from reconcile.month.summary import Month
from reconcile.oversight.figures import LATE, MISSED, NOT_DUE, ON_TIME, Oversight
from reconcile.services.cycles import schedule
from reconcile.services.findings.changes import change_findings
from reconcile.services.runs import execution
from tests.builders import terms
from tests.reconcile.services import year_in_figures as counted
from tests.reconcile.services.kit import BY, add, partner_on_file, upload
from tests.reconcile.services.simulated_year import (
    AS_AT_OFFSETS,
    FATAL,
    FAULTS,
    YEAR,
    months,
    simulate,
)

pytestmark = [pytest.mark.usefixtures("tenant"), pytest.mark.slow]

SEED = 2026
BY_FILES = "PTR-1"
WRAPPING = "GB-ACME-"
MANUAL = Path(__file__).parents[3] / "docs" / "benchmarks.md"


def as_the_base_sees(row):
    """The base procedure has no status and no fatal tier."""
    if not isinstance(row, CaseRow):
        return row
    tier = Seriousness.SERIOUS if row.seriousness is Seriousness.FATAL else row.seriousness
    return replace(row, seriousness=tier, unsent=None)


def export(cycle, block, rows, wrapping):
    """As a safety database and a gateway write them."""
    more = {}
    if block is Block.OUTBOUND:
        more["Report Status"] = ["Transmission Failed" if r.unsent else "Submitted" for r in rows]
        more["Fatal?"] = ["Yes" if r.seriousness is Seriousness.FATAL else "No" for r in rows]
        rows = list(map(as_the_base_sees, rows))
    elif block is Block.ACKS:
        rows = [replace(row, reference=wrapping + row.reference) for row in rows]
    add(cycle, block, *rows, more=more)


def live_through(year, procedure, today):
    optional = OPTIONAL_BLOCKS if procedure == EXTENDED else ()
    blocks = {p: b for b, p in ID_PREFIXES.items() if b in optional or b not in OPTIONAL_BLOCKS}
    is_extended = procedure == EXTENDED
    agreed = terms(fatal=Window(FATAL) if is_extended else None)
    partner_on_file(
        BY_FILES,
        agreed,
        number_rules=[f"ignore the prefix {WRAPPING}"] * is_extended,
        procedure=procedure,
        first_cycle_start=next(months(BY_FILES)).start,
        as_at_offset=AS_AT_OFFSETS[BY_FILES],
        required_inputs=list(map(str, blocks.values())),
    )
    for each_partners in zip(*map(months, AS_AT_OFFSETS), strict=True):
        for partner, month in zip(AS_AT_OFFSETS, each_partners, strict=True):
            today(month.as_at)
            rows = {prefix: [] for prefix in blocks}
            for row in year.rows_of(partner, month):
                rows.get(row.id.partition("-")[0], []).append(
                    row if is_extended else as_the_base_sees(row)
                )
            if partner == BY_FILES:
                schedule.tick()
                cycle = Cycle.objects.get(partner__code=partner, end=month.end)
                for prefix, block in blocks.items():
                    export(cycle, block, rows[prefix], WRAPPING * is_extended)
                schedule.tick()
            else:
                period = {"cycle_start": month.start, "cycle_end": month.end, "as_at": month.as_at}
                printed = [row for block in rows.values() for row in block]
                upload(
                    *printed,
                    month=period,
                    partner=partner,
                    procedure=procedure,
                    given=optional,
                    terms=agreed,
                )
        jobs.work_pending()
        change_findings(Finding.objects.unclosed(), by=BY, status="closed", reason="followed up")


def gates():
    done = Cycle.objects.filter(status="done").values_list("partner__code", "end", "gate")
    return {(partner, end): gate for partner, end, gate in done}


def test_every_planted_fault_is_reported_in_its_month_and_only_those_months_are_blocked(
    today, monkeypatch
):
    def noon():
        return datetime.combine(current_tenant().today(), time(12), UTC)

    monkeypatch.setattr(execution, "timezone", SimpleNamespace(now=noon))
    year = simulate(SEED, with_faults=True)
    assert {fault.name for fault in year.faults} == set(FAULTS)

    live_through(year, EXTENDED, today)

    expected = {(f.partner, f.month.end, f.case, f.kind) for f in counted.findings_of(year)}
    found = Finding.objects.values_list("partner__code", "first_cycle__end", "case", "kind")
    assert sorted(found) == sorted(expected)
    blocked = {finding[:2] for finding in expected}
    assert gates() == {
        (partner, month.end): "BLOCK" if (partner, month.end) in blocked else "PASS"
        for partner in AS_AT_OFFSETS
        for month in months(partner)
    }
    assert_oversight_equals_a_count_of(year, today)


def assert_oversight_equals_a_count_of(year, today):
    """In February, with the findings worked on, and nothing run for January."""
    causes = {"MISSING": Finding.Cause.GATEWAY, "LATE": Finding.Cause.OUR_PROCESS}
    for kind, cause in causes.items():
        change_findings(Finding.objects.filter(kind=kind), by=BY, cause=cause)
    excused = {fault.case for fault in year.faults if fault.name in ("late", "logged late")}
    reopened = Finding.objects.filter(first_cycle__end__month__gte=6).exclude(kind="MISSING")
    change_findings(reopened, by=BY, status="open", reason="It came up again")
    let_off = Finding.objects.filter(kind="LATE", case__in=excused)
    change_findings(let_off, by=BY, status="closed", excused=True, reason="An outage")
    today(now := date(YEAR + 1, 2, 7))
    schedule.tick()

    oversight = Oversight(Month(date(YEAR, 1, 1)), Month(now.replace(day=1)))
    said = {
        section.key: {line.label: [each.value for each in line.figures] for line in section.lines}
        for section in oversight.sections
    }
    found = counted.findings_of(year)
    still_open = [
        each
        for each in found
        if each.month.end.month >= 6 and each.kind != "MISSING" and each.case not in excused
    ]
    labels = {kind: cause.label for kind, cause in causes.items()}
    tallies = [
        Counter(labels.get(each.kind, "Not known") for each in some) for some in (found, still_open)
    ]
    by_partner = counted.rates_by_way(year, lambda row: row.partner)
    assert said == {
        "rates": counted.rates_by_tier(year, excused),
        "months": counted.rates_by_way(year, lambda row: f"{row.month.end:%B %Y}"),
        "partners": {
            code: [*rates, code == BY_FILES, sum(each.partner == code for each in still_open)]
            for code, rates in by_partner.items()
        },
        # All three are run on PTR-3's AS AT date, which is a day past PTR-1's five of grace.
        "cycles": {ON_TIME: [24, 0], LATE: [12, 0], MISSED: [1, 0], NOT_DUE: [1, 0]},
        "causes": {
            label: [tally[label] for tally in tallies]
            for label in [*Finding.Cause.labels, "Not known"]
        },
        "ages": counted.ages(still_open, now),
    }


def test_a_faultless_year_raises_no_finding_and_no_review_entry(today):
    live_through(simulate(SEED, with_faults=False), EXTENDED, today)

    assert Counter(gates().values()) == {"PASS": 36}
    assert (Finding.objects.count(), ReviewEntry.objects.count()) == (0, 0)


def test_the_manual_says_how_many_of_the_same_faults_the_base_procedure_misses(today):
    year = simulate(SEED, with_faults=True)

    live_through(year, BASE, today)

    reported = set(Finding.objects.values_list("case", flat=True))
    planted = Counter(fault.name for fault in year.faults)
    missed = Counter(fault.name for fault in year.faults if fault.case not in reported)
    figures = {name: (planted[name], missed[name]) for name in FAULTS}
    figures["all"] = (planted.total(), missed.total())
    table = re.findall(
        r"^\| ([a-z -]+) \| (\d+) \| 0 \| (\d+) \|$", MANUAL.read_text(), re.M | re.I
    )
    assert {name.lower(): (int(a), int(b)) for name, a, b in table} == figures
