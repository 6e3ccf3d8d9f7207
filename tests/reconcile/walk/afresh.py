"""What a new tenant makes of a desk's final files, notes, decisions and closures."""

from dataclasses import replace

from agreements.models import Partner
from cxr_site.tenancy.scope import tenant_scope
from cxr_site.tenancy.tenants import create_tenant
from reconcile.models import Finding, RunRow
from reconcile.services.review.decisions import decide
from reconcile.services.review.named_rows import effect_in
from tests.reconcile.services.kit import BY
from tests.reconcile.walk.desk import Desk, Written, cycles, row_of


def findings_by_cycle():
    return {
        str(cycle): sorted(
            (each.finding.case, each.kind, each.days)
            for each in cycle.current_run.findings.select_related("finding")
        )
        for cycle in cycles(status="done")
    }


def standing_findings():
    """The desk's list of work, less what stays on it only until a note has been reviewed."""
    found = Finding.objects.unclosed().filter(outcome=Finding.Outcome.STANDS)
    return sorted((*row_of(each), each.kind) for each in found if not _awaits_a_note(each))


def _awaits_a_note(finding):
    run = finding.cycle.current_run
    is_stated = finding.sightings.filter(run=run).exists()
    row = run.rows.filter(identity=finding.identity).first()
    choices = [choice for entry in run.review.filter(kind="note") for choice in entry.choices]
    at_stake = {*run.notes_clear, *(each for choice in choices for each in choice["adds"])}
    return bool(choices and row) and not is_stated and f"{row.row_id}:{finding.kind}" in at_stake


def afresh(old, slug, finish_runs):
    partners = list(Partner.objects.values_list("code", flat=True))
    notes = [(str(each.note.cycle), each) for each in old.standing_notes()]
    decisions = [
        (str(each.decision.cycle), each)
        for each in old.standing_decisions()
        if not _cycle(str(each.decision.cycle)).current_run.why_lapsed(each.decision.pk)
    ]
    closed = {(key, finding.kind) for finding, key in old.closed.items()}
    tenant = create_tenant(slug, name="Acme Pharma", owner=old.approver, by=BY, reader="vocabulary")
    with tenant_scope(tenant):
        desk = Desk(tenant, old.blocks)
        for code in partners:
            desk.add_partner(code)
        for code in old.spellings:
            desk.name_partner(code)
        for export in reversed(dict.fromkeys(reversed(old.exports.values()))):  # as last given
            desk.upload(replace(export, ids="none"), export.month, alongside=True)
        finish_runs()
        written = {}
        for name in map(str, cycles()):
            for each in (each for its_cycle, each in notes if its_cycle == name):
                written[each] = _write_again(desk, _cycle(name), each)
            finish_runs()
            for each in (each for its_cycle, each in decisions if its_cycle == name):
                _decide_again(desk, _cycle(name), each, written)
                finish_runs()
            for finding in Finding.objects.unclosed():
                if (row_of(finding), finding.kind) in closed:
                    desk.close(finding)
                    finish_runs()
        return findings_by_cycle(), standing_findings()


def _cycle(name):
    return next(each for each in cycles() if str(each) == name)


def _write_again(desk, cycle, old):
    """It names the row by the id that this tenant has for it."""
    _, block, case, day = old.about
    if not old.by_id:
        return desk.write(cycle, old.words, old.about)
    # The row may have been this cycle's only while its own was signed.
    runs = [each.current_run for each in cycles(partner=cycle.partner, end__lte=cycle.end)]
    found = (RunRow.objects.of(run).filter(block=block, case=case, date=day) for run in runs[::-1])
    row = next((rows.first() for rows in found if rows), None)
    return row and desk.write(cycle, old.words, old.about, row.row_id)


def _decide_again(desk, cycle, old, written):
    run, decision = cycle.current_run, old.decision
    if isinstance(old.about, Written):
        ids = dict(run.rows.values_list("identity", "row_id"))
        ids = {old_id: ids.get(identity) for old_id, identity in decision.rows.items()}
        effects = [effect_in(ids, each) for each in decision.engine_effects]
        if again := written.get(old.about):
            decide(cycle, again.note.as_engine().id, by=desk.by, reason="Again", effects=effects)
    elif old.about:
        for entry in run.review.filter(kind=decision.kind):
            offered = [_gist(choice["effects"]) for choice in entry.choices]
            if desk.subject_of(run, entry) == old.about and _gist(decision.effects) in offered:
                desk.decide(run, entry, offered.index(_gist(decision.effects)))


def _gist(effects):
    return [(each["effect"], each.get("case")) for each in effects]
