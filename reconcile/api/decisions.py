from typing import Any

import django_filters
from django.db.models import Q, QuerySet
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import Resource
from cxr_site.api.serializers import IdField, NamesField, PrintableJSONField, ReasonSerializer
from cxr_site.errors import ConflictError
from cxr_site.storage.lookups import AnyOf
from reconcile.api.run_parts import NoteSerializer
from reconcile.engine.effects import Effect, effect_from_json
from reconcile.models import AddedNote, Cycle, Decision, Run, RunRow, Withdrawal
from reconcile.services.review import confirmations, decisions
from reconcile.services.review.notes import withdraw_note
from reconcile.services.review.same_case import declare_same_case


class WithdrawalSerializer(serializers.ModelSerializer[Withdrawal]):
    class Meta:
        model = Withdrawal
        fields = ["reason", "withdrawn_by", "withdrawn_at"]


class DecisionSerializer(serializers.ModelSerializer[Decision]):
    """As it was made: its row ids are those of its `run`."""

    numbers = NamesField(help_text="Two that it says are one case.")
    withdrawal = WithdrawalSerializer(allow_null=True)
    lapsed = serializers.SerializerMethodField(
        help_text="Why it does not hold in the cycle's current run. Empty if it does."
    )

    class Meta:
        model = Decision
        fields = [
            *("id", "cycle", "run", "key", "kind", "subject", "label", "effects", "reason"),
            *("replaces", "decided_by", "decided_at", "numbers", "withdrawal", "lapsed"),
        ]

    def get_lapsed(self, decision: Decision) -> str:
        run = decision.cycle.current_run
        return run.why_lapsed(decision.pk) if run else ""


class _DecidingSerializer(ReasonSerializer):
    cycle = IdField(queryset=Cycle.objects.all())
    run = IdField(
        queryset=Run.objects.all(),
        required=False,
        help_text="The run that you saw. If another has become current, the answer is 409.",
    )


class TogetherSerializer(_DecidingSerializer):
    keys = serializers.ListField(child=serializers.CharField(), help_text="Of one kind of entry.")
    choice = serializers.IntegerField(
        min_value=0, default=0, help_text="The place of a choice. 0 leaves each as it stands."
    )


class ConfirmationSerializer(serializers.Serializer[Any]):
    entry = serializers.IntegerField(source="pk", help_text="Its id in review/.")
    cycle = serializers.IntegerField(source="cycle.pk")
    partner_code = serializers.CharField(source="cycle.partner.code")
    note = NoteSerializer()


class ConfirmingSerializer(ReasonSerializer):
    entries = serializers.ListField(child=serializers.IntegerField(), allow_empty=False)


class SameCaseSerializer(_DecidingSerializer):
    one = IdField(queryset=RunRow.objects.all(), help_text="The id of a row in rows/.")
    other = IdField(queryset=RunRow.objects.all())


class NewDecisionSerializer(_DecidingSerializer):
    key = serializers.CharField(help_text="Of a review entry, or of any note of the current run.")
    choice = serializers.IntegerField(
        min_value=0, required=False, help_text="The place of one of the entry's choices, from 0."
    )
    effects = serializers.ListField(
        child=PrintableJSONField(),
        required=False,
        help_text='Your own reading of a note, such as [{"effect": "void", "rows": ["TX-1"]}].',
    )
    replaces = IdField(
        queryset=Decision.objects.all(),
        required=False,
        allow_null=True,
        help_text="The earlier decision that this one overrules.",
    )

    def validate_effects(self, effects: list[Any]) -> list[Effect]:
        try:
            return [effect_from_json(effect) for effect in effects]
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from None

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("choice" in attrs) == ("effects" in attrs):
            raise serializers.ValidationError("Give either choice or effects.")
        return attrs


class DecisionFilter(FilterSet):  # type: ignore[misc]
    partner = IdFilter("cycle__partner")
    cycle = IdFilter()
    run = IdFilter()
    standing = django_filters.BooleanFilter(
        method="only_standing", help_text="Neither withdrawn nor replaced."
    )

    class Meta:
        model = Decision
        fields = ["key", "kind"]

    def only_standing(self, found: QuerySet[Decision], name: str, wanted: bool) -> Any:
        standing = Q(replaced_by=None, withdrawal=None)
        return found.filter(standing if wanted else ~standing)


class Decisions(Resource[Decision]):
    """People's answers to review entries, and their own readings of notes."""

    queryset = Decision.objects.select_related("withdrawal", "cycle").prefetch_related(
        "cycle__current_run"
    )
    serializer_class = DecisionSerializer
    filterset_class = DecisionFilter

    @extend_schema(request=NewDecisionSerializer, responses={201: DecisionSerializer})
    def create(self, request: Request) -> Response:
        """Decide, and queue a run that takes the decision into account."""
        decision = decisions.decide(by=self.actor, **self._on_the_run_seen(NewDecisionSerializer))
        return self.showing(decision, status.HTTP_201_CREATED)

    @extend_schema(request=TogetherSerializer, responses={201: DecisionSerializer(many=True)})
    @action(detail=False, methods=["post"], pagination_class=None, filterset_class=None)
    def together(self, request: Request) -> Response:
        """Decide like entries with one choice, all or none, and queue one run."""
        made = decisions.decide_together(by=self.actor, **self._on_the_run_seen(TogetherSerializer))
        return self._showing_all(made)

    @extend_schema(responses=ConfirmationSerializer(many=True))
    @action(detail=False, url_path="to-confirm", pagination_class=None, filterset_class=None)
    def to_confirm(self, request: Request) -> Response:
        """Notes that the reader is sure change nothing, in cycles that nothing else holds."""
        return Response(ConfirmationSerializer(confirmations.to_confirm(), many=True).data)

    @extend_schema(request=ConfirmingSerializer, responses={201: DecisionSerializer(many=True)})
    @action(detail=False, methods=["post"], pagination_class=None, filterset_class=None)
    def confirm(self, request: Request) -> Response:
        """Confirm entries of to-confirm/, in any cycles, all or none. Each is one decision."""
        body = self.body(ConfirmingSerializer)
        made = confirmations.confirm(body["entries"], by=self.actor, reason=body["reason"])
        return self._showing_all(made)

    @extend_schema(request=SameCaseSerializer, responses={201: DecisionSerializer})
    @action(detail=False, methods=["post"], url_path="same-case")
    def same_case(self, request: Request) -> Response:
        """Say that two rows are of one case. The partner keeps their numbers as a pair."""
        made = declare_same_case(by=self.actor, **self._on_the_run_seen(SameCaseSerializer))
        return self.showing(made, status.HTTP_201_CREATED)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, pk: str) -> Response:
        """Take a decision back. What it settled is asked again, if the records still raise it."""
        decision = self.get_object()
        decisions.withdraw_decision(decision, by=self.actor, **self.body(ReasonSerializer))
        return self.showing(decision)

    def _showing_all(self, made: list[Decision]) -> Response:
        shown = self.get_queryset().filter(AnyOf("pk", [each.pk for each in made]))
        return Response(self.get_serializer(shown, many=True).data, status.HTTP_201_CREATED)

    def _on_the_run_seen(self, kind: type[_DecidingSerializer]) -> dict[str, Any]:
        body = self.body(kind)
        seen = body.pop("run", None)
        if seen and seen.pk != body["cycle"].current_run_id:
            raise ConflictError(f"Run {seen.pk} is not the cycle's current run.")
        return body


class AddedNoteSerializer(serializers.ModelSerializer[AddedNote]):
    key = serializers.CharField(source="as_engine.id", help_text="As in notes/ and decisions/.")
    withdrawal = WithdrawalSerializer(allow_null=True)

    class Meta:
        model = AddedNote
        fields = [
            *("id", "key", "cycle", "date", "author", "text"),
            *("added_by", "added_at", "withdrawal"),
        ]


class AddedNoteFilter(FilterSet):  # type: ignore[misc]
    partner = IdFilter("cycle__partner")
    cycle = IdFilter()


class AddedNotes(Resource[AddedNote]):
    """Notes as they were written at the desk. Add one through its cycle."""

    queryset = AddedNote.objects.select_related("withdrawal")
    serializer_class = AddedNoteSerializer
    filterset_class = AddedNoteFilter

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, pk: str) -> Response:
        """Take a note back, and queue a run without it."""
        note = self.get_object()
        withdraw_note(note, by=self.actor, **self.body(ReasonSerializer))
        return self.showing(note)
