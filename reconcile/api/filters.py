"""What the filters of lists have in common."""

from typing import Any

import django_filters
from django.db.models import Exists, F, OuterRef, QuerySet, Value
from django_filters.rest_framework import FilterSet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field

from cxr_site.api.filters import IdFilter
from reconcile.engine.references import same_case, search_keys
from reconcile.models import Cycle, Run
from reconcile.models.runs import SharedQuerySet


class CaseFilter(django_filters.CharFilter):  # type: ignore[misc]
    """Any spelling of a case number."""

    def filter(self, rows: QuerySet[Any], text: str) -> QuerySet[Any]:
        if not text:
            return rows
        alike = rows.filter(case_key__in=search_keys(text))
        spellings = alike.order_by().values_list("case", flat=True).distinct()
        return alike.filter(case__in=[case for case in spellings if same_case(case, text)])


@extend_schema_field(OpenApiTypes.STR)
class MonthFilter(django_filters.DateFilter):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        wrong = {"invalid": "Write a month as 2026-06."}
        super().__init__(*args, input_formats=["%Y-%m"], error_messages=wrong, **kwargs)


class RunPartFilter(FilterSet):  # type: ignore[misc]
    """For what belongs to a run: that of each cycle's current run, unless `run` names one."""

    run = IdFilter(help_text="Any run. Without it, only current runs are listed.")
    cycle = IdFilter("run__cycle")
    partner = IdFilter("run__cycle__partner")

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not self.form.cleaned_data["run"]:
            queryset = queryset.filter(Exists(Cycle.objects.filter(current_run=OuterRef("run"))))
        return super().filter_queryset(queryset)  # type: ignore[no-any-return]


class SharedPartFilter(RunPartFilter):
    """For rows and review entries, which runs share. Each is listed under the run asked for."""

    def filter_queryset(self, queryset: SharedQuerySet[Any]) -> QuerySet[Any]:  # type: ignore[override]
        if run_id := self.form.cleaned_data.pop("run"):
            run = Run.objects.filter(pk=run_id, status=Run.Status.DONE).first()
            queryset = queryset.of(run).annotate(listed_run=Value(int(run_id)))
        else:
            queryset = queryset.current().annotate(listed_run=F("run__cycle__current_run"))
        return FilterSet.filter_queryset(self, queryset)  # type: ignore[no-any-return]
