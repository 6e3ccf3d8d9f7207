"""Medicines, their documents and versions, and what may differ on purpose."""

from django.http import FileResponse
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from agreements.models import Partner, Product
from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import EditableResource, Resource
from cxr_site.api.schema import BYTES_RESPONSE
from cxr_site.api.serializers import Body, IdField, ModelBody, ReasonSerializer, UploadField
from cxr_site.exports.downloads import download
from cxr_site.tenancy.roles import Role
from labels.exports.files import report_file, workbook_file
from labels.models import (
    FILE_ROLES,
    LabelConvention,
    LabelDocument,
    LabelVersion,
    LoggedDeviation,
    Medicine,
)
from labels.services import deviations, intake, medicines


class OfAMedicine(FilterSet):  # type: ignore[misc]
    medicine = IdFilter()


class MedicineSerializer(ModelBody[Medicine]):
    name = serializers.CharField(source="__str__", read_only=True)
    status = serializers.CharField(
        read_only=True, help_text=f"One of {', '.join(Medicine.Status.values)}."
    )
    verdict = serializers.CharField(
        read_only=True,
        allow_null=True,
        help_text="CONSISTENT, REVIEW or DRIFTED. Null unless the status is current.",
    )

    class Meta:
        model = Medicine
        read_only_fields = ["product", "current_check", "to_review", "errors", "failure", "frozen"]
        fields = ["id", "name", "status", "verdict", "days_to_follow", *read_only_fields]


class LabelUploadSerializer(Body):
    product = IdField(queryset=Product.objects.all())
    file = UploadField()
    role = serializers.ChoiceField(FILE_ROLES)
    language = serializers.CharField(max_length=2, default="en", help_text="ISO 639-1.")
    country = serializers.CharField(max_length=60, required=False)
    local_name = serializers.CharField(
        max_length=40, required=False, help_text="Of a local label, if not its country."
    )
    partner = IdField(queryset=Partner.objects.all(), required=False)
    dated = serializers.DateField(required=False, help_text="In force from. By default, today.")


class MedicineFilter(FilterSet):  # type: ignore[misc]
    product = IdFilter()


class Medicines(Resource[Medicine]):
    """Each product that has labels, and where their check stands."""

    queryset = Medicine.objects.whole()
    serializer_class = MedicineSerializer
    filterset_class = MedicineFilter

    def partial_update(self, request: Request, pk: str) -> Response:
        medicine, changes = self.get_object(), self.body(MedicineSerializer, partial=True)
        return self.showing(medicines.change_medicine(medicine, by=self.actor, **changes))

    @extend_schema(request=LabelUploadSerializer, responses={202: MedicineSerializer})
    @action(detail=False, methods=["post"], parser_classes=[MultiPartParser])
    def upload(self, request: Request) -> Response:
        """Add a label's next version, or the deviation log, and queue a check."""
        body = self.body(LabelUploadSerializer)
        product = body.pop("product")
        intake.add_files(product, [intake.Upload(*body.pop("file"), **body)], by=self.actor)
        return self.showing(Medicine.objects.get(product=product), status.HTTP_202_ACCEPTED)

    @extend_schema(request=None, responses={202: MedicineSerializer})
    @action(detail=True, methods=["post"], url_path="check")
    def check_again(self, request: Request, pk: str) -> Response:
        """Queue a check, as after one that failed."""
        medicine = self.get_object()
        medicines.check_again(medicine, by=self.actor)
        return self.showing(medicine, status.HTTP_202_ACCEPTED)

    @extend_schema(responses=BYTES_RESPONSE)
    @action(detail=True)
    def report(self, request: Request, pk: str) -> FileResponse:
        """The PDF."""
        return report_file(self.get_object())

    @extend_schema(responses=BYTES_RESPONSE)
    @action(detail=True)
    def workbook(self, request: Request, pk: str) -> FileResponse:
        """The XLSX."""
        return workbook_file(self.get_object())


class LabelDocumentSerializer(ModelBody[LabelDocument]):
    class Meta:
        model = LabelDocument
        read_only_fields = ["medicine", "name", "role", "language", "current"]
        fields = ["id", *read_only_fields, "country", "partner", "days_to_follow"]


class LabelDocumentFilter(OfAMedicine):
    partner = IdFilter()


class LabelDocuments(Resource[LabelDocument]):
    """A medicine's labels. A document is made by the upload of its first version."""

    queryset = LabelDocument.objects.all()
    serializer_class = LabelDocumentSerializer
    filterset_class = LabelDocumentFilter

    def partial_update(self, request: Request, pk: str) -> Response:
        document, changes = self.get_object(), self.body(LabelDocumentSerializer, partial=True)
        return self.showing(medicines.change_document(document, by=self.actor, **changes))

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def retire(self, request: Request, pk: str) -> Response:
        """Take it out of the set."""
        document = self.get_object()
        intake.retire_document(document, by=self.actor, **self.body(ReasonSerializer))
        return self.showing(document)


class LabelVersionSerializer(serializers.ModelSerializer[LabelVersion]):
    class Meta:
        model = LabelVersion
        fields = [
            *("id", "document", "number", "dated", "name", "sha256", "size", "notes", "previous"),
            *("uploaded_by", "uploaded_at", "withdrawn_at"),
        ]


class LabelVersionDateSerializer(ReasonSerializer):
    dated = serializers.DateField(help_text="In force from.")


class LabelVersionFilter(FilterSet):  # type: ignore[misc]
    medicine = IdFilter("document__medicine")
    document = IdFilter()


class LabelVersions(Resource[LabelVersion]):
    """Every file that has been a document's version. Add one with `medicines/upload`."""

    queryset = LabelVersion.objects.all()
    serializer_class = LabelVersionSerializer
    filterset_class = LabelVersionFilter

    @extend_schema(responses=BYTES_RESPONSE)
    @action(detail=True)
    def original(self, request: Request, pk: str) -> FileResponse:
        """The file as it was uploaded."""
        version = self.get_object()
        return download(intake.download_original(version, by=self.actor), version.name)

    @extend_schema(request=LabelVersionDateSerializer)
    @action(detail=True, methods=["post"])
    def redate(self, request: Request, pk: str) -> Response:
        """Correct the day from which it is in force."""
        version = self.get_object()
        intake.redate_version(version, by=self.actor, **self.body(LabelVersionDateSerializer))
        return self.showing(version)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, pk: str) -> Response:
        """Take back a document's current version."""
        version = self.get_object()
        intake.withdraw_version(version, by=self.actor, **self.body(ReasonSerializer))
        return self.showing(version)


class LabelDeviationSerializer(ModelBody[LoggedDeviation]):
    class Meta:
        model = LoggedDeviation
        read_only_fields = ["file", "withdrawn_at"]
        fields = [
            *("id", "medicine", "reference", "document", "section", "description", "approved"),
            *read_only_fields,
        ]
        extra_kwargs = {"reference": {"required": False}}


class LabelDeviations(Resource[LoggedDeviation]):
    """The lines of each medicine's deviation log."""

    queryset = LoggedDeviation.objects.all()
    serializer_class = LabelDeviationSerializer
    filterset_class = OfAMedicine

    def create(self, request: Request) -> Response:
        """Log a deviation. By default it takes the next id, and is approved today."""
        line = deviations.log_deviation(by=self.actor, **self.body(LabelDeviationSerializer))
        return self.showing(line, status.HTTP_201_CREATED)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, pk: str) -> Response:
        """It explains nothing from now on."""
        line = self.get_object()
        deviations.withdraw_deviation(line, by=self.actor, **self.body(ReasonSerializer))
        return self.showing(line)


class LabelConventionSerializer(ModelBody[LabelConvention]):
    class Meta:
        model = LabelConvention
        fields = ["id", "name", "source", "target", "role"]


class LabelConventions(EditableResource[LabelConvention]):
    """Wording that may differ on purpose. A change checks each unsigned medicine again."""

    queryset = LabelConvention.objects.all()
    serializer_class = LabelConventionSerializer
    write_role = Role.APPROVER
    create_row = staticmethod(deviations.create_convention)
    change_row = staticmethod(deviations.change_convention)
    delete_row = staticmethod(deviations.delete_convention)
