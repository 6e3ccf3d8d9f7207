from typing import Any

from django.http import FileResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from cxr_site.api.resource import AnyAccept
from cxr_site.api.schema import FILE_RESPONSES
from cxr_site.api.serializers import NamesField
from cxr_site.api.views import TenantViewSet
from reconcile.models import Cycle
from reconcile.month import views
from reconcile.month.summary import Month


class RateSerializer(serializers.Serializer[Any]):
    on_time = serializers.IntegerField()
    total = serializers.IntegerField()
    excused = serializers.IntegerField()
    rate = serializers.FloatField(source="raw", allow_null=True)
    adjusted_rate = serializers.FloatField(source="adjusted", allow_null=True)


class MonthCycleSerializer(serializers.Serializer[Any]):
    cycle = serializers.IntegerField(source="cycle.pk")
    partner = serializers.IntegerField(source="cycle.partner_id")
    partner_code = serializers.CharField(source="cycle.partner.code")
    start = serializers.DateField(source="cycle.start")
    end = serializers.DateField(source="cycle.end")
    run = serializers.IntegerField(source="run.pk", allow_null=True, help_text="If up to date.")
    result = serializers.CharField(help_text="In the desk's words.")
    gate = serializers.CharField(source="cycle.gate")
    findings = serializers.DictField(source="kinds", child=serializers.IntegerField())
    open_findings = serializers.IntegerField()
    rates = serializers.DictField(child=RateSerializer(), help_text="By direction.")
    sign_off = serializers.CharField(help_text="In the desk's words.")


class MonthSerializer(serializers.Serializer[Any]):
    month = serializers.CharField(source="key")
    results = serializers.DictField(child=serializers.IntegerField(), help_text="Cycles by result.")
    signed = serializers.IntegerField()
    open_findings = serializers.IntegerField()
    rates = serializers.DictField(child=RateSerializer(), help_text="By direction.")
    cautions = NamesField()
    partners_without_a_cycle = serializers.SerializerMethodField()
    cycles = MonthCycleSerializer(source="lines", many=True)

    def get_partners_without_a_cycle(self, month: Month) -> list[int]:
        return [partner.pk for partner in month.without_a_cycle]


@extend_schema(parameters=[OpenApiParameter("month", str, "path", description="2026-06")])
class Months(TenantViewSet[Cycle]):
    """Every partner's cycle that ends in a month."""

    serializer_class = MonthSerializer
    content_negotiation_class = AnyAccept
    metadata_class = None
    lookup_url_kwarg = "month"
    lookup_value_regex = "[0-9]{4}-[0-9]{2}"

    def retrieve(self, request: Request, month: str) -> Response:
        return Response(MonthSerializer(Month.named(month)).data)

    @extend_schema(responses=FILE_RESPONSES["pdf"])
    @action(detail=True)
    def report(self, request: Request, month: str) -> FileResponse:
        """The month-end report, as a PDF."""
        return views.report_of(Month.named(month))

    @extend_schema(responses=FILE_RESPONSES["zip"])
    @action(detail=True)
    def reports(self, request: Request, month: str) -> FileResponse:
        """A ZIP of that report, and each cycle's report, discrepancy sheet and signed record."""
        return views.reports_of(Month.named(month), self.actor)
