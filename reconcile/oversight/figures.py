"""The figures of a period. Each keeps the rows that it counts, so that it can link to them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any

from django.conf import settings
from django.db.models import F, Min, Q, QuerySet
from django.utils import timezone

from agreements.models import Partner
from cxr_site.desk.badges import in_words
from cxr_site.desk.wording import count, listed, period
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.scope import current_tenant
from reconcile.engine.records import Seriousness
from reconcile.engine.results import UNSCOPED, Kind
from reconcile.models import Cycle, Finding, OnTimeRate, Run
from reconcile.models.findings import FindingQuerySet
from reconcile.month.summary import Month
from reconcile.services.findings.rates import BLOCKS, DIRECTIONS, Rate, with_excused
from reconcile.views.finding_tables import age_bands

ON_TIME, LATE, MISSED, NOT_DUE = "Run in time", "Run late", "Missed: never run", "Not yet due"


@dataclass(frozen=True, slots=True)
class Figure:
    value: int | str
    rows: QuerySet[Any] | None = None
    is_short: bool = False  # of the target


@dataclass(frozen=True, slots=True)
class Line:
    label: str
    figures: tuple[Figure, ...]
    bar: float | None = None  # from 0 to 1


@dataclass(frozen=True, slots=True)
class Section:
    key: str
    title: str
    headings: tuple[str, ...]  # the labels' first
    lines: list[Line]


@dataclass(frozen=True)
class Oversight:
    """Of the cycles that end in these months."""

    since: Month
    until: Month
    partner: Partner | None = None

    def __str__(self) -> str:
        return f"{self.partner or 'All partners'}, {period(self.since.start, self.until.end)}"

    @property
    def cycles(self) -> QuerySet[Cycle]:
        cycles = Cycle.objects.filter(end__range=(self.since.start, self.until.end))
        return cycles.filter(partner=self.partner) if self.partner else cycles

    @property
    def findings(self) -> FindingQuerySet:
        """Each once, in the cycle that first had it."""
        return Finding.objects.filter(first_cycle__in=self.cycles)

    @cached_property
    def sections(self) -> list[Section]:
        by_month = ("Month", *DIRECTIONS.values())
        by_partner = ("Partner", *DIRECTIONS.values(), "Cycles missed", "Open findings")
        by_tier = ("Cases", "Rate", "In time", "Of", "Late", "Excused", "Adjusted rate")
        causes = ("Cause", "Findings", "Not closed")
        return [
            Section("rates", "In time", by_tier, list(self._by_tier())),
            Section("months", "In time, by month", by_month, list(self._by_month())),
            Section("partners", "By partner", by_partner, list(self._by_partner())),
            Section("cycles", "Cycles", ("Outcome", "Cycles", "Signed"), self._punctuality()),
            Section("causes", "Findings by cause", causes, self._causes()),
            Section("ages", "Open findings by age", ("Age", "Findings"), self._ages()),
        ]

    def remarks(self) -> Iterator[str]:
        target, days = current_tenant().on_time_target, settings.CXR_OVERDUE_AFTER_DAYS
        yield (
            f"The target is {float(target):g}% in time." if target else "No on-time target is set."
        )
        yield f"A cycle is due {count(days, 'day')} after its AS AT date."

    def cautions(self) -> Iterator[str]:
        due = self.cycles.filter(as_at__lte=current_tenant().today())
        if unanswered := due.exclude(status=Cycle.Status.DONE).count():
            yield f"The rates leave out {count(unanswered, 'cycle')} with no current answer."
        if unscoped := self._answered.filter(verdict=UNSCOPED).count():
            yield f"Nothing was tested in {count(unscoped, 'cycle')} with no agreement."
        if doubted := self._answered.filter(review_count__gt=0).count():
            yield f"The figures may change: {count(doubted, 'cycle')} still in review."
        for (first, last), codes in sorted(self._gaps().items()):
            yield f"No cycle covers {period(first, last)} for {listed(codes)}."

    def _gaps(self) -> dict[tuple[date, date], list[str]]:
        """Each unbroken run of past months with no cycle, and the partners that have it."""
        this_month = current_tenant().today().replace(day=1)
        runs: dict[str, list[tuple[date, date]]] = defaultdict(list)
        for month in (each for each in self._months if each.start < this_month):
            for own in (runs[p.code] for p in month.without_a_cycle if self.partner in (None, p)):
                goes_on = own and own[-1][1] + timedelta(days=1) == month.start
                own.append((own.pop()[0] if goes_on else month.start, month.end))
        gaps = defaultdict(list)
        for code, own in sorted(runs.items()):
            for days in own:
                gaps[days].append(code)
        return gaps

    @cached_property
    def _months(self) -> list[Month]:
        return list(self.since.until(self.until))

    @property
    def _answered(self) -> QuerySet[Cycle]:
        return self.cycles.filter(status=Cycle.Status.DONE)

    @property
    def _rates(self) -> QuerySet[Any]:
        rates = OnTimeRate.objects.filter(run__current_for__in=self._answered, total__gt=0)
        cycle = {"end": F("run__cycle__end"), "partner": F("run__cycle__partner")}
        return with_excused(rates.annotate(**cycle))

    @cached_property
    def _counted(self) -> list[Any]:
        fields = ("direction", "tier", "end", "partner", "on_time", "total", "excused")
        return list(self._rates.values_list(*fields, named=True))

    def _by_tier(self) -> Iterator[Line]:
        stated = Finding.objects.filter(sightings__run__current_for__in=self._answered)
        for way, name in DIRECTIONS.items():
            for tier in Seriousness:
                rate = Rate.of(r for r in self._counted if (r.direction, r.tier) == (way, tier))
                rows = self._rates.filter(direction=way, tier=tier)
                late = stated.filter(kind=Kind.LATE, block=BLOCKS[way], seriousness=tier)
                figures = (
                    _percentage(rate, rows),
                    Figure(rate.on_time, rows),
                    Figure(rate.total, rows),
                    Figure(rate.total - rate.on_time, late),
                    Figure(rate.excused, late.filter(excused=True)),
                    _percentage(rate.without_excused(), rows),
                )
                if rate.total:
                    yield Line(f"{name}, {in_words(tier).lower()}", figures, rate.raw)

    def _by_month(self) -> Iterator[Line]:
        for month in self._months:
            if own := [rate for rate in self._counted if month.start <= rate.end <= month.end]:
                rows = self._rates.filter(end__range=(month.start, month.end))
                yield Line(str(month), _by_direction(own, rows))

    def _by_partner(self) -> Iterator[Line]:
        missed = self.cycles.filter(self._outcomes[MISSED])
        tallies = [
            (rows, Counter(rows.values_list("partner", flat=True)))
            for rows in (missed, self.findings.unclosed())
        ]
        partners = Partner.objects.filter(pk__in=self.cycles.values("partner")).order_by("code")
        for pk, code in partners.values_list("pk", "code"):
            own = [rate for rate in self._counted if rate.partner == pk]
            counts = (Figure(tally[pk], rows.filter(partner=pk)) for rows, tally in tallies)
            yield Line(code, (*_by_direction(own, self._rates.filter(partner=pk)), *counts))

    def _punctuality(self) -> list[Line]:
        return _tally(self.cycles, self._outcomes, Q(frozen=True))

    @cached_property
    def _outcomes(self) -> dict[str, Q]:
        """By a cycle's first run as at its AS AT date: an earlier one is only a preview."""
        whole = Q(runs__status=Run.Status.DONE, runs__as_at__gte=F("as_at"))
        cycles = self.cycles.annotate(done=Min("runs__finished_at", filter=whole))
        ids: dict[str, list[int]] = {outcome: [] for outcome in (ON_TIME, LATE, MISSED, NOT_DUE)}
        tenant = current_tenant()
        for pk, as_at, done in cycles.values_list("pk", "as_at", "done"):
            due = as_at + timedelta(days=settings.CXR_OVERDUE_AFTER_DAYS)
            if done:
                ids[ON_TIME if timezone.localdate(done, tenant.zone) <= due else LATE].append(pk)
            else:
                ids[MISSED if tenant.today() > due else NOT_DUE].append(pk)
        return {outcome: Q(AnyOf("pk", each)) for outcome, each in ids.items()}

    def _causes(self) -> list[Line]:
        causes = [*Finding.Cause.choices, ("", "Not known")]
        groups = {str(label): Q(cause=cause) for cause, label in causes}
        return _tally(self.findings, groups, ~Q(status=Finding.Status.CLOSED))

    def _ages(self) -> list[Line]:
        return _tally(self.findings.unclosed(), dict(age_bands(current_tenant().today()).values()))


def _by_direction(counted: list[Any], rows: QuerySet[Any]) -> tuple[Figure, ...]:
    return tuple(
        _percentage(Rate.of(r for r in counted if r.direction == way), rows.filter(direction=way))
        for way in DIRECTIONS
    )


def _percentage(rate: Rate, rows: QuerySet[Any]) -> Figure:
    target = current_tenant().on_time_target or 0
    return Figure(rate.percentage, rows, is_short=100 * rate.on_time < target * rate.total)


def _tally(rows: QuerySet[Any], groups: dict[str, Q], *narrower: Q) -> list[Line]:
    """For each group, how many rows it has, and how many of them meet each further condition."""
    figures = {}
    for label, group in groups.items():
        parts = [rows.filter(group), *(rows.filter(group, each) for each in narrower)]
        figures[label] = tuple(Figure(part.count(), part) for part in parts)
    most = max(1, *(int(each[0].value) for each in figures.values()))
    return [Line(label, each, int(each[0].value) / most) for label, each in figures.items()]
