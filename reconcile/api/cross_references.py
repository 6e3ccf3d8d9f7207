from typing import Any

from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from agreements.models import Partner
from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import Resource
from cxr_site.api.serializers import Body, IdField, ReasonSerializer, UploadField
from reconcile.formats.listings.cross_references import read_cross_references
from reconcile.models import CrossReference
from reconcile.services.review import cross_references


class CrossReferenceSerializer(serializers.ModelSerializer[CrossReference]):
    class Meta:
        model = CrossReference
        fields = ["id", "partner", "one", "other"]


class CrossReferenceUploadSerializer(Body):
    partner = IdField(queryset=Partner.objects.all())
    file = UploadField(help_text="A table with two numbers for one case in each row.")


class AddedSerializer(serializers.Serializer[Any]):
    added = serializers.IntegerField(help_text="Pairs that were not yet on file.")


class CrossReferenceFilter(FilterSet):  # type: ignore[misc]
    partner = IdFilter()


class CrossReferences(Resource[CrossReference]):
    """Two numbers for one case, where the two sides number cases differently."""

    queryset = CrossReference.objects.all()
    serializer_class = CrossReferenceSerializer
    filterset_class = CrossReferenceFilter
    parser_classes = [MultiPartParser]

    @extend_schema(request=CrossReferenceUploadSerializer, responses={201: AddedSerializer})
    def create(self, request: Request) -> Response:
        """Add the pairs in a file."""
        body = self.body(CrossReferenceUploadSerializer)
        pairs = read_cross_references(*body["file"])
        added = cross_references.add_cross_references(body["partner"], pairs, by=self.actor)
        return Response({"added": added}, status.HTTP_201_CREATED)

    @extend_schema(request=ReasonSerializer, responses={204: None})
    @action(detail=True, methods=["post"], parser_classes=[JSONParser])
    def remove(self, request: Request, pk: str) -> Response:
        """Remove a pair."""
        pair = self.get_object()
        cross_references.remove_cross_reference(pair, by=self.actor, **self.body(ReasonSerializer))
        return Response(status=status.HTTP_204_NO_CONTENT)
