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
from reconcile.oversight.figures import Oversight
from reconcile.oversight.forms import PeriodForm
from reconcile.oversight.views import download


class OversightSerializer(serializers.Serializer[Any]):
    since = serializers.CharField(source="since.key")
    until = serializers.CharField(source="until.key")
    remarks = NamesField()
    cautions = NamesField()
    sections = serializers.SerializerMethodField(help_text="The page's tables, by their headings.")

    def get_sections(self, oversight: Oversight) -> dict[str, list[dict[str, Any]]]:
        return {
            section.key: [
                dict(
                    zip(
                        section.headings,
                        [line.label, *(f.value for f in line.figures)],
                        strict=True,
                    )
                )
                for line in section.lines
            ]
            for section in oversight.sections
        }


@extend_schema(
    parameters=[
        OpenApiParameter("since", str, description="2026-01. By default, twelve months are taken."),
        OpenApiParameter("until", str, description="2026-12. By default, the last that is over."),
        OpenApiParameter("partner", int),
    ]
)
class Overseeing(TenantViewSet[Cycle]):
    serializer_class = OversightSerializer
    content_negotiation_class = AnyAccept
    metadata_class = None

    @action(detail=False)
    def figures(self, request: Request) -> Response:
        """On-time rates, cycles done or missed, and findings by cause and age."""
        return Response(OversightSerializer(self._oversight()).data)

    @extend_schema(responses=FILE_RESPONSES["pdf"])
    @action(detail=False)
    def report(self, request: Request) -> FileResponse:
        """The figures as a PDF."""
        return download(self._oversight(), "pdf", self.actor)

    @extend_schema(responses=FILE_RESPONSES["xlsx"])
    @action(detail=False)
    def workbook(self, request: Request) -> FileResponse:
        """The figures, with every cycle and finding."""
        return download(self._oversight(), "xlsx", self.actor)

    @extend_schema(responses=FILE_RESPONSES["zip"])
    @action(detail=False)
    def inspection(self, request: Request) -> FileResponse:
        """A ZIP of one partner's agreements, cycles, findings and signed records."""
        return download(self._oversight(), "zip", self.actor)

    def _oversight(self) -> Oversight:
        return PeriodForm(self.request.query_params).oversight()
