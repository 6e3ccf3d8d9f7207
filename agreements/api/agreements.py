from typing import Any

import django_filters
from django.http import FileResponse
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from agreements.contract.pack_terms import write_terms
from agreements.contract.terms import MAX_WINDOW_DAYS, MONTHS_IN
from agreements.models import AMENDMENT_FIELDS, TERM_FIELDS, AgreementVersion, Amendment, Partner
from agreements.services import versions
from agreements.services.imports import import_agreements
from agreements.validators import validate_window
from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import Resource
from cxr_site.api.schema import TEXT_RESPONSE
from cxr_site.api.serializers import Body, IdField, ModelBody, NamesField, ReasonField, UploadField
from cxr_site.errors import ConflictError
from cxr_site.exports.downloads import download
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction


class WindowSerializer(Body):
    days = serializers.IntegerField(min_value=0, max_value=MAX_WINDOW_DAYS)
    business = serializers.BooleanField(default=False, help_text="Business, not calendar, days.")
    cap = serializers.IntegerField(
        min_value=0,
        max_value=MAX_WINDOW_DAYS,
        allow_null=True,
        default=None,
        help_text="For business days: at most this many calendar days.",
    )
    following = serializers.ChoiceField(
        list(MONTHS_IN), required=False, help_text="The window ends on day `days` of the next one."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # A window is always given whole, even in a PATCH, where DRF applies no defaults.
        window = {"days": None, "business": False, "cap": None} | attrs
        validate_window(window)
        return window


def optional_window() -> WindowSerializer:
    return WindowSerializer(required=False, allow_null=True)


class AmendmentSerializer(ModelBody[Amendment]):
    window = optional_window()

    class Meta:
        model = Amendment
        fields = AMENDMENT_FIELDS


class NewAmendmentSerializer(AmendmentSerializer):
    reason = ReasonField(required=False, allow_blank=True)

    class Meta:
        model = Amendment
        fields = [*AMENDMENT_FIELDS, "reason"]


class TermsSerializer(ModelBody[AgreementVersion]):
    products = NamesField(help_text="Schedule A.")
    serious = WindowSerializer()
    non_serious = WindowSerializer()
    fatal = optional_window()
    inbound_serious = optional_window()
    inbound_non_serious = optional_window()
    inbound_fatal = optional_window()
    acknowledgement = WindowSerializer(allow_null=True, help_text="Null: not required.")
    logging = WindowSerializer()
    limited_windows = NamesField(
        required=False, help_text="Such as: serious for study reports of PRD-1: 3 calendar days"
    )
    formats = NamesField(required=False)
    outbound_countries = NamesField(required=False, help_text="Empty: every country.")
    inbound_countries = NamesField(required=False, help_text="Empty: every country.")
    amendments = AmendmentSerializer(many=True, required=False)
    reason = ReasonField(required=False, allow_blank=True)

    class Meta:
        model = AgreementVersion
        fields = [*TERM_FIELDS, "amendments", "reason"]


class AgreementSerializer(TermsSerializer):
    current = serializers.BooleanField(
        source="is_current", read_only=True, help_text="False once a revision has replaced it."
    )

    class Meta:
        model = AgreementVersion
        fields = [
            *("id", "partner", *TermsSerializer.Meta.fields),
            *("revision", "replaces", "current", "recorded_at", "used_at"),
        ]


class AgreementImportSerializer(Body):
    file = UploadField(help_text="Section 1 of a pack as text, or a CSV file of versions.")
    partner = IdField(
        queryset=Partner.objects.all(), required=False, help_text="If the file names none."
    )


class AgreementFilter(FilterSet):  # type: ignore[misc]
    partner = IdFilter()
    reference = django_filters.CharFilter(lookup_expr="iexact")
    current = django_filters.BooleanFilter("replaced_by", lookup_expr="isnull")
    used = django_filters.BooleanFilter("used_at", lookup_expr="isnull", exclude=True)


class Agreements(Resource[AgreementVersion]):
    """Agreement versions. Each holds from its effective date until the partner's next one."""

    queryset = AgreementVersion.objects.select_related("replaced_by").prefetch_related("amendments")
    serializer_class = AgreementSerializer
    filterset_class = AgreementFilter
    write_role = Role.OWNER

    def create(self, request: Request) -> Response:
        """Record a version."""
        version = versions.record_version(by=self.actor, **self.body(AgreementSerializer))
        return self.showing(version, status.HTTP_201_CREATED)

    @extend_schema(request=TermsSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Correct a version that no run has used. For one that has been used, see `revise`."""
        self.get_object()
        changes = self.body(TermsSerializer, partial=True)
        with tenant_transaction():
            return self.showing(versions.revise_version(self._unused(), by=self.actor, **changes))

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete a version that no run has used."""
        versions.delete_version(self._unused(), by=self.actor)
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=TermsSerializer(partial=True))
    @action(detail=True, methods=["post"])
    def revise(self, request: Request, pk: str) -> Response:
        """Change some terms. If a run has used the version, the answer is a new revision."""
        version = self.get_object()
        changes = self.body(TermsSerializer, partial=True)
        return self.showing(versions.revise_version(version, by=self.actor, **changes))

    @extend_schema(request=NewAmendmentSerializer, responses={201: AgreementSerializer})
    @action(detail=True, methods=["post"])
    def amendments(self, request: Request, pk: str) -> Response:
        """Record an amendment. If a run has used the version, the answer is a new revision."""
        version = self.get_object()
        fields = self.body(NewAmendmentSerializer)
        amended = versions.record_amendment(version, by=self.actor, **fields)
        return self.showing(amended, status.HTTP_201_CREATED)

    @extend_schema(responses=TEXT_RESPONSE)
    @action(detail=True)
    def text(self, request: Request, pk: str) -> FileResponse:
        """The version as section 1 of a pack."""
        return download(write_terms(self.get_object().as_terms()), f"agreement-{pk}.txt")

    @extend_schema(
        request=AgreementImportSerializer, responses={201: AgreementSerializer(many=True)}
    )
    @action(
        detail=False,
        methods=["post"],
        url_path="import",
        url_name="import",
        parser_classes=[MultiPartParser],
        pagination_class=None,
        filterset_class=None,
    )
    def import_file(self, request: Request) -> Response:
        """Record every version in a file, or none."""
        body = self.body(AgreementImportSerializer)
        recorded = import_agreements(*body["file"], by=self.actor, partner=body.get("partner"))
        shown = self.get_queryset().filter(pk__in=[version.pk for version in recorded])
        return Response(self.get_serializer(shown, many=True).data, status.HTTP_201_CREATED)

    def _unused(self) -> AgreementVersion:
        version = self.get_object()
        if version.used_at:
            raise ConflictError(
                f"A run has used {version}, so it stays as it is. "
                f"POST the change to agreements/{version.pk}/revise/ for a new revision."
            )
        return version
