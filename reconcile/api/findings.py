from datetime import date
from typing import Any

from django.db.models import Case, OuterRef, Q, QuerySet, Subquery, When
from django_filters import CharFilter, ChoiceFilter
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from cxr_site.accounts.models import User
from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import Resource
from cxr_site.api.serializers import Body, NamesField, OptionalReasonSerializer
from cxr_site.files.limits import MAX_NOTE_CHARACTERS
from cxr_site.tenancy.members import member_users
from reconcile.api.filters import CaseFilter, MonthFilter
from reconcile.models import Comment, Cycle, Finding, RunFinding
from reconcile.models.findings import FindingQuerySet
from reconcile.services.findings import changes as findings
from reconcile.services.findings import facets


class FindingSerializer(serializers.ModelSerializer[Finding]):
    finding = serializers.SerializerMethodField(help_text="As in an answer: TX-1:MISSING.")
    partner_code = serializers.CharField(source="partner.code")
    run = serializers.IntegerField(help_text="The last to state it, unless a filter names one.")
    row_id = serializers.CharField(source="stated_row_id")
    days = serializers.IntegerField(source="stated_days", allow_null=True)
    direction = serializers.ChoiceField(list(facets.DIRECTIONS))
    our_case = serializers.CharField(allow_blank=True)
    partner_case = serializers.CharField(allow_blank=True)
    products = NamesField(source="product_list")
    rule = serializers.CharField()
    arithmetic = serializers.CharField()
    deadline = serializers.DateField(source="stated_deadline", allow_null=True)
    owner = serializers.EmailField(source="owner.email", allow_null=True)

    class Meta:
        model = Finding
        fields = [
            *("id", "finding", "partner", "partner_code", "cycle", "run", "kind", "block"),
            *("row_id", "case", "version", "days", "rule", "arithmetic", "deadline"),
            *("first_cycle", "first_seen", "age", "outcome", "counterpart", "arrived_on"),
            *("status", "owner", "cause", "corrective_action"),
            *("closed_on", "closed_by", "closing_reason", "excused"),
            *("direction", "our_case", "partner_case", "products", "seriousness"),
        ]

    def get_finding(self, finding: Any) -> str:
        return f"{finding.stated_row_id}:{finding.kind}"


class FindingChangeSerializer(OptionalReasonSerializer):
    status = serializers.ChoiceField(Finding.Status.choices, help_text="Closing needs a reason.")
    owner = serializers.EmailField(allow_null=True, help_text="A member's e-mail address.")
    cause = serializers.ChoiceField(Finding.Cause.choices, allow_blank=True)
    corrective_action = serializers.CharField(max_length=200, allow_blank=True)
    excused = serializers.BooleanField(required=False, help_text="For a lateness, as it is closed.")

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
    month = MonthFilter(method="of_month", help_text="2026-06: of the cycles that end in it.")
    direction = ChoiceFilter(method="in_direction", choices=[(d, d) for d in facets.DIRECTIONS])
    product = CharFilter(method="of_product")

    class Meta:
        model = Finding
        fields = {
            **{name: ["exact"] for name in ("kind", "status", "outcome", "cause", "block")},
            **{name: ["exact"] for name in ("seriousness", "excused")},
            **{name: ["gte", "lte"] for name in ("first_seen", "deadline")},
        }

    def filter_queryset(self, queryset: QuerySet[Finding]) -> QuerySet[Finding]:
        """As the run that is asked for stated them: a later one counts more days."""
        run, cycle = (self.form.cleaned_data[name] for name in ("run", "cycle"))
        if run or cycle:
            stated = Q(run=run) if run else Q(run__cycle=cycle)
            queryset = queryset.annotate(**_as_stated(stated))
        return super().filter_queryset(queryset)  # type: ignore[no-any-return]

    def of_cycle(self, rows: FindingQuerySet, name: str, cycle: int) -> QuerySet[Finding]:
        return rows.of_cycles(Cycle.objects.filter(pk=cycle))

    def of_month(self, rows: QuerySet[Finding], name: str, month: date) -> QuerySet[Finding]:
        return rows.filter(facets.of_month(month))

    def in_direction(self, rows: QuerySet[Finding], name: str, way: str) -> QuerySet[Finding]:
        return rows.filter(facets.DIRECTIONS[way][1])

    def of_product(self, rows: QuerySet[Finding], name: str, product: str) -> QuerySet[Finding]:
        return rows.filter(facets.of_product(product))

    def of_run(self, rows: QuerySet[Finding], name: str, run: int) -> QuerySet[Finding]:
        return rows.filter(pk__in=RunFinding.objects.filter(run=run).values("finding"))


def _as_stated(preferred: Q | None = None) -> dict[str, Any]:
    first = [Case(When(preferred, then=0), default=1)] if preferred else []
    last = RunFinding.objects.filter(finding=OuterRef("pk")).order_by(*first, "-id")
    names = {name: name for name in ("run", "rule", "arithmetic")}
    names |= {f"stated_{name}": name for name in ("row_id", "days", "deadline")}
    return {name: Subquery(last.values(field)[:1]) for name, field in names.items()}


class Findings(Resource[Finding]):
    """A finding keeps one id through every run and cycle that meets it."""

    queryset = Finding.objects.select_related("partner", "owner").annotate(**_as_stated())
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
