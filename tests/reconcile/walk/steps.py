"""What a hurried desk may do next. A step says what it does, then does it, and may be refused."""

from dataclasses import replace

from agreements.models import Partner
from cxr_site.files.problems import BadInputError
from cxr_site.tenancy.actors import Actor
from reconcile.models import Finding
from reconcile.services.findings.changes import change_findings
from reconcile.services.review.decisions import undecided, withdraw_decision
from reconcile.services.review.notes import withdraw_note
from reconcile.signoff import readiness, services
from tests.reconcile.signoff.kit import sign_off
from tests.reconcile.walk.desk import cycles, key_of
from tests.reconcile.walk.world import FAULTS, MONTHS

WEIGHTS = {
    "upload": 8,
    "upload_for_the_wrong_month": 2,
    "repeat": 1,
    "renumber": 2,
    "correct": 4,
    "withdraw": 1,
    "add_partner": 2,
    "name_partner": 1,
    "dismiss_name": 1,
    "note": 3,
    "decide": 6,
    "take_back": 1,
    "close": 2,
    "reopen_finding": 1,
    "sign": 3,
    "reopen_cycle": 1,
}


class NothingToDoError(Exception):
    pass


class Steps:
    def __init__(self, desk, world, say):
        self.desk, self.world, self.say, self.random = desk, world, say, world.random

    def pick(self, things):
        if not (things := list(things)):
            raise NothingToDoError
        return self.random.choice(things)

    def lacking(self):
        """Exports that the desk has yet to give, by month and partner."""
        given = {export.topic for export in self.desk.exports.values()}
        partners = [None] if self.world.is_exported_together else on_file()
        months = ([(m, block, p) for block in self.world.blocks] for m in MONTHS for p in partners)
        return list(filter(None, ([t for t in topics if t not in given] for topics in months)))

    def give(self, export, month=None, replaces=None, **said):
        how = f"in place of file {replaces.pk}" if replaces else f"for {month or 'its own dates'}"
        self.say(f"{export.name} {how}")
        self.desk.upload(export, month, replaces, **said)

    def insist(self, export):
        """If it is refused, do as the refusal says."""
        try:
            self.give(export, export.month)
        except BadInputError:
            self.desk.upload(replace(export, ids="none"), export.month, alongside=True)

    def tidy(self):
        """A run fails when files contradict each other: take out those that are out of date."""
        for file, export in list(self.desk.exports.items()):
            if export != self.world.export(*export.topic):
                self.desk.withdraw(file)

    def upload(self):
        lacking = self.lacking()
        topics = self.pick(lacking[:1] * 4 + lacking)
        month = self.pick([None, topics[0][0]])
        for topic in topics[: self.pick([1, None, None, None])]:
            self.give(self.world.export(*topic), month)

    def upload_for_the_wrong_month(self):
        topics = self.pick(self.lacking())
        month = self.pick(each for each in MONTHS if each != topics[0][0])
        for topic in topics:
            self.give(self.world.export(*topic), month)

    def repeat(self):
        self.give(self.pick(self.desk.exports.values()), self.pick([None, *MONTHS]))

    def renumber(self):
        file, export = self.pick(self.desk.exports.items())
        again = self.world.export(*export.topic, shuffled=True)
        self.give(again, replaces=self.pick([file, file, None]))

    def correct(self):
        file, export = self.pick(self.desk.exports.items())
        rows = [row for row in export.rows if row in self.world.rows]
        # Each partner keeps a row in each export: one with none would be a person's nil return.
        rows = [row for row in rows if not 8 <= row.day.day <= 23 or row.day.year > 2025]
        if rows and self.random.random() < 0.7:
            self.world.correct(row := self.pick(rows))
            self.say(f"{row.case} of {row.day}")
        else:
            partner = export.partner or self.pick(on_file())
            self.world.add_case(partner, export.month, self.pick(FAULTS))
        again, replaces = self.world.export(*export.topic), self.pick([file, file, None])
        # A signed cycle's file cannot be replaced.
        is_signed = file.inputs.filter(complete=True, cycle__frozen=True).exists()
        self.give(again, replaces=replaces, alongside=is_signed)

    def withdraw(self):
        file = self.pick(self.desk.exports)
        self.say(f"file {file.pk}, {file}")
        self.desk.withdraw(file)

    def add_partner(self):
        self.say(code := self.pick(each for each in self.world.partners if each not in on_file()))
        self.desk.add_partner(code)

    def name_partner(self):
        misspelt = {row.partner for row in self.world.rows if row.misspelt} - self.desk.spellings
        self.say(code := self.pick(each for each in on_file() if each in misspelt))
        self.desk.name_partner(code)

    def dismiss_name(self):
        misspelt = {row.partner for row in self.desk.rows() if row.misspelt} - self.desk.spellings
        self.say(code := self.pick(sorted(misspelt)))
        self.desk.dismiss_name(code)

    def note(self):
        cycle = self.pick(cycles(frozen=False, current_run__isnull=False))
        rows = sorted(cycle.current_run.rows.exclude(block="log"), key=lambda row: row.identity)
        row = self.pick(rows + [each for each in rows if each.kinds] * 10)
        words = self.pick(["{} was withdrawn.", "{} was made in error.", "Chased them about {}."])
        by_id = row.block == "acks" or self.random.random() < 0.6
        self.say(f"{cycle}: {words.format(row.row_id if by_id else row.case)} ({row.case})")
        self.desk.write(cycle, words, key_of(cycle, row), row.row_id if by_id else None)

    def decide(self):
        cycle = self.pick(cycles(frozen=False, review_count__gt=0))
        entries = list(undecided(cycle).filter(pk__in=cycle.current_run.review.values("pk")))
        for entry in self.pick([entries, [self.pick(entries)]]):
            choice = self.random.randrange(len(entry.choices))
            self.say(f"{cycle}: {entry}: {entry.choices[choice]['label']}")
            self.desk.decide(cycle.current_run, entry, choice)

    def take_back(self):
        decisions = [(withdraw_decision, each.decision) for each in self.desk.standing_decisions()]
        notes = [(withdraw_note, each.note) for each in self.desk.standing_notes()]
        withdraw, what = self.pick(decisions + notes)
        self.say(f"{what.cycle}: {what}")
        withdraw(what, by=self.desk.by, reason="A second thought")

    def close(self):
        finding = self.pick(Finding.objects.unclosed().order_by("case", "kind", "identity"))
        self.say(f"{finding.case} {finding.kind}")
        self.desk.close(finding)

    def reopen_finding(self):
        finding = self.pick(self.desk.closed)
        self.say(f"{finding.case} {finding.kind}")
        self.desk.reopen(finding)

    def sign(self):
        desk, ready = self.desk, cycles(frozen=False, status="done", review_count=0)
        self.say(cycle := self.pick(ready[:1] * 2 + ready))
        change_findings(readiness.findings_of(cycle.current_run), by=desk.by, owner=desk.analyst)
        desk.signatures[cycle] = sign_off(cycle, desk.analyst, desk.approver)

    def reopen_cycle(self, cycle=None):
        self.say(cycle := cycle or self.pick(self.desk.signatures))
        by = Actor.for_user(self.desk.approver)
        services.reopen(self.desk.signatures[cycle], by=by, reason="A late report")
        del self.desk.signatures[cycle]


def on_file():
    return sorted(Partner.objects.values_list("code", flat=True))
