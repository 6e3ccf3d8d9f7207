"""Checks, flags, decisions and changes."""

from typing import Any

import django_filters
from django.http import FileResponse
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import Resource
from cxr_site.api.schema import BYTES_RESPONSE
from cxr_site.api.serializers import Body, IdField, ReasonSerializer
from cxr_site.exports.downloads import download
from cxr_site.tenancy.members import member_users
from labels.api.documents import OfAMedicine
from labels.models import FlagDecision, LabelChange, LabelCheck, LabelFlag, Ruling, Uptake
from labels.services import review


class LabelCheckSerializer(serializers.ModelSerializer[LabelCheck]):
    class Meta:
        model = LabelCheck
        fields = ["id", "medicine", "versions", "engine", "at"]


class LabelChecks(Resource[LabelCheck]):
    """Every finished check. The verdict that counts is the medicine's."""

    queryset = LabelCheck.objects.all()
    serializer_class = LabelCheckSerializer
    filterset_class = OfAMedicine

    @extend_schema(responses=BYTES_RESPONSE)
    @action(detail=True)
    def download(self, request: Request, pk: str) -> FileResponse:
        """Its whole input and its result, as JSON. It replays with no model."""
        check = self.get_object()
        return download(check.content.read(), f"check-{check.pk}.json")


class LabelSideSerializer(serializers.Serializer[Any]):
    document = serializers.CharField()
    name = serializers.CharField(help_text="Tells the parts of one file apart.")
    section = serializers.CharField()
    quote = serializers.CharField(allow_null=True, help_text="Null on the side that lacks it.")
    passage = serializers.IntegerField(allow_null=True, help_text="Its index in the check.")
    place = serializers.CharField()
    marks = serializers.ListField(
        child=serializers.ListField(child=serializers.IntegerField()),
        help_text="The start and end, in the quote, of each run of words that differ.",
    )


class LabelFlagSerializer(serializers.ModelSerializer[LabelFlag]):
    source = LabelSideSerializer()  # type: ignore[assignment]
    target = LabelSideSerializer()
    owner = serializers.EmailField(source="owner.email", allow_null=True)

    class Meta:
        model = LabelFlag
        fields = [
            *("id", "medicine", "type", "why", "source", "target", "triage", "deviation"),
            *("convention", "by_person", "decision", "ruling", "standing", "owner", "status"),
            *("due", "raised_at", "closed_at", "closed_because"),
        ]


class LabelFollowUpSerializer(Body):
    owner = serializers.EmailField(allow_null=True, help_text="A member's address.")
    status = serializers.ChoiceField(LabelFlag.Status.choices)
    due = serializers.DateField()

    def validate_owner(self, email: str | None) -> Any:
        user = member_users().filter(email__iexact=email).first() if email else None
        if email and user is None:
            raise serializers.ValidationError("No member has this address.")
        return user


class LabelPassageSerializer(Body):
    name = serializers.CharField(help_text="The document's, as in the check's download.")
    passage = serializers.IntegerField(
        default=None, allow_null=True, help_text="Its index there. Null on the side that lacks it."
    )


class NewLabelFlagSerializer(ReasonSerializer):
    check = IdField(queryset=LabelCheck.objects.all(), help_text="The medicine's current one.")
    type = serializers.CharField(help_text=f"One of {', '.join(review.ADDABLE)}.")
    source = LabelPassageSerializer()  # type: ignore[assignment]
    target = LabelPassageSerializer()


class LabelFlagFilter(OfAMedicine):
    open = django_filters.BooleanFilter("closed_at", lookup_expr="isnull")

    class Meta:
        model = LabelFlag
        fields = ["type", "standing", "document", "section"]


class LabelFlags(Resource[LabelFlag]):
    """Differences, and text that was not compared, as of each medicine's last check."""

    queryset = LabelFlag.objects.select_related("owner")
    serializer_class = LabelFlagSerializer
    filterset_class = LabelFlagFilter

    @extend_schema(request=NewLabelFlagSerializer, responses={201: LabelFlagSerializer})
    def create(self, request: Request) -> Response:
        """Add an error that the check missed."""
        body = self.body(NewLabelFlagSerializer)
        check, source, target = (body.pop(name) for name in ("check", "source", "target"))
        pair = check.medicine.pairs.filter(source=source["name"], target=target["name"]).first()
        if pair is None:
            raise serializers.ValidationError({"target": "It was not compared with that source."})
        passages = {"source": source["passage"], "target": target["passage"]}
        flag = review.add_flag(pair, by=self.actor, check=check.pk, **passages, **body)
        return self.showing(flag, status.HTTP_201_CREATED)

    @extend_schema(request=LabelFollowUpSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Set an error's owner, status or due date."""
        flag, changes = self.get_object(), self.body(LabelFollowUpSerializer, partial=True)
        return self.showing(review.follow_up(flag, by=self.actor, **changes))


class LabelDecisionSerializer(serializers.ModelSerializer[FlagDecision]):
    class Meta:
        model = FlagDecision
        fields = ["id", "flag", "ruling", "reason", "deviation", "decided_by", "decided_at"]


class NewLabelDecisionSerializer(ReasonSerializer):
    flag = IdField(queryset=LabelFlag.objects.all())
    ruling = serializers.ChoiceField(
        Ruling.choices, allow_blank=True, help_text="Empty withdraws the decision that it replaces."
    )
    replaces = serializers.IntegerField(
        default=None, allow_null=True, help_text="The flag's decision, if it has one."
    )
    log = serializers.BooleanField(default=False, help_text="Write a line of the deviation log.")


class LabelDecisionFilter(FilterSet):  # type: ignore[misc]
    medicine = IdFilter("flag__medicine")
    flag = IdFilter()


class LabelDecisions(Resource[FlagDecision]):
    """What people decided of flags."""

    queryset = FlagDecision.objects.all()
    serializer_class = LabelDecisionSerializer
    filterset_class = LabelDecisionFilter

    @extend_schema(request=NewLabelDecisionSerializer, responses={201: LabelDecisionSerializer})
    def create(self, request: Request) -> Response:
        """Decide. It holds until either passage changes."""
        body = self.body(NewLabelDecisionSerializer)
        seen = {body.pop("flag").pk: body.pop("replaces")}
        (decision,) = review.decide(seen, by=self.actor, **body)
        return self.showing(decision, status.HTTP_201_CREATED)


class LabelChangeSerializer(serializers.ModelSerializer[LabelChange]):
    old = LabelSideSerializer(source="source")
    new = LabelSideSerializer(source="target")

    class Meta:
        model = LabelChange
        fields = ["id", "version", "kind", "why", "old", "new", "must_follow"]


class LabelChangeFilter(FilterSet):  # type: ignore[misc]
    medicine = IdFilter("version__document__medicine")
    document = IdFilter("version__document")
    version = IdFilter()


class LabelChanges(Resource[LabelChange]):
    """What each version changed from the one before."""

    queryset = LabelChange.objects.all()
    serializer_class = LabelChangeSerializer
    filterset_class = LabelChangeFilter


class LabelUptakeSerializer(serializers.ModelSerializer[Uptake]):
    days = serializers.IntegerField(help_text="Taken, or so far.")
    late = serializers.BooleanField(source="is_late")

    class Meta:
        model = Uptake
        fields = [
            *("id", "change", "document", "state", "note", "flag", "started_on", "due"),
            *("settled_on", "settled_in", "days", "late", "finding_reason", "found_by"),
        ]


class LabelUptakeFindingSerializer(ReasonSerializer):
    finding = serializers.CharField(
        allow_blank=True, help_text=f"One of {', '.join(review.FINDINGS)}. Empty takes it back."
    )


class LabelUptakeFilter(FilterSet):  # type: ignore[misc]
    medicine = IdFilter("document__medicine")
    partner = IdFilter("document__partner")
    document = IdFilter()
    change = IdFilter()
    awaited = django_filters.BooleanFilter("settled_on", lookup_expr="isnull")


class LabelUptakes(Resource[Uptake]):
    """How far each label has followed each safety change of its core data sheet."""

    queryset = Uptake.objects.live()
    serializer_class = LabelUptakeSerializer
    filterset_class = LabelUptakeFilter

    @extend_schema(request=LabelUptakeFindingSerializer)
    @action(detail=True, methods=["post"])
    def settle(self, request: Request, pk: str) -> Response:
        """Record what a person found, where no flag stands on the passage."""
        uptake, body = self.get_object(), self.body(LabelUptakeFindingSerializer)
        return self.showing(review.settle_uptake(uptake, by=self.actor, **body))
