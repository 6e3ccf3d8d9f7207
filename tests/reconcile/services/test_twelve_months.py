"""A simulated year through the service's own cycles: one partner by files and the schedule, and two
by packs. Each month the desk closes what was found, so that the next must find its own faults.
"""

import re
from collections import Counter
from pathlib import Path

import pytest

from agreements.contract.procedures import BASE, EXTENDED, OPTIONAL_BLOCKS
from cxr_site.jobs import queue as jobs
from reconcile.engine.records import ID_PREFIXES
from reconcile.models import Cycle, Finding, ReviewEntry
from reconcile.services.cycles import schedule
from reconcile.services.findings.changes import change_findings
from tests.reconcile.services.kit import BY, add, partner_on_file, upload
from tests.reconcile.services.simulated_year import AS_AT_OFFSETS, FAULTS, months, simulate

pytestmark = pytest.mark.usefixtures("tenant")

SEED = 2026
BY_FILES = "PTR-1"
MANUAL = Path(__file__).parents[3] / "docs" / "service.md"


def live_through(year, procedure, today):
    optional = OPTIONAL_BLOCKS if procedure == EXTENDED else ()
    blocks = {p: b for b, p in ID_PREFIXES.items() if b in optional or b not in OPTIONAL_BLOCKS}
    partner_on_file(
        BY_FILES,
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
                rows.get(row.id.partition("-")[0], []).append(row)
            if partner == BY_FILES:
                schedule.tick()
                cycle = Cycle.objects.get(partner__code=partner, end=month.end)
                for prefix, block in blocks.items():
                    add(cycle, block, *rows[prefix])
                schedule.tick()
            else:
                period = {"cycle_start": month.start, "cycle_end": month.end, "as_at": month.as_at}
                printed = [row for block in rows.values() for row in block]
                upload(*printed, month=period, partner=partner, procedure=procedure, given=optional)
        jobs.work_pending()
        change_findings(Finding.objects.unclosed(), by=BY, status="closed", reason="followed up")


def gates():
    done = Cycle.objects.filter(status="done").values_list("partner__code", "end", "gate")
    return {(partner, end): gate for partner, end, gate in done}


def test_every_planted_fault_is_reported_in_its_month_and_only_those_months_are_blocked(today):
    year = simulate(SEED, with_faults=True)
    assert {fault.name for fault in year.faults} == set(FAULTS)

    live_through(year, EXTENDED, today)

    expected = {
        (fault.partner, month.end, fault.case, kind)
        for fault in year.faults
        for kind, month in fault.findings
    }
    found = Finding.objects.values_list("partner__code", "first_cycle__end", "case", "kind")
    assert sorted(found) == sorted(expected)
    blocked = {finding[:2] for finding in expected}
    assert gates() == {
        (partner, month.end): "BLOCK" if (partner, month.end) in blocked else "PASS"
        for partner in AS_AT_OFFSETS
        for month in months(partner)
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
