from typing import Any

import django_filters
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import Resource
from cxr_site.api.serializers import IdField, PrintableJSONField, ReasonSerializer
from cxr_site.errors import ConflictError
from reconcile.engine.effects import Effect, effect_from_json
from reconcile.models import Cycle, Decision, Run
from reconcile.services.review import decisions


class DecisionSerializer(serializers.ModelSerializer[Decision]):
    class Meta:
        model = Decision
        fields = [
            *("id", "cycle", "run", "key", "kind", "subject", "label", "effects", "reason"),
            *("replaces", "decided_by", "decided_at"),
        ]


class NewDecisionSerializer(ReasonSerializer):
    cycle = IdField(queryset=Cycle.objects.all())
    run = IdField(
        queryset=Run.objects.all(),
        required=False,
        help_text="The run that you saw. If another has become current, the answer is 409.",
    )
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
    standing = django_filters.BooleanFilter("replaced_by", lookup_expr="isnull")

    class Meta:
        model = Decision
        fields = ["key", "kind"]


class Decisions(Resource[Decision]):
    """People's answers to review entries, and their own readings of notes."""

    queryset = Decision.objects.all()
    serializer_class = DecisionSerializer
    filterset_class = DecisionFilter

    @extend_schema(request=NewDecisionSerializer, responses={201: DecisionSerializer})
    def create(self, request: Request) -> Response:
        """Decide, and queue a run that takes the decision into account."""
        body = self.body(NewDecisionSerializer)
        seen = body.pop("run", None)
        if seen and seen.pk != body["cycle"].current_run_id:
            raise ConflictError(f"Run {seen.pk} is not the cycle's current run.")
        decision = decisions.decide(by=self.actor, **body)
        return self.showing(decision, status.HTTP_201_CREATED)
