from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from cxr_site.accounts.models import User
from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import Resource
from cxr_site.api.serializers import Body, OptionalReasonSerializer
from cxr_site.files.limits import MAX_NOTE_CHARACTERS
from cxr_site.tenancy.members import member_users
from reconcile.api.filters import CaseFilter
from reconcile.models import Comment, Finding, RunFinding
from reconcile.services.findings import changes as findings


class FindingSerializer(serializers.ModelSerializer[Finding]):
    finding = serializers.CharField(source="__str__", help_text="As in an answer: TX-1:MISSING.")
    partner_code = serializers.CharField(source="partner.code")
    run = serializers.IntegerField(help_text="The last run that stated it.")
    rule = serializers.CharField()
    arithmetic = serializers.CharField()
    deadline = serializers.DateField(allow_null=True)
    owner = serializers.EmailField(source="owner.email", allow_null=True)

    class Meta:
        model = Finding
        fields = [
            *("id", "finding", "partner", "partner_code", "cycle", "run", "kind", "block"),
            *("row_id", "case", "version", "days", "rule", "arithmetic", "deadline"),
            *("first_cycle", "first_seen", "age", "outcome", "counterpart", "arrived_on"),
            *("status", "owner", "cause", "corrective_action"),
            *("closed_on", "closed_by", "closing_reason"),
        ]


class FindingChangeSerializer(OptionalReasonSerializer):
    status = serializers.ChoiceField(Finding.Status.choices, help_text="Closing needs a reason.")
    owner = serializers.EmailField(allow_null=True, help_text="A member's e-mail address.")
    cause = serializers.ChoiceField(Finding.Cause.choices, allow_blank=True)
    corrective_action = serializers.CharField(max_length=200, allow_blank=True)

    def validate_owner(self, email: str | None) -> User | None:
        if email is None:
            return None
        member = member_users().filter(email__iexact=email).first()
        if member is None:
            raise serializers.ValidationError("No member has this address.")
        return member


class CommentSerializer(Body):
    id = serializers.IntegerField(read_only=True)
    text = serializers.CharField(max_length=MAX_NOTE_CHARACTERS)
    author = serializers.CharField(read_only=True)
    written_at = serializers.DateTimeField(read_only=True)


class FindingFilter(FilterSet):  # type: ignore[misc]
    partner = IdFilter()
    cycle = IdFilter(method="of_cycle", help_text="Stated by its current run, or settled in it.")
    run = IdFilter(method="of_run", help_text="Stated by this run.")
    case = CaseFilter(help_text="In any spelling.")

    class Meta:
        model = Finding
        fields = {
            **{name: ["exact"] for name in ("kind", "status", "outcome", "cause", "block")},
            "first_seen": ["gte", "lte"],
        }

    def of_cycle(self, rows: QuerySet[Finding], name: str, cycle: int) -> QuerySet[Finding]:
        stated = RunFinding.objects.filter(run__current_for=cycle).values("finding")
        settled = Finding.objects.filter(cycle=cycle).values("pk")
        # Unlike OR, a union lets SQLite use both indexes.
        return rows.filter(pk__in=stated.order_by().union(settled.order_by()))

    def of_run(self, rows: QuerySet[Finding], name: str, run: int) -> QuerySet[Finding]:
        return rows.filter(pk__in=RunFinding.objects.filter(run=run).values("finding"))


def _as_last_stated(*fields: str) -> dict[str, Any]:
    last = RunFinding.objects.filter(finding=OuterRef("pk")).order_by("-id")
    return {field: Subquery(last.values(field)[:1]) for field in fields}


class Findings(Resource[Finding]):
    """A finding keeps one id through every run and cycle that meets it."""

    queryset = Finding.objects.select_related("partner", "owner").annotate(
        **_as_last_stated("run", "rule", "arithmetic", "deadline")
    )
    serializer_class = FindingSerializer
    filterset_class = FindingFilter

    @extend_schema(request=FindingChangeSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Assign, classify, close or reopen a finding. The run that stated it does not change."""
        finding = self.get_object()
        changes = self.body(FindingChangeSerializer, partial=True)
        findings.change_findings([finding], by=self.actor, **changes)
        return self.showing(finding)

    @extend_schema(responses=CommentSerializer(many=True))
    @action(detail=True, filterset_class=None)
    def comments(self, request: Request, pk: str) -> Response:
        """The comments on a finding."""
        comments: QuerySet[Any] = Comment.objects.filter(finding=self.get_object())
        page = self.paginate_queryset(comments)
        return self.get_paginated_response(CommentSerializer(page, many=True).data)

    @extend_schema(request=CommentSerializer, responses={201: CommentSerializer})
    @comments.mapping.post
    def add_comment(self, request: Request, pk: str) -> Response:
        """Add a comment."""
        finding = self.get_object()
        (comment,) = findings.add_comment([finding], by=self.actor, **self.body(CommentSerializer))
        return Response(CommentSerializer(comment).data, status.HTTP_201_CREATED)
