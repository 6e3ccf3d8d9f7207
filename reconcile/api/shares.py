from typing import Any

import django_filters
from django.db.models import QuerySet
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agreements.models import Partner
from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import Resource
from cxr_site.api.serializers import Body, IdField, ReasonSerializer
from reconcile.models import FileShare, Reply
from reconcile.services.intake import replies, unplaced
from reconcile.services.intake.account import account_of


class WentSerializer(serializers.Serializer[Any]):
    rows = serializers.IntegerField()
    first = serializers.DateField()
    last = serializers.DateField()
    cycle = serializers.IntegerField(
        source="cycle.pk", allow_null=True, help_text="Null: unplaced."
    )
    why = serializers.CharField(
        source="why.value",
        allow_null=True,
        help_text="unknown-partner, future, no-cycle or closed.",
    )


class ShareSerializer(serializers.ModelSerializer[FileShare]):
    class Meta:
        model = FileShare
        fields = [
            *("id", "file", "partner", "named", "block", "covers_from", "covers_to", "basis"),
            *("unplaced", "set_aside_by", "set_aside_reason"),
        ]


class PlaceSerializer(Body):
    partner = IdField(
        queryset=Partner.objects.all(), allow_null=True, help_text="Null: none of our partners."
    )


class ShareFilter(FilterSet):  # type: ignore[misc]
    file = IdFilter()
    partner = IdFilter()
    waiting = django_filters.BooleanFilter(method="unplaced", help_text="With rows to be placed.")

    class Meta:
        model = FileShare
        fields = ["block"]

    def unplaced(self, rows: QuerySet[FileShare], name: str, wanted: bool) -> QuerySet[FileShare]:
        waiting = FileShare.objects.waiting()
        return rows.filter(pk__in=waiting) if wanted else rows.exclude(pk__in=waiting)


class Shares(Resource[FileShare]):
    """A file's rows of one listing for one partner: what they cover, and where they went."""

    queryset = FileShare.objects.select_related("file", "partner")
    serializer_class = ShareSerializer
    filterset_class = ShareFilter

    @extend_schema(responses=WentSerializer(many=True))
    @action(detail=True, pagination_class=None, filterset_class=None)
    def account(self, request: Request, pk: str) -> Response:
        """Where each of its rows is. Empty once the file is withdrawn."""
        share = self.get_object()
        account = [] if share.file.withdrawn_at else account_of([share])
        return Response(WentSerializer(account, many=True).data)

    @extend_schema(request=PlaceSerializer, responses={204: None})
    @action(detail=True, methods=["post"])
    def place(self, request: Request, pk: str) -> Response:
        """Say whom an unknown name means, in every file and from now on."""
        unplaced.give_to(self.get_object(), by=self.actor, **self.body(PlaceSerializer))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], url_path="set-aside")
    def set_aside(self, request: Request, pk: str) -> Response:
        """Its unplaced rows stop holding cycles up."""
        share = self.get_object()
        unplaced.set_aside(share, by=self.actor, **self.body(ReasonSerializer))
        return self.showing(share)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], url_path="take-up")
    def take_up(self, request: Request, pk: str) -> Response:
        """Take back setting them aside."""
        share = self.get_object()
        unplaced.take_up(share, by=self.actor)
        return self.showing(share)


class ReplySerializer(serializers.ModelSerializer[Reply]):
    class Meta:
        model = Reply
        fields = ["id", "kind", "words", "said_by", "said_at"]


class Replies(Resource[Reply]):
    """What has been remembered about files: their layouts, and the names in them."""

    queryset = Reply.objects.all()
    serializer_class = ReplySerializer

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"])
    def forget(self, request: Request, pk: str) -> Response:
        """The next upload asks again."""
        replies.forget(self.get_object(), by=self.actor)
        return Response(status=status.HTTP_204_NO_CONTENT)
