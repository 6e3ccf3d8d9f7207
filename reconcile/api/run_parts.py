"""A run's answer as lists that can be paged and filtered."""

from typing import Any

import django_filters
from django.db.models import Exists, OuterRef
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from cxr_site.api.resource import Resource
from cxr_site.api.serializers import NamesField
from reconcile.api.filters import CaseFilter, RunPartFilter, SharedPartFilter
from reconcile.engine.records import Seriousness
from reconcile.models import Decision, OnTimeRate, ReviewEntry, RunNote, RunRow
from reconcile.services.findings.rates import Rate, with_excused
from reconcile.services.review.decisions import current_run
from reconcile.services.review.same_case import near_misses


class _ListedRun(serializers.IntegerField):
    def get_attribute(self, part: RunRow | ReviewEntry) -> int:
        return getattr(part, "listed_run", part.run_id)


class RowSerializer(serializers.ModelSerializer[RunRow]):
    run = _ListedRun()
    products = NamesField(source="product_list")
    findings = serializers.SerializerMethodField(help_text="The kinds of its findings.")

    class Meta:
        model = RunRow
        fields = [
            *("id", "run", "block", "row_id", "case", "version", "products", "seriousness"),
            *("day0", "date", "accepted", "format", "country", "local_case", "worldwide_id"),
            *("source", "state", "findings", "counterpart", "counterpart_date", "carried"),
            *("message_id", "unsent", "report_kind", "other_case"),
        ]

    def get_findings(self, row: RunRow) -> list[str]:
        return row.kinds.split()


class NearMissSerializer(serializers.Serializer[Any]):
    row = RowSerializer()
    reason = serializers.CharField()
    may_be_same_case = serializers.BooleanField(help_text="If so, see decisions/same-case/.")


class RowFilter(SharedPartFilter):
    case = CaseFilter(help_text="In any spelling.")

    class Meta:
        model = RunRow
        fields = ["block", "state", "row_id", "carried"]


class Rows(Resource[RunRow]):
    """The rows of a run's pack, and what became of each."""

    queryset = RunRow.objects.all()
    serializer_class = RowSerializer
    filterset_class = RowFilter

    @extend_schema(responses=NearMissSerializer(many=True))
    @action(detail=True, url_path="near-misses", pagination_class=None, filterset_class=None)
    def near_misses(self, request: Request, pk: str) -> Response:
        """In its cycle's current run, the unpaired rows likeliest to be about it, best first."""
        row = self.get_object()
        run = current_run(row.run.cycle)
        return Response(NearMissSerializer(near_misses(run, row), many=True).data)


class NoteSerializer(serializers.ModelSerializer[RunNote]):
    class Meta:
        model = RunNote
        fields = [
            *("id", "run", "key", "date", "author", "text", "source", "mentions", "reading"),
            *("confidence", "certainty", "effects", "applied", "decided", "after_as_at"),
        ]


class NoteFilter(RunPartFilter):
    class Meta:
        model = RunNote
        fields = ["key", "certainty", "decided"]


class Notes(Resource[RunNote]):
    """The notes of a run's pack, and what each was read as."""

    queryset = RunNote.objects.all()
    serializer_class = NoteSerializer
    filterset_class = NoteFilter


class ReviewEntrySerializer(serializers.ModelSerializer[ReviewEntry]):
    cycle = serializers.IntegerField(source="run.cycle_id")
    run = _ListedRun()
    decided = serializers.BooleanField(help_text="Someone has decided it since this run.")

    class Meta:
        model = ReviewEntry
        fields = [
            *("id", "cycle", "run", "key", "kind", "subject", "rule", "reason", "choices"),
            "decided",
        ]


class ReviewFilter(SharedPartFilter):
    decided = django_filters.BooleanFilter()

    class Meta:
        model = ReviewEntry
        fields = ["kind"]


class Review(Resource[ReviewEntry]):
    """What a person should decide. Settle an entry by posting its key to decisions/."""

    queryset = ReviewEntry.objects.select_related("run").annotate(
        decided=Exists(
            Decision.objects.standing().filter(
                cycle=OuterRef("run__cycle"),
                key=OuterRef("key"),
                decided_at__gte=OuterRef("run__cycle__current_run__started_at"),
            )
        )
    )
    serializer_class = ReviewEntrySerializer
    filterset_class = ReviewFilter


class OnTimeRateSerializer(serializers.ModelSerializer[OnTimeRate]):
    partner = serializers.IntegerField(source="run.cycle.partner_id")
    partner_code = serializers.CharField(source="run.cycle.partner.code")
    cycle = serializers.IntegerField(source="run.cycle_id")
    start = serializers.DateField(source="run.cycle.start")
    end = serializers.DateField(source="run.cycle.end")
    rate = serializers.FloatField(allow_null=True, help_text="From 0 to 1. Null with no rows.")
    excused = serializers.IntegerField(help_text="Late, and closed as excused. `rate` counts them.")
    adjusted_rate = serializers.SerializerMethodField(help_text="With the excused left out.")

    class Meta:
        model = OnTimeRate
        fields = [
            *("id", "partner", "partner_code", "cycle", "start", "end", "run", "direction"),
            *("tier", "on_time", "total", "rate", "excused", "adjusted_rate"),
        ]

    def get_adjusted_rate(self, rate: OnTimeRate) -> float | None:
        return Rate.of([rate]).adjusted


def _choices(*values: Any) -> list[tuple[str, str]]:
    return [(str(value), str(value)) for value in values]


class OnTimeRateFilter(RunPartFilter):
    direction = django_filters.ChoiceFilter(choices=_choices("outbound", "inbound", "logging"))
    tier = django_filters.ChoiceFilter(choices=_choices(*Seriousness))
    end__gte = django_filters.DateFilter("run__cycle__end", lookup_expr="gte")
    end__lte = django_filters.DateFilter("run__cycle__end", lookup_expr="lte")


class OnTimeRates(Resource[OnTimeRate]):
    """Of a cycle's rows that were tested for LATE, how many were in time."""

    queryset = with_excused(OnTimeRate.objects.select_related("run__cycle__partner"))
    serializer_class = OnTimeRateSerializer
    filterset_class = OnTimeRateFilter
