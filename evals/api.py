from dataclasses import asdict
from decimal import ROUND_UP, Decimal
from typing import Any

import django_filters
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import Resource
from cxr_site.api.serializers import Body, IdField, UploadField
from cxr_site.tenancy.roles import Role
from evals.arms.paid import PAID_ARMS
from evals.models import AnswerKey, Grade, ModelCall
from evals.services import grading
from evals.services.keys import upload_keys
from reconcile.api.filters import RunPartFilter
from reconcile.models import Cycle, Run


def _dollars(**options: Any) -> serializers.DecimalField:
    return serializers.DecimalField(15, 9, min_value=Decimal(0), rounding=ROUND_UP, **options)


class GradeSerializer(serializers.ModelSerializer[Grade]):
    cycle = serializers.IntegerField(source="run.cycle_id")
    partner = serializers.IntegerField(source="run.cycle.partner_id")

    class Meta:
        model = Grade
        fields = [
            *("id", "partner", "cycle", "run", "arm", "reader", "status", "error", "verdict"),
            *("gate", "against", "key", "all_right", "wrong_fields", "dangerous_pass", "dollars"),
            "disagreements",
        ]


class NewGradeSerializer(Body):
    run = IdField(queryset=Run.objects.all())
    arm = serializers.ChoiceField(
        PAID_ARMS, required=False, help_text="Without it: the free arms, and the shadow reader."
    )
    at_most = _dollars(required=False, help_text="With `arm`: the ceiling of its estimate.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("arm" in attrs) != ("at_most" in attrs):
            raise serializers.ValidationError("Give both arm and at_most, or neither.")
        return attrs


class QuestionSerializer(Body):
    run = IdField(queryset=Run.objects.all())
    arm = serializers.ChoiceField(PAID_ARMS)


class EstimateSerializer(serializers.Serializer[Any]):
    calls = serializers.IntegerField()
    already_bought = serializers.IntegerField()
    cost = _dollars(allow_null=True, help_text="Likely, in US dollars.")
    ceiling = _dollars(allow_null=True, help_text="If every reply is as long as it may be.")
    price_date = serializers.DateField(allow_null=True)


class GradeFilter(RunPartFilter):
    arm = django_filters.CharFilter()

    class Meta:
        model = Grade
        fields = ["against", "all_right", "status"]


class Grades(Resource[Grade]):
    """How each arm does on a run. `against` says what it was marked by. None of it binds."""

    queryset = Grade.objects.select_related("run__cycle")
    serializer_class = GradeSerializer
    filterset_class = GradeFilter

    def filter_queryset(self, queryset: Any) -> Any:
        return super().filter_queryset(queryset) if self.action == "list" else queryset

    @extend_schema(request=NewGradeSerializer, responses={202: GradeSerializer})
    def create(self, request: Request) -> Response:
        """Queue the free arms, or ask the hosted model. Poll the grade until it is done."""
        body = self.body(NewGradeSerializer)
        queue: Any = grading.ask_hosted if "arm" in body else grading.request_grading
        return self.showing(queue(by=self.actor, **body), status.HTTP_202_ACCEPTED)

    @extend_schema(request=QuestionSerializer, responses=EstimateSerializer)
    @action(["POST"], detail=False)
    def estimate(self, request: Request) -> Response:
        """What asking the hosted model would cost. Nothing is sent to it."""
        estimate = grading.estimate(**self.body(QuestionSerializer))
        return Response(EstimateSerializer(asdict(estimate)).data)


class AnswerKeySerializer(serializers.ModelSerializer[AnswerKey]):
    class Meta:
        model = AnswerKey
        fields = ["id", "cycle", "pack", "line", "uploaded_by", "uploaded_at"]


class KeyFileSerializer(Body):
    file = UploadField()
    cycle = IdField(queryset=Cycle.objects.all(), required=False, help_text="Only for this cycle.")


class UploadedKeysSerializer(serializers.Serializer[Any]):
    keys = AnswerKeySerializer(many=True)
    unmatched = serializers.ListField(
        child=serializers.CharField(), help_text="Packs whose keys were not stored."
    )


class AnswerKeyFilter(FilterSet):  # type: ignore[misc]
    cycle = IdFilter()


class AnswerKeys(Resource[AnswerKey]):
    """The right answers that grades are marked against."""

    queryset = AnswerKey.objects.all()
    serializer_class = AnswerKeySerializer
    filterset_class = AnswerKeyFilter
    parser_classes = [MultiPartParser]

    @extend_schema(request=KeyFileSerializer, responses={201: UploadedKeysSerializer})
    def create(self, request: Request) -> Response:
        """Upload JSON lines. Each goes to the cycle whose pack it names."""
        body = self.body(KeyFileSerializer)
        uploaded = upload_keys(*body["file"], by=self.actor, cycle=body.get("cycle"))
        return Response(UploadedKeysSerializer(uploaded).data, status.HTTP_201_CREATED)


class ModelCallSerializer(serializers.ModelSerializer[ModelCall]):
    class Meta:
        model = ModelCall
        fields = ["id", "at", "model", "purpose", "outcome", "charged", "line"]


class ModelCalls(Resource[ModelCall]):
    """The ledger: one line for each call to the hosted model. For owners."""

    queryset = ModelCall.objects.all()
    serializer_class = ModelCallSerializer
    read_role = Role.OWNER
