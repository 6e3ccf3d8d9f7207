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
from labels.api.documents import OfAMedicine
from labels.models import LabelRecord, LabelSubmission
from labels.services.signoff import checks


class LabelSignatureSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    email = serializers.CharField()
    at = serializers.DateTimeField()
    meaning = serializers.CharField()
    comment = serializers.CharField()
    record = serializers.IntegerField(source="record.pk")


class LabelSubmissionSerializer(serializers.ModelSerializer[LabelSubmission]):
    check = serializers.IntegerField(source="comparison_id")
    status = serializers.CharField(help_text=f"One of {', '.join(LabelSubmission.Status.values)}.")
    signature = LabelSignatureSerializer(allow_null=True)

    class Meta:
        model = LabelSubmission
        fields = [
            *("id", "medicine", "check", "verdict", "status", "name", "email", "at"),
            *("meaning", "comment", "signature"),
        ]


class LabelSubmissions(Resource[LabelSubmission]):
    """Checks put forward for signature, and what became of each. People sign in the desk."""

    queryset = checks.submissions().select_related("signature__record")
    serializer_class = LabelSubmissionSerializer
    filterset_class = OfAMedicine


class LabelRecordSerializer(serializers.ModelSerializer[LabelRecord]):
    submission = serializers.IntegerField(source="signature.submission_id")

    class Meta:
        model = LabelRecord
        fields = ["id", "submission", "name", "sha256", "size", "key_fingerprint", "audit_head"]


class LabelRecordFilter(FilterSet):  # type: ignore[misc]
    medicine = IdFilter("signature__submission__medicine")


class LabelRecords(Resource[LabelRecord]):
    """Signed records of label checks."""

    queryset = LabelRecord.objects.select_related("signature")
    serializer_class = LabelRecordSerializer
    filterset_class = LabelRecordFilter

    @extend_schema(responses=BYTES_RESPONSE)
    @action(detail=True)
    def download(self, request: Request, pk: str) -> FileResponse:
        """The ZIP, for `cxr verify`."""
        record = self.get_object()
        return download(download_record(record, by=self.actor), record.name)
