from typing import Any

from django.http import FileResponse
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from agreements.api.agreements import AgreementSerializer
from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import Resource
from cxr_site.api.schema import BYTES_RESPONSE
from cxr_site.api.serializers import Body, OptionalReasonSerializer, UploadField
from cxr_site.exports.downloads import download
from cxr_site.files.archives import is_archive
from cxr_site.tenancy.roles import Role
from reconcile.models import Pack
from reconcile.services.intake import packs


class PackSerializer(serializers.ModelSerializer[Pack]):
    partner = serializers.IntegerField(source="cycle.partner_id")

    class Meta:
        model = Pack
        fields = [
            *("id", "partner", "cycle", "reference", "name", "sha256", "size", "procedure"),
            *("as_at", "uploaded_by", "uploaded_at"),
        ]


class PackUploadSerializer(Body):
    file = UploadField(help_text="One pack, as text.")

    def validate_file(self, file: tuple[bytes, str]) -> tuple[bytes, str]:
        if is_archive(file[0]):
            raise serializers.ValidationError("This is a ZIP: send it to packs/batch/.")
        return file


class PackBatchSerializer(Body):
    file = serializers.ListField(
        child=UploadField(), allow_empty=False, help_text="Packs, or ZIP files of packs."
    )


class UploadedSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="pack.pk", help_text="The pack.")
    run = serializers.IntegerField(source="run.pk", help_text="The run to poll.")


class PackFilter(FilterSet):  # type: ignore[misc]
    partner = IdFilter("cycle__partner")
    cycle = IdFilter()

    class Meta:
        model = Pack
        fields = ["reference", "sha256"]


class Packs(Resource[Pack]):
    """Uploaded packs, each kept byte for byte."""

    queryset = Pack.objects.select_related("cycle")
    serializer_class = PackSerializer
    filterset_class = PackFilter
    parser_classes = [MultiPartParser]

    @extend_schema(request=PackUploadSerializer, responses={202: UploadedSerializer})
    def create(self, request: Request) -> Response:
        """Store a pack and queue its run. The same bytes again give the same pack."""
        uploaded = packs.upload_pack(*self.body(PackUploadSerializer)["file"], by=self.actor)
        return Response(UploadedSerializer(uploaded).data, status.HTTP_202_ACCEPTED)

    @extend_schema(request=PackBatchSerializer, responses={202: UploadedSerializer(many=True)})
    @action(detail=False, methods=["post"], pagination_class=None, filterset_class=None)
    def batch(self, request: Request) -> Response:
        """Store several packs, or none if any is refused."""
        files = [(name, data) for data, name in self.body(PackBatchSerializer)["file"]]
        uploaded = packs.upload_packs(files, by=self.actor)
        return Response(UploadedSerializer(uploaded, many=True).data, status.HTTP_202_ACCEPTED)

    @extend_schema(responses=BYTES_RESPONSE)
    @action(detail=True)
    def download(self, request: Request, pk: str) -> FileResponse:
        """The bytes that were uploaded."""
        pack = self.get_object()
        return download(pack.content.read(), pack.name)

    @extend_schema(request=OptionalReasonSerializer, responses=AgreementSerializer)
    @action(detail=True, methods=["post"], parser_classes=[JSONParser], write_role=Role.OWNER)
    def adopt(self, request: Request, pk: str) -> Response:
        """Put the pack's section 1 on file as the partner's agreement."""
        pack = self.get_object()
        version = packs.adopt_agreement(pack, by=self.actor, **self.body(OptionalReasonSerializer))
        return Response(AgreementSerializer(version).data)
