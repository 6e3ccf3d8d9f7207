from typing import Any

import django_filters
from django.db.models import QuerySet
from django.http import FileResponse
from django_filters.rest_framework import FilterSet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from agreements.models import Partner
from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import Resource
from cxr_site.api.schema import BYTES_RESPONSE
from cxr_site.api.serializers import (
    Body,
    IdField,
    NamesField,
    OptionalReasonSerializer,
    PrintableJSONField,
    ReasonSerializer,
    UploadField,
)
from cxr_site.exports.downloads import download
from cxr_site.tenancy.roles import Role
from reconcile.api.inputs import InputSerializer
from reconcile.api.mappings import listing_mapping
from reconcile.api.previews import PreviewSerializer
from reconcile.api.serializers import BlockField, DayField
from reconcile.formats.listings.blank_workbook import blank_workbook
from reconcile.models import Cycle, CycleInput, SourceFile
from reconcile.services.intake import files, originals, stating
from reconcile.services.intake.previews import Upload, preview_uploads


class FileSerializer(serializers.ModelSerializer[SourceFile]):
    blocks = NamesField()
    warnings = NamesField()
    unplaced = NamesField(help_text="When it was added, the rows that went to no cycle, and why.")
    corrections = serializers.ListField(child=serializers.DictField(), read_only=True)
    questions = NamesField(help_text="Those that were open when it was added: each needs review.")
    inputs = InputSerializer(many=True, help_text="The cycles that it feeds.")

    class Meta:
        model = SourceFile
        fields = [
            *("id", "name", "sha256", "size", "partner", "cycle", "covers_from", "covers_to"),
            *("blocks", "rows", "mappings", "inputs", "unplaced", "warnings"),
            *("uploaded_by", "uploaded_at", "withdrawn_at", "withdrawal_reason", "replaces"),
            *("purged_at", "all_partners", "questions", "corrections"),
        ]


@extend_schema_field(OpenApiTypes.STR)
class MappingsField(PrintableJSONField):
    def __init__(self) -> None:
        example = '{"outbound": {"dates": "dmy"}}'
        super().__init__(required=False, help_text=f"JSON, by listing: {example}. They are saved.")

    def to_internal_value(self, data: Any) -> Any:
        by_block = super().to_internal_value(data)
        if not isinstance(by_block, dict):
            raise serializers.ValidationError("Give a JSON object with a mapping for each listing.")
        return {
            BlockField().to_internal_value(block): listing_mapping(mapping)
            for block, mapping in by_block.items()
        }


def _checked_field() -> serializers.ListField:
    help_text = "A person has compared a PDF with its preview: the `about` of that question."
    code = serializers.RegexField(r"^[0-9a-f]{12}\Z")
    return serializers.ListField(child=code, required=False, max_length=1000, help_text=help_text)


class FileUploadSerializer(Body):
    file = UploadField(help_text="A spreadsheet, CSV, Word, PDF or E2B file, or a ZIP or e-mail.")
    checked = _checked_field()
    cycle = IdField(queryset=Cycle.objects.all(), required=False)
    partner = IdField(
        queryset=Partner.objects.all(),
        required=False,
        help_text="With neither cycle nor partner, the file needs a partner column.",
    )
    block = BlockField(required=False, help_text="By default, known by its headings.")
    mappings = MappingsField()
    covers_from = DayField(required=False, help_text="The period that the export is complete for.")
    covers_to = DayField(required=False)
    all_partners = serializers.BooleanField(
        allow_null=True, default=None, help_text="A partner that it does not name had no rows."
    )
    whose = serializers.ChoiceField(
        ["ours", "partner"], required=False, help_text="Who sent and received the cases in it."
    )
    alongside = serializers.BooleanField(
        default=False, help_text="It looks like a correction of an earlier file, but both count."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        covers = attrs.pop("covers_from", None), attrs.pop("covers_to", None)
        if any(covers) and not all(covers):
            raise serializers.ValidationError("Give both covers_from and covers_to, or neither.")
        return attrs | {"covers": covers if all(covers) else None}


class CoverSerializer(OptionalReasonSerializer):
    covers_from = DayField()
    covers_to = DayField()
    all_partners = serializers.BooleanField(default=False)


class ReplacementSerializer(ReasonSerializer):
    file = UploadField()
    checked = _checked_field()
    mappings = MappingsField()


class FileFilter(FilterSet):  # type: ignore[misc]
    partner = IdFilter(method="feeding", help_text="Files that feed a cycle of this partner.")
    cycle = IdFilter(method="feeding", help_text="Files that feed this cycle.")
    standing = django_filters.BooleanFilter("withdrawn_at", lookup_expr="isnull")

    class Meta:
        model = SourceFile
        fields = ["sha256"]

    def feeding(self, rows: QuerySet[SourceFile], name: str, pk: int) -> QuerySet[SourceFile]:
        inputs = CycleInput.objects.filter(**{"cycle" if name == "cycle" else "cycle__partner": pk})
        return rows.filter(pk__in=inputs.values("file"))


class Files(Resource[SourceFile]):
    """Listings and E2B messages, from which a cycle's pack is assembled."""

    queryset = SourceFile.objects.prefetch_related("inputs")
    serializer_class = FileSerializer
    filterset_class = FileFilter
    parser_classes = [MultiPartParser]

    @extend_schema(request=FileUploadSerializer, responses={201: FileSerializer})
    def create(self, request: Request) -> Response:
        """Add a file, all or nothing. It feeds every cycle that it touches."""
        body = self.body(FileUploadSerializer)
        file = files.add_file(*body.pop("file"), by=self.actor, **body)
        return self.showing(file, status.HTTP_201_CREATED)

    @extend_schema(request=FileUploadSerializer, responses=PreviewSerializer)
    @action(detail=False, methods=["post"])
    def preview(self, request: Request) -> Response:
        """What a file would be read as, and where its rows would go. Nothing is stored."""
        body = self.body(FileUploadSerializer)
        (preview,) = preview_uploads([Upload(*body.pop("file"), **body)], by=self.actor)
        return Response(PreviewSerializer(preview).data)

    @extend_schema(responses=BYTES_RESPONSE)
    @action(detail=False, url_path="blank-workbook")
    def blank_workbook(self, request: Request) -> FileResponse:
        """A workbook to fill in, for a partner with no export."""
        return download(blank_workbook(), "listings.xlsx")

    @extend_schema(request=ReplacementSerializer, responses={201: FileSerializer})
    @action(detail=True, methods=["post"])
    def replace(self, request: Request, pk: str) -> Response:
        """Withdraw a file and add another. If the new one is refused, the old one stays."""
        old = self.get_object()
        body = self.body(ReplacementSerializer)
        file = files.replace_file(old, *body.pop("file"), by=self.actor, **body)
        return self.showing(file, status.HTTP_201_CREATED)

    @extend_schema(request=CoverSerializer)
    @action(detail=True, methods=["post"], parser_classes=[JSONParser])
    def cover(self, request: Request, pk: str) -> Response:
        """State the days for which a file has every row."""
        file, body = self.get_object(), self.body(CoverSerializer)
        covers = body.pop("covers_from"), body.pop("covers_to")
        stating.state_cover(file, covers, by=self.actor, **body)
        return self.showing(file)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], parser_classes=[JSONParser])
    def withdraw(self, request: Request, pk: str) -> Response:
        """Take a file's rows out of the cycles that it fed."""
        file = self.get_object()
        files.withdraw_file(file, by=self.actor, **self.body(ReasonSerializer))
        return self.showing(file)

    @extend_schema(responses=BYTES_RESPONSE)
    @action(detail=True, read_role=Role.ANALYST)
    def download(self, request: Request, pk: str) -> FileResponse:
        """The original, which may hold patient data. It takes an analyst, and is audited."""
        file = self.get_object()
        return download(originals.download_original(file, by=self.actor), file.name)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], parser_classes=[JSONParser], write_role=Role.OWNER)
    def purge(self, request: Request, pk: str) -> Response:
        """Delete the original for good. Its digest and its rows stay."""
        file = self.get_object()
        originals.purge_original(file, by=self.actor, **self.body(ReasonSerializer))
        return self.showing(file)
