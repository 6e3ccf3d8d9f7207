from typing import Any

from django.http import FileResponse
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import EditableResource, Resource
from cxr_site.api.schema import BYTES_RESPONSE
from cxr_site.api.serializers import ModelBody, NamesField, ReasonSerializer
from cxr_site.exports.downloads import download
from cxr_site.tenancy.roles import Role
from reconcile.feeds import alarms, arrivals, services
from reconcile.feeds.models import Arrival, Feed


class FeedSerializer(ModelBody[Feed]):
    secret = serializers.CharField(
        write_only=True, required=False, max_length=20_000, help_text="A password or private key."
    )
    alarms = serializers.SerializerMethodField(help_text="Empty if it needs nobody.")

    class Meta:
        model = Feed
        exclude = ["tenant", "encrypted_secret", "seen"]

    def get_alarms(self, feed: Any) -> list[str]:
        return list(alarms.troubles(feed))


class ArrivalSerializer(serializers.ModelSerializer[Arrival]):
    causes = NamesField(help_text="Why it waits, or was left out.")

    class Meta:
        model = Arrival
        exclude = ["tenant", "original"]


class ArrivalFilter(FilterSet):  # type: ignore[misc]
    feed = IdFilter()

    class Meta:
        model = Arrival
        fields = ["status"]


class Feeds(EditableResource[Feed]):
    """Folders and SFTP servers from which files are fetched."""

    queryset = alarms.feeds()
    serializer_class = FeedSerializer
    read_role, write_role = Role.ANALYST, Role.OWNER
    create_row = staticmethod(services.create_feed)
    change_row = staticmethod(services.change_feed)
    delete_row = staticmethod(services.delete_feed)

    @extend_schema(request=None, responses={202: FeedSerializer})
    @action(detail=True, methods=["post"], write_role=Role.ANALYST)
    def poll(self, request: Request, pk: str) -> Response:
        """Look at it now, and read its waiting files again."""
        feed = self.get_object()
        services.poll_now(feed, by=self.actor)
        return self.showing(feed, status.HTTP_202_ACCEPTED)


class Arrivals(Resource[Arrival]):
    """The files that feeds have fetched, and what became of each."""

    queryset = Arrival.objects.all()
    serializer_class = ArrivalSerializer
    filterset_class = ArrivalFilter
    read_role = Role.ANALYST

    @extend_schema(responses=BYTES_RESPONSE)
    @action(detail=True)
    def download(self, request: Request, pk: str) -> FileResponse:
        """A waiting file. Add the same bytes at /files/, with what it lacks, and it is settled."""
        arrival = self.get_object()
        return download(arrivals.download(arrival, by=self.actor), arrival.name)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], url_path="leave-out")
    def leave_out(self, request: Request, pk: str) -> Response:
        """Stop a file from waiting, without adding it."""
        arrival = self.get_object()
        return self.showing(
            arrivals.leave_out(arrival, by=self.actor, **self.body(ReasonSerializer))
        )
