"""What must hold after every step, whether or not its runs have been done."""

import re
from collections import Counter
from io import BytesIO

from django.core.cache import caches
from openpyxl import load_workbook
from pypdf import PdfReader

from reconcile.models import FileShare, SourceFile
from reconcile.services.intake import unplaced
from reconcile.services.intake.account import account_of
from reconcile.signoff.readiness import changes_since
from tests.reconcile.views.kit import words
from tests.reconcile.walk import world
from tests.reconcile.walk.desk import Written, cycles, key_of


def each_row_is_accounted_for(desk):
    assert set(SourceFile.objects.filter(withdrawn_at=None)) == set(desk.exports)
    answered = {cycle: _rows_in(cycle) for cycle in cycles(status="done") if cycle.gate}
    accounts = account_of(FileShare.objects.standing().select_related("partner", "file"))
    waiting = Counter()
    for file, export in desk.exports.items():
        account = [went for went in accounts if went.share.file == file]
        assert sum(went.rows for went in account) == len(export.rows), file
        waiting[file] = sum(
            went.rows for went in account if went.why and not went.share.set_aside_by
        )
        for row in export.rows:
            places = [went for went in account if _could_hold(went, row, desk)]
            assert any(
                went.why or went.cycle not in answered or row.key in answered[went.cycle]
                for went in places
            ), f"{row} is not where {file} says: {[went.cycle for went in places]}"
    listed = Counter()
    for went in unplaced.waiting():
        listed[went.share.file] += went.rows
    assert listed == waiting, "unplaced rows are not listed"


def _could_hold(went, row, desk):
    partner = went.share.partner
    is_known = not row.misspelt or row.partner in desk.spellings
    is_its = is_known and partner.code == row.partner if partner else went.share.named == row.named
    return is_its and went.first <= row.day <= went.last


def _rows_in(cycle):
    return {key_of(cycle, row) for row in cycle.current_run.rows}


def no_broken_cycle_passes(desk):
    """Gives how many pass."""
    passing = cycles(gate="PASS")
    for cycle in passing:
        faults = list(_faults(cycle, desk))
        if cycle.frozen:  # it cannot change, so it must say that something else has
            assert not faults or any(changes_since(cycle.current_run)), f"signed {cycle}: {faults}"
        else:
            assert not faults, f"{cycle} passes: {faults}"
    return len(passing)


def _faults(cycle, desk):
    code = cycle.partner.code
    decided = [
        each
        for each in desk.standing_decisions()
        if each.decision.cycle.partner_id == cycle.partner_id
        and each.decision.cycle.end <= cycle.end
    ]
    accepted = {each.decision.kind for each in decided if each.decision.cycle == cycle}
    rows = [row for row in desk.rows() if row.partner == code]
    nameless = [row for row in rows if row.misspelt and code not in desk.spellings]
    rows = [row for row in rows if row not in nameless]
    if accepted.isdisjoint({"unplaced", "set-aside"}):
        astray = [row for row in rows if row.day.year > 2025 and cycle.start == row.month]
        astray += [row for row in nameless if cycle.start <= row.day <= cycle.end]
        yield from (f"{row.case} is in no cycle" for row in astray)
    if "cover" not in accepted:
        given = {e.topic[:2] for e in desk.exports.values() if e.partner in (None, code)}
        months = [month for month in world.MONTHS if cycle.start <= month <= cycle.end]
        needed = {(month, block) for month in months for block in desk.blocks}
        yield from (f"no export of {block} for {month}" for month, block in needed - given)

    settled = set(_settled_cases(decided, desk))
    if any(each.decision.kind == "question" for each in decided):
        # Of exports that disagree about a row, a person chose the last of the row's own month.
        own = {r.key: r.day0 for e in desk.exports.values() for r in e.rows if r.month == e.month}
        rows = [row for row in rows if own.get(row.key, row.day0) == row.day0]
    for row in world.late(rows):
        if row.day <= cycle.end and row.case not in settled and not _is_anothers(row, cycle):
            yield f"{row.case} is late on {row.day}"
    closed = {key[2] for finding, key in desk.closed.items() if finding.kind == "MISSING"}
    for row in world.unanswered(rows, cycle.as_at):
        is_closed = row.case in closed and row.day < cycle.start
        if row.day <= cycle.end and row.case not in settled and not is_closed:
            yield f"{row.case} of {row.day} is unanswered"


def _settled_cases(decided, desk):
    """Those that a person took out, or gave an acknowledgement that is still there."""
    notes, keys = desk.standing_notes(), {row.key for row in desk.rows()}
    for each in decided:
        if not each.decision.effects:
            continue
        if isinstance(each.about, Written):
            if each.about in notes and each.about.about[1] != "acks":
                yield each.about.about[2]
        elif each.about in keys:
            yield from (effect.get("case") for effect in each.decision.effects)


def _is_anothers(row, cycle):
    """Whether an earlier cycle states this lateness, or it is of one that has yet to run."""
    if row.day0 and row.day >= cycle.start:
        return False
    for each in cycles(partner=cycle.partner, end__lt=cycle.end):
        run = each.current_run
        if run is None and each.start <= row.day <= each.end:
            return True
        if run and run.findings.filter(finding__case=row.case, kind="LATE").exists():
            return True
        if run and each.review_count:  # a note would clear it, and waits for a person
            ids = run.rows.filter(case=row.case).values_list("row_id", flat=True)
            if any(f"{row_id}:LATE" in run.notes_clear for row_id in ids):
                return True
    return False


def screen_api_and_exports_agree(desk, seen):
    """`seen` has the states that were looked at before."""
    caches["throttle"].clear()
    for cycle in desk.api.get("/api/v1/cycles/").json()["results"]:
        if (state := str(cycle)) not in seen:
            seen.add(state)
            _agree(cycle, desk)


def _agree(cycle, desk):
    page = words(desk.browser.get(f"/cycles/{cycle['id']}/"))
    heading = re.split(r" \d+ \w+ \d{4} to ", page)[0]
    is_reconciled = cycle["gate"] == "PASS" and not cycle["vanished_findings"]
    assert ("Reconciled" in heading) == is_reconciled, (heading, cycle)
    if not (run := cycle["current_run"]):
        return
    said = desk.api.get(f"/api/v1/runs/{run}/statement/").json()
    assert said["gate"] == cycle["gate"], (said, cycle)
    assert (said["result"] == "Reconciled") == is_reconciled, (said, cycle)
    if not cycle["gate"]:
        return
    assert said["result"] in heading
    assert sum(map(int, re.findall(r"(\d+) pending", page))) == said["pending"], page
    listed = desk.api.get(f"/api/v1/findings/?run={run}").json()["results"]
    findings = sorted((each["row_id"], each["kind"], each["days"]) for each in listed)
    assert Counter(kind for _, kind, _ in findings) == Counter(said["findings"])
    assert sum(each["status"] != "closed" for each in listed) == cycle["open_findings"], cycle

    book = load_workbook(_download(desk, f"/runs/{run}/workbook.xlsx"), read_only=True)
    facts = {line[0]: line[1] for line in book["Summary"].values if len(line) > 1}
    assert (facts["Result"], facts["Gate"]) == (said["result"], said["gate"])
    assert facts["Pending rows"] == said["pending"]
    kinds = said["findings"].keys()
    lines = [line[:3] for line in book["Findings"].values if len(line) > 2 and line[1] in kinds]
    assert sorted(lines) == findings

    pages = PdfReader(_download(desk, f"/runs/{run}/report.pdf")).pages
    report = " ".join(" ".join(each.extract_text() for each in pages).split())
    for fact in said["result"], f"Gate {said['gate']}", f"Pending rows {said['pending']} ":
        assert fact in report, (fact, report)
    assert all(each["case"] in report for each in listed), report


def _download(desk, address):
    response = desk.browser.get(address)
    assert response.status_code == 200, address
    return BytesIO(response.getvalue())
