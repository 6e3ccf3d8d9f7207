"""How a month stands. A cycle belongs to the month in which it ends."""

from calendar import monthrange
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, Self

from django.db.models import QuerySet
from django.http import Http404

from agreements.models import Partner
from cxr_site.desk.badges import Tone, in_words
from cxr_site.desk.wording import count, listed, period
from cxr_site.tenancy.scope import current_tenant
from reconcile.engine.results import UNSCOPED, Kind
from reconcile.models import Cycle, Finding, OnTimeRate, Run
from reconcile.models.findings import FindingQuerySet
from reconcile.services.findings.closures import reopened_since_signing
from reconcile.services.findings.rates import DIRECTIONS, Rate, with_excused
from reconcile.signoff.models import Submission
from reconcile.views.badges import standing


@dataclass(frozen=True, slots=True)
class Line:
    """One cycle. Without an answer that has seen every change, it has no findings or rates."""

    cycle: Cycle
    run: Run | None
    submission: Submission | None  # the latest
    rates: dict[str, Rate]  # by direction
    is_undone: bool  # a closure that its signature relied on

    @property
    def result(self) -> str:
        return standing(self.cycle)[0]

    @property
    def kinds(self) -> dict[str, int]:
        counted = self.run.counts["kinds"] if self.run else {}
        return {kind.value: counted[kind] for kind in Kind if kind in counted}

    @property
    def findings(self) -> str:
        return ", ".join(f"{n:,} {in_words(kind).lower()}" for kind, n in self.kinds.items())

    @property
    def open_findings(self) -> int:
        return self.cycle.unclosed_findings

    @property
    def sign_off(self) -> str:
        if self.cycle.frozen:
            return "Signed, changed since" if self.is_undone else "Signed"
        if self.submission is None:
            return "Not submitted"
        withdrawal = getattr(self.submission, "withdrawal", None)
        return str(withdrawal.label if withdrawal else self.submission.status.label)

    @property
    def tone(self) -> Tone:
        if self.cycle.frozen:
            return "warn" if self.is_undone else "good"
        return "busy" if self.is_waiting else "plain"

    @property
    def is_waiting(self) -> bool:
        return self.submission is not None and self.submission.status == Submission.Status.WAITING


@dataclass(frozen=True)
class Month:
    start: date

    @classmethod
    def named(cls, text: str) -> Self:
        """From an address: 2026-06."""
        try:
            return cls(date.fromisoformat(f"{text}-01"))
        except ValueError:
            raise Http404("Write a month as 2026-06.") from None

    @classmethod
    def all(cls) -> list[Self]:
        """Those in which a cycle ends, the latest first."""
        return [cls(start) for start in Cycle.objects.dates("end", "month", "DESC")]

    @classmethod
    def due(cls) -> Self:
        """The latest that is over, or else the first to come."""
        months, now = cls.all(), current_tenant().today().replace(day=1)
        return next((m for m in months if m.start < now), months[-1] if months else cls(now))

    def __str__(self) -> str:
        return period(self.start, self.end)

    @property
    def key(self) -> str:
        return self.start.isoformat()[:7]

    @property
    def end(self) -> date:
        return self.start.replace(day=monthrange(self.start.year, self.start.month)[1])

    def until(self, last: "Month") -> Iterator["Month"]:
        for number in range(self._number, last._number + 1):
            yield Month(date(number // 12, number % 12 + 1, 1))

    @property
    def _number(self) -> int:
        return 12 * self.start.year + self.start.month - 1

    @property
    def cycles(self) -> QuerySet[Cycle]:
        return Cycle.objects.filter(end__range=(self.start, self.end))

    @property
    def findings(self) -> FindingQuerySet:
        return Finding.objects.of_cycles(self.cycles)

    @cached_property
    def lines(self) -> list[Line]:
        cycles = self.cycles
        submissions = Submission.objects.whole().filter(cycle__in=cycles).order_by("pk")
        latest = {each.cycle_id: each for each in submissions.select_related("signature__record")}
        rates: dict[tuple[int | None, str], list[Any]] = defaultdict(list)
        for rate in with_excused(OnTimeRate.objects.filter(run__current_for__in=cycles)):
            rates[rate.run_id, rate.direction].append(rate)
        undone = reopened_since_signing(cycles)
        lines = []
        for cycle in cycles.select_related("partner", "current_run").order_by(
            "partner__code", "end"
        ):
            run = cycle.current_run if cycle.status == Cycle.Status.DONE else None
            own = {way: Rate.of(rates[run.pk if run else None, way]) for way in DIRECTIONS}
            lines.append(Line(cycle, run, latest.get(cycle.pk), own, cycle.pk in undone))
        return lines

    @cached_property
    def without_a_cycle(self) -> list[Partner]:
        """Active partners whose exchange had begun, and whom no cycle covers in this month."""
        begun = Cycle.objects.filter(start__lte=self.end)
        active = Partner.objects.filter(active=True)
        scheduled = active.filter(first_cycle_start__lte=self.end)
        partners = scheduled | active.filter(pk__in=begun.values("partner"))
        covered = begun.filter(end__gte=self.start).values("partner")
        return list(partners.exclude(pk__in=covered).order_by("code"))

    @property
    def results(self) -> dict[str, int]:
        return dict(Counter(line.result for line in self.lines).most_common())

    @property
    def signed(self) -> int:
        return sum(line.cycle.frozen for line in self.lines)

    @cached_property
    def open_findings(self) -> int:
        return self.findings.unclosed().count()

    @property
    def rates(self) -> dict[str, Rate]:
        return {way: Rate.of(line.rates[way] for line in self.lines) for way in DIRECTIONS}

    def cautions(self) -> Iterator[str]:
        if unanswered := sum(line.run is None for line in self.lines):
            yield f"The figures leave out {count(unanswered, 'cycle')} with no current answer."
        if unscoped := sum(line.run.verdict == UNSCOPED for line in self.lines if line.run):
            yield f"Nothing was tested in {count(unscoped, 'cycle')} with no agreement."
        if doubted := sum(line.cycle.review_count for line in self.lines if line.run):
            yield f"The figures may change: {count(doubted, 'item')} to review."
        if codes := [partner.code for partner in self.without_a_cycle]:
            yield f"No cycle covers this month for {listed(codes)}."
        if codes := [line.cycle.partner.code for line in self.lines if line.is_undone]:
            yield f"A finding has been reopened since the signature for {listed(codes)}."
