"""Sign-off through the API, which can only read it: a key is not a person."""

from typing import Any

from django.http import FileResponse
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request

from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import Resource
from cxr_site.api.schema import BYTES_RESPONSE
from cxr_site.exports.downloads import download
from cxr_site.signoff.steps import download_record
from reconcile.signoff.models import Record, Signature, Submission

STEP = ("name", "email", "at")


class ReasonedStepSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    email = serializers.CharField()
    at = serializers.DateTimeField()
    reason = serializers.CharField()


class SignatureSerializer(serializers.ModelSerializer[Signature]):
    record = serializers.IntegerField(source="record.pk")
    reopening = ReasonedStepSerializer(allow_null=True)

    class Meta:
        model = Signature
        fields = [*STEP, "meaning", "comment", "authentication", "record", "reopening"]


class SubmissionSerializer(serializers.ModelSerializer[Submission]):
    status = serializers.CharField(help_text=f"One of {', '.join(Submission.Status.values)}.")
    withdrawal = ReasonedStepSerializer(allow_null=True)
    signature = SignatureSerializer(allow_null=True)

    class Meta:
        model = Submission
        fields = [
            *("id", "cycle", "run", "status", *STEP),
            *("meaning", "comment", "withdrawal", "signature"),
        ]


class SubmissionFilter(FilterSet):  # type: ignore[misc]
    partner = IdFilter("cycle__partner")
    cycle = IdFilter()
    run = IdFilter()


class Submissions(Resource[Submission]):
    """Runs put forward for signature, and what became of each. People sign in the desk."""

    queryset = Submission.objects.whole().select_related("signature__record")
    serializer_class = SubmissionSerializer
    filterset_class = SubmissionFilter


class RecordSerializer(serializers.ModelSerializer[Record]):
    cycle = serializers.IntegerField(source="signature.submission.cycle_id")
    run = serializers.IntegerField(source="signature.submission.run_id")
    signature = SignatureSerializer()

    class Meta:
        model = Record
        fields = [
            *("id", "cycle", "run", "name", "sha256", "size"),
            *("key_fingerprint", "audit_head", "signature"),
        ]


class RecordFilter(FilterSet):  # type: ignore[misc]
    partner = IdFilter("signature__submission__cycle__partner")
    cycle = IdFilter("signature__submission__cycle")


class Records(Resource[Record]):
    """Signed records, those of reopened cycles too."""

    queryset = Record.objects.select_related("signature__submission", "signature__reopening")
    serializer_class = RecordSerializer
    filterset_class = RecordFilter

    @extend_schema(responses=BYTES_RESPONSE)
    @action(detail=True)
    def download(self, request: Request, pk: str) -> FileResponse:
        """The ZIP, for `cxr verify`."""
        record = self.get_object()
        return download(download_record(record, by=self.actor), record.name)
