"""On-time rates. The raw rate counts every lateness; the adjusted one leaves out the excused."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from django.db.models import F, Func, IntegerField, OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Replace

from agreements.contract.procedures import Block
from reconcile.models import OnTimeRate, RunFinding

DIRECTIONS = {"outbound": "Sent", "inbound": "Received", "logging": "Logged"}
BLOCKS = {"outbound": Block.OUTBOUND, "inbound": Block.INBOUND, "logging": Block.LOG}


@dataclass(frozen=True, slots=True)
class Rate:
    on_time: int = 0
    total: int = 0
    excused: int = 0

    @classmethod
    def of(cls, parts: Iterable[Any]) -> Self:
        """The sum of rates, or of rows from `with_excused`."""
        counts = [(part.on_time, part.total, part.excused) for part in parts]
        return cls(*map(sum, zip(*counts, strict=True)))

    @property
    def raw(self) -> float | None:
        return self.on_time / self.total if self.total else None

    @property
    def adjusted(self) -> float | None:
        return self.without_excused().raw

    @property
    def percentage(self) -> str:
        """Rounded down, so that 100% means all."""
        return f"{100 * self.on_time // self.total}%" if self.total else ""

    def without_excused(self) -> "Rate":
        return Rate(self.on_time, self.total - self.excused)

    def __str__(self) -> str:
        if not self.total:
            return ""
        raw = f"{self.on_time:,} of {self.total:,} ({self.percentage})"
        return f"{raw}; {self.adjustment}" if self.excused else raw

    @property
    def adjustment(self) -> str:
        adjusted = str(self.without_excused()) or "none left"
        return f"without the {self.excused:,} excused, {adjusted}" if self.excused else ""


def with_excused(rates: QuerySet[OnTimeRate]) -> QuerySet[Any]:
    excused = RunFinding.objects.filter(
        run=OuterRef("run"),
        finding__excused=True,
        finding__block=Replace(OuterRef("direction"), Value("logging"), Value(Block.LOG.value)),
        finding__seriousness=OuterRef("tier"),
    )
    number = excused.order_by().annotate(n=Func(F("pk"), function="COUNT")).values("n")
    return rates.annotate(excused=Subquery(number, output_field=IntegerField()))
