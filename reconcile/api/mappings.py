from typing import Any

from django_filters.rest_framework import FilterSet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from agreements.models import Partner
from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import Resource
from cxr_site.api.serializers import Body, IdField, PrintableJSONField
from reconcile.api.serializers import BlockField
from reconcile.formats.listings.mapping import ListingMapping
from reconcile.models import SavedMapping
from reconcile.services.intake import mappings


def listing_mapping(data: Any) -> ListingMapping:
    try:
        return ListingMapping.from_json(data)
    except ValueError as error:
        raise serializers.ValidationError(str(error)) from None


@extend_schema_field(OpenApiTypes.OBJECT)
class MappingField(PrintableJSONField):
    def to_internal_value(self, data: Any) -> Any:
        return listing_mapping(super().to_internal_value(data))


class MappingSerializer(Body):
    id = serializers.IntegerField(read_only=True)
    partner = IdField(
        queryset=Partner.objects.all(),
        allow_null=True,
        help_text="Null: for exports that cover many partners.",
    )
    block = BlockField()
    mapping = MappingField(help_text="Any of columns, values, dates and first_version.")
    saved_at = serializers.DateTimeField(read_only=True)


class MappingFilter(FilterSet):  # type: ignore[misc]
    partner = IdFilter()

    class Meta:
        model = SavedMapping
        fields = ["block"]


class Mappings(Resource[SavedMapping]):
    """How a partner's listings are read, where their headings and values leave a doubt."""

    queryset = SavedMapping.objects.all()
    serializer_class = MappingSerializer
    filterset_class = MappingFilter

    @extend_schema(responses={201: MappingSerializer})
    def create(self, request: Request) -> Response:
        """Save a mapping, in place of any for that partner and listing."""
        body = self.body(MappingSerializer)
        saved = mappings.save_mapping(
            body["partner"], body["block"], body["mapping"], by=self.actor
        )
        return self.showing(saved, status.HTTP_201_CREATED)
