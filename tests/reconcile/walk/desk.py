"""A tenant, what its people have done to it, and their own memory of that."""

from dataclasses import dataclass
from datetime import date

from django.test import Client
from rest_framework.test import APIClient

from agreements.contract.procedures import Block
from agreements.contract.terms import Window
from agreements.models import Partner
from cxr_site.accounts.models import User
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.api_keys import create_api_key
from cxr_site.tenancy.members import add_member
from cxr_site.tenancy.roles import Role
from reconcile.models import AddedNote, Cycle, Decision, Finding, RunRow
from reconcile.services.findings.changes import change_findings
from reconcile.services.intake import files, unplaced
from reconcile.services.intake.uploads import meant_for
from reconcile.services.review.decisions import decide
from reconcile.services.review.notes import add_note
from tests.builders import terms
from tests.conftest import PASSWORD
from tests.reconcile.services.kit import BY, partner_on_file
from tests.reconcile.walk.world import ANSWER_DAYS, DAYS_TO_AS_AT, SEND_DAYS


@dataclass(frozen=True)
class Written:
    note: AddedNote
    words: str  # with {} for what it names
    about: tuple  # a row's key
    by_id: bool


@dataclass(frozen=True)
class Decided:
    decision: Decision
    about: object  # a `Written`, a row's key, or None for the cycle


class Desk:
    def __init__(self, tenant, blocks):
        self.blocks = blocks
        self.analyst, self.approver = (_member(tenant, r) for r in (Role.ANALYST, Role.APPROVER))
        self.by = Actor.for_user(self.analyst)
        self.browser, self.api = Client(), APIClient()
        self.browser.force_login(self.analyst)
        _, secret = create_api_key("viewer key", Role.VIEWER, by=BY)
        self.api.credentials(HTTP_AUTHORIZATION=f"Bearer {secret}")
        self.exports = {}  # by standing file
        self.spellings = set()  # partners whose other name is known
        self.notes, self.decisions = [], []
        self.closed = {}  # by finding, its row's key
        self.signatures = {}  # by cycle

    def add_partner(self, code):
        windows = {"acknowledgement": Window(ANSWER_DAYS), "logging": Window(ANSWER_DAYS)}
        agreed = terms(effective=date(2025, 1, 1), serious=Window(SEND_DAYS), **windows)
        cadence = "quarterly" if code == "QUARTERLY" else "monthly"
        partner_on_file(
            code, agreed, as_at_offset=DAYS_TO_AS_AT, cadence=cadence, required_inputs=self.blocks
        )

    def name_partner(self, code):
        unplaced.name_partner(f"{code} Holdings", Partner.objects.get(code=code), by=self.by)
        self.spellings.add(code)

    def dismiss_name(self, code):
        unplaced.name_partner(f"{code} Holdings", None, by=self.by)

    def upload(self, export, month=None, replaces=None, **said):
        """`month` is the one chosen on the form."""
        if replaces:
            file = files.replace_file(replaces, export.data, export.name, by=self.by, reason="New")
        else:
            partner = Partner.objects.filter(code=export.partner).first()
            said |= {"block": Block(export.block), "all_partners": export.partner is None}
            said |= meant_for(partner, month)
            file = files.add_file(export.data, export.name, by=self.by, **said)
        self.exports.pop(replaces, None)
        self.exports.pop(file.replaces, None)
        self.exports[file] = export

    def withdraw(self, file):
        files.withdraw_file(file, by=self.by, reason="The wrong file")
        del self.exports[file]

    def write(self, cycle, words, about, row_id=None):
        text, author = words.format(row_id or about[2]), f"desk {len(self.notes)}"
        note = add_note(cycle, text, by=self.by, author=author)
        self.notes.append(Written(note, words, about, bool(row_id)))
        return self.notes[-1]

    def subject_of(self, run, entry):
        if entry.kind == "note":
            author = run.notes.get(key=entry.key).author  # its text follows its rows' ids
            return next(each for each in self.notes if each.note.author == author)
        row = run.rows.filter(row_id=entry.subject).first()
        return row and key_of(run.cycle, row)

    def decide(self, run, entry, choice):
        made = decide(run.cycle, entry.key, by=self.by, reason="Checked", choice=choice, seen=run)
        self.decisions.append(Decided(made, self.subject_of(run, entry)))

    def close(self, finding):
        change_findings(finding, by=self.by, status=Finding.Status.CLOSED, reason="Dealt with")
        finding.refresh_from_db()
        if finding.closed_by:  # a run may have closed it first
            self.closed[finding] = row_of(finding)

    def reopen(self, finding):
        change_findings(finding, by=self.by, status=Finding.Status.OPEN, reason="Not yet")
        del self.closed[finding]

    def rows(self):
        return {row for export in self.exports.values() for row in export.rows}

    def standing_notes(self):
        standing = set(AddedNote.objects.standing())
        return [each for each in self.notes if each.note in standing]

    def standing_decisions(self):
        standing = set(Decision.objects.standing())
        return [each for each in self.decisions if each.decision in standing]


def cycles(**filters):
    found = Cycle.objects.filter(**filters).select_related("partner", "current_run")
    return list(found.order_by("end", "partner__code"))


def key_of(cycle, row):
    return cycle.partner.code, row.block, row.case, row.date


def row_of(finding):
    return key_of(finding, RunRow.objects.filter(identity=finding.identity).first())


def _member(tenant, role):
    user = User.objects.create_user(f"{role}@{tenant.slug}.example.com", PASSWORD)
    add_member(user, role, by=BY)
    return user
