import django_filters
from django.http import FileResponse
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agreements.models import Partner
from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import Resource
from cxr_site.api.schema import TEXT_RESPONSE
from cxr_site.api.serializers import (
    Body,
    IdField,
    NamesField,
    OptionalReasonSerializer,
    ReasonSerializer,
)
from cxr_site.exports.downloads import download
from cxr_site.files.limits import MAX_NOTE_CHARACTERS
from reconcile.api.decisions import AddedNoteSerializer
from reconcile.api.inputs import InputSerializer
from reconcile.api.runs import RunSerializer
from reconcile.api.serializers import BlockField, DayField
from reconcile.models import Cycle, Pack
from reconcile.services.cycles import inputs, lifecycle, nil_months
from reconcile.services.intake import packs
from reconcile.services.review import notes
from reconcile.services.runs import assembly, queueing


class CycleSerializer(serializers.ModelSerializer[Cycle]):
    partner_code = serializers.CharField(source="partner.code")
    missing_inputs = NamesField()

    class Meta:
        model = Cycle
        fields = [
            *("id", "partner", "partner_code", "start", "end", "as_at", "status", "missing_inputs"),
            *("pack", "current_run", "verdict", "gate", "review_count", "open_findings"),
            *("vanished_findings", "frozen", "created_at"),
        ]


class NewCycleSerializer(Body):
    partner = IdField(queryset=Partner.objects.all())
    start = DayField()
    end = DayField()
    as_at = DayField(required=False, help_text="By default, the end plus the partner's offset.")


class AsAtSerializer(ReasonSerializer):
    as_at = DayField()


class PackChoiceSerializer(ReasonSerializer):
    pack = IdField(queryset=Pack.objects.all(), allow_null=True, help_text="Null: only files.")


class DeclarationSerializer(OptionalReasonSerializer):
    block = BlockField()


class NilMonthsSerializer(ReasonSerializer):
    cycles = serializers.ListField(
        child=IdField(queryset=Cycle.objects.all()), allow_empty=False, max_length=1000
    )


class NewNoteSerializer(Body):
    text = serializers.CharField(max_length=MAX_NOTE_CHARACTERS)
    author = serializers.CharField(max_length=200, required=False)
    date = DayField(source="day", required=False, help_text="A note after AS AT has no effect.")


class CycleFilter(FilterSet):  # type: ignore[misc]
    partner = IdFilter()
    partner_code = django_filters.CharFilter("partner__code", lookup_expr="iexact")

    class Meta:
        model = Cycle
        fields = {
            "status": ["exact"],
            "verdict": ["exact"],
            "gate": ["exact"],
            "start": ["exact", "gte", "lte"],
            "end": ["exact", "gte", "lte"],
        }


class Cycles(Resource[Cycle]):
    """One partner's period. Once it has run, any change to it queues another run."""

    queryset = Cycle.objects.select_related("partner")
    serializer_class = CycleSerializer
    filterset_class = CycleFilter

    @extend_schema(request=NewCycleSerializer, responses={201: CycleSerializer})
    def create(self, request: Request) -> Response:
        """Open a cycle. If the partner has one for that period, it is the answer."""
        cycle = lifecycle.open_cycle(by=self.actor, **self.body(NewCycleSerializer))
        return self.showing(cycle, status.HTTP_201_CREATED)

    @extend_schema(request=AsAtSerializer)
    @action(detail=True, methods=["post"], url_path="as-at")
    def as_at(self, request: Request, pk: str) -> Response:
        """Move the AS AT date."""
        cycle = self.get_object()
        lifecycle.change_as_at(cycle, by=self.actor, **self.body(AsAtSerializer))
        return self.showing(cycle)

    @extend_schema(request=OptionalReasonSerializer, responses={202: RunSerializer})
    @action(detail=True, methods=["post"])
    def run(self, request: Request, pk: str) -> Response:
        """Queue a run."""
        cycle = self.get_object()
        run = queueing.request_run(cycle, by=self.actor, **self.body(OptionalReasonSerializer))
        return Response(RunSerializer(run).data, status.HTTP_202_ACCEPTED)

    @extend_schema(responses=TEXT_RESPONSE)
    @action(detail=True)
    def pack(self, request: Request, pk: str) -> FileResponse:
        """The pack that a run would use now, as text."""
        return download(assembly.pack_text(self.get_object()), f"cycle-{pk}.txt")

    @extend_schema(request=PackChoiceSerializer)
    @action(detail=True, methods=["post"], url_path="use-pack")
    def use_pack(self, request: Request, pk: str) -> Response:
        """Go back to one of the cycle's earlier packs, or to its files alone."""
        cycle = self.get_object()
        packs.use_pack(cycle, by=self.actor, **self.body(PackChoiceSerializer))
        return self.showing(cycle)

    @extend_schema(request=DeclarationSerializer, responses={201: InputSerializer})
    @action(detail=True, methods=["post"], url_path="declare-empty")
    def declare_empty(self, request: Request, pk: str) -> Response:
        """State that a listing has no rows in this cycle."""
        cycle = self.get_object()
        declared = inputs.declare_empty(cycle, by=self.actor, **self.body(DeclarationSerializer))
        return Response(InputSerializer(declared).data, status.HTTP_201_CREATED)

    @extend_schema(request=NilMonthsSerializer, responses={204: None})
    @action(detail=False, methods=["post"], url_path="confirm-nil")
    def confirm_nil(self, request: Request) -> Response:
        """State that these cycles had no cases, all or none. Each then runs."""
        nil_months.confirm(by=self.actor, **self.body(NilMonthsSerializer))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=NewNoteSerializer, responses={201: AddedNoteSerializer})
    @action(detail=True, methods=["post"])
    def notes(self, request: Request, pk: str) -> Response:
        """Add a note to those of the cycle's pack."""
        cycle = self.get_object()
        note = notes.add_note(cycle, by=self.actor, **self.body(NewNoteSerializer))
        return Response(AddedNoteSerializer(note).data, status.HTTP_201_CREATED)
