from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from cxr_site.api.errors import CauseSerializer
from cxr_site.api.resource import Resource
from reconcile.api.files import FileUploadSerializer
from reconcile.models import Job
from reconcile.services.intake import large_uploads
from reconcile.services.intake.previews import Upload


class UploadSerializer(serializers.ModelSerializer[Job]):
    name = serializers.CharField(source="payload.name")
    stage = serializers.CharField(source="payload.stage", help_text="Its progress, in words.")
    file = serializers.IntegerField(
        source="payload.file", allow_null=True, help_text="Once it is done."
    )
    causes = serializers.SerializerMethodField(help_text="If it failed, and so added nothing.")

    class Meta:
        model = Job
        fields = ["id", "name", "status", "stage", "file", "causes", "created_at"]

    @extend_schema_field(CauseSerializer(many=True))
    def get_causes(self, job: Job) -> list[dict[str, Any]]:
        causes = job.payload.get("causes", [("", job.error)])
        has_failed = job.status == Job.Status.FAILED
        return [{"where": where, "message": message} for where, message in causes if has_failed]


class Uploads(Resource[Job]):
    """Files that are read and added in the background. Each is listed for 30 days."""

    queryset = Job.objects.filter(kind=large_uploads.UPLOAD_KIND)
    serializer_class = UploadSerializer
    parser_classes = [MultiPartParser]

    @extend_schema(request=FileUploadSerializer, responses={202: UploadSerializer})
    def create(self, request: Request) -> Response:
        """Add a file as `files/` would, without waiting for it to be read."""
        body = self.body(FileUploadSerializer)
        job = large_uploads.upload_later(Upload(*body.pop("file"), **body), by=self.actor)
        return self.showing(job, status.HTTP_202_ACCEPTED)
