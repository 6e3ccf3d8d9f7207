import django_filters
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import Resource
from cxr_site.api.serializers import ReasonSerializer
from reconcile.models import CycleInput
from reconcile.services.cycles import inputs


class InputSerializer(serializers.ModelSerializer[CycleInput]):
    class Meta:
        model = CycleInput
        fields = [
            *("id", "cycle", "block", "file", "rows", "complete", "reason", "added_by"),
            *("added_at", "withdrawn_at"),
        ]


class InputFilter(FilterSet):  # type: ignore[misc]
    cycle = IdFilter()
    file = IdFilter()
    standing = django_filters.BooleanFilter("withdrawn_at", lookup_expr="isnull")

    class Meta:
        model = CycleInput
        fields = ["block"]


class Inputs(Resource[CycleInput]):
    """What feeds each block of a cycle: a file or, with no file, a declaration that it is empty."""

    queryset = CycleInput.objects.all()
    serializer_class = InputSerializer
    filterset_class = InputFilter

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, pk: str) -> Response:
        """Withdraw a declaration. A file is withdrawn under files/."""
        declared = self.get_object()
        inputs.withdraw_declaration(declared, by=self.actor, **self.body(ReasonSerializer))
        return self.showing(declared)
