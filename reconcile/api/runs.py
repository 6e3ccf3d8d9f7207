from typing import Any

import django_filters
from django.db.models import QuerySet
from django.http import FileResponse
from django_filters.rest_framework import FilterSet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import Resource
from cxr_site.api.schema import FILE_RESPONSES, TEXT_RESPONSE
from cxr_site.api.serializers import NamesField
from cxr_site.errors import ConflictError
from cxr_site.exports.downloads import download
from reconcile.engine.serialisation import run_input_to_json
from reconcile.exports.discrepancies import write_discrepancies
from reconcile.exports.own_listing import write_own_listing
from reconcile.exports.statement import Statement
from reconcile.exports.views import spreadsheet
from reconcile.formats.pack_writer import write_pack
from reconcile.models import Run


class RunSerializer(serializers.ModelSerializer[Run]):
    partner = serializers.IntegerField(source="cycle.partner_id")
    current = serializers.SerializerMethodField(help_text="No later run has superseded it.")
    exceptions = NamesField()
    checked = NamesField()
    not_checked = NamesField(help_text="What its listings could not show, in sentences.")

    class Meta:
        model = Run
        fields = [
            *("id", "partner", "cycle", "pack", "status", "error", "current", "supersedes"),
            *("verdict", "gate", "why", "exceptions", "checked", "confidence", "counts"),
            *("procedure", "as_at", "agreement", "reader", "reader_digest", "code_version"),
            *("reason", "requested_by", "requested_at", "started_at", "finished_at"),
            *("procedure_revision", "not_checked"),
        ]

    def get_current(self, run: Run) -> bool:
        return run.cycle.current_run_id == run.pk


class RunDetailSerializer(RunSerializer):
    answer = serializers.JSONField(
        allow_null=True, help_text="What `cxr reconcile --json` prints. Null until it is done."
    )
    files = serializers.ListField(source="file_ids", child=serializers.IntegerField())
    differences = NamesField(help_text="The pack's section 1 against what is on file.")
    notes_add = NamesField(help_text="Findings that only the notes give.")
    notes_clear = NamesField(help_text="Findings that the notes take away.")

    class Meta:
        model = Run
        fields = [
            *(*RunSerializer.Meta.fields, "files", "differences", "verdict_without_notes"),
            *("notes_add", "notes_clear", "answer"),
        ]


class StatementSerializer(serializers.Serializer[Any]):
    run = serializers.IntegerField()
    result = serializers.CharField(help_text="In the desk's words, such as Needs review.")
    verdict = serializers.CharField()
    gate = serializers.CharField(help_text="Empty unless the run is current.")
    why = serializers.CharField()
    cautions = NamesField()
    findings = serializers.DictField(child=serializers.IntegerField(), help_text="By kind.")
    pending = serializers.IntegerField()
    unpaired = serializers.IntegerField()
    checked = NamesField()
    not_checked = NamesField()
    on_time = serializers.DictField(help_text="on_time, total and excused, by direction and tier.")
    closures = serializers.ListField(
        child=serializers.DictField(), help_text="Closed findings that the run passed over."
    )


class RunFilter(FilterSet):  # type: ignore[misc]
    partner = IdFilter("cycle__partner")
    cycle = IdFilter()
    pack = IdFilter()
    current = django_filters.BooleanFilter(method="only_current")

    class Meta:
        model = Run
        fields = ["status", "verdict", "gate"]

    def only_current(self, runs: QuerySet[Run], name: str, wanted: bool) -> QuerySet[Run]:
        return runs.filter(current_for__isnull=not wanted)


@extend_schema_view(list=extend_schema(description="Runs, without their answers."))
class Runs(Resource[Run]):
    """Poll a run until its status is done or failed. A run that is done never changes."""

    queryset = Run.objects.select_related("cycle")
    filterset_class = RunFilter

    def get_serializer_class(self) -> type[RunSerializer]:
        return RunSerializer if self.action == "list" else RunDetailSerializer

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True, url_path="without-notes")
    def without_notes(self, request: Request, pk: str) -> Response:
        """The answer that the same records give with no notes."""
        return Response(self._done().answer_without_notes)

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def input(self, request: Request, pk: str) -> Response:
        """Everything from which the answer can be derived again, holidays included."""
        return Response(run_input_to_json(self._done().read_input()))

    @extend_schema(responses=StatementSerializer)
    @action(detail=True)
    def statement(self, request: Request, pk: str) -> Response:
        """What the run's page, its report and its workbook say of it."""
        return Response(Statement.of(self._done()).as_json())

    @extend_schema(responses=TEXT_RESPONSE)
    @action(detail=True)
    def pack(self, request: Request, pk: str) -> FileResponse:
        """The pack that the run used, with the rows carried from earlier cycles, as text."""
        return download(write_pack(self._done().read_input().pack), f"run-{pk}.txt")

    @extend_schema(responses=FILE_RESPONSES["xlsx"])
    @action(detail=True)
    def discrepancies(self, request: Request, pk: str) -> FileResponse:
        """The discrepancy sheet, as a workbook for the partner."""
        return spreadsheet(self._done(), "discrepancies", write_discrepancies)

    @extend_schema(responses=FILE_RESPONSES["xlsx"])
    @action(detail=True)
    def listing(self, request: Request, pk: str) -> FileResponse:
        """Our cases sent and received, as a workbook for the partner."""
        return spreadsheet(self._done(), "listing", write_own_listing)

    def _done(self) -> Run:
        run = self.get_object()
        if run.status != Run.Status.DONE:
            raise ConflictError(f"Run {run.pk} is {run.status}, so it has no answer.")
        return run
