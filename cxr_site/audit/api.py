from typing import Any

import django_filters
from django.db.models.functions import TruncDate
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from cxr_site.api.resource import Resource
from cxr_site.api.serializers import NamesField
from cxr_site.audit import signed_heads
from cxr_site.audit.chain import HASHED_FIELDS, timestamp
from cxr_site.audit.models import Event, EventQuerySet
from cxr_site.tenancy.scope import current_tenant


class EventSerializer(serializers.ModelSerializer[Event]):
    at = serializers.SerializerMethodField(help_text="In UTC, exactly as it was hashed.")

    class Meta:
        model = Event
        fields = ["id", *HASHED_FIELDS, "hash"]

    def get_at(self, event: Event) -> str:
        return timestamp(event.at)


class VerificationSerializer(serializers.Serializer[Any]):
    head = serializers.CharField(help_text="The last event's sequence and hash.")
    problems = NamesField(help_text="Empty if the chain is whole.")


class EventFilter(FilterSet):  # type: ignore[misc]
    about = django_filters.CharFilter(
        method="on_or_within", help_text="A record and what is in it, such as reconcile.cycle:12."
    )
    since = django_filters.DateFilter("day", lookup_expr="gte", help_text="In the tenant's zone.")
    until = django_filters.DateFilter("day", lookup_expr="lte", help_text="In the tenant's zone.")

    class Meta:
        model = Event
        fields = ["action", "actor", "subject"]

    def filter_queryset(self, queryset: EventQuerySet) -> Any:
        in_zone = queryset.alias(day=TruncDate("at", tzinfo=current_tenant().zone))
        return super().filter_queryset(in_zone)

    def on_or_within(self, events: EventQuerySet, name: str, record: str) -> EventQuerySet:
        return events.about(record)


class Audit(Resource[Event]):
    """Who changed what, when and why. Each event's hash covers the one before it."""

    queryset = Event.objects.all()
    serializer_class = EventSerializer
    filterset_class = EventFilter

    @extend_schema(responses=VerificationSerializer)
    @action(detail=False)
    def verify(self, request: Request) -> Response:
        """Walk the whole chain."""
        return Response(VerificationSerializer(signed_heads.verify()).data)
