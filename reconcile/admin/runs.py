from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest

from cxr_site.admin.editable import page
from cxr_site.admin.site import site
from cxr_site.errors import ConflictError
from cxr_site.exports.downloads import download
from cxr_site.tenancy.roles import Role
from reconcile.admin.base import RecordAdmin
from reconcile.admin.forms import DecisionForm
from reconcile.models import Decision, OnTimeRate, ReviewEntry, Run
from reconcile.models.runs import SharedQuerySet
from reconcile.services.review import decisions


@admin.register(Run, site=site)
class RunAdmin(RecordAdmin[Run]):
    list_display = ["__str__", "cycle", "status", "verdict", "gate", "requested_by", "finished_at"]
    list_select_related = ["cycle__partner"]
    list_filter = ["status", "gate", "verdict", "cycle__partner"]
    fieldsets = [
        (None, {"fields": ["cycle", "status", "error", "verdict", "gate", "why", "exceptions"]}),
        ("Cautions", {"fields": ["warnings", "differences", "checked", "confidence"]}),
        ("Notes", {"fields": ["verdict_without_notes", "notes_add", "notes_clear"]}),
        (
            "Input",
            {"fields": ["pack", "procedure", "as_at", "agreement", "reader", "code_version"]},
        ),
        ("Record", {"fields": ["reason", "requested_by", "finished_at", "supersedes"]}),
    ]

    @page("Download the answer", role=Role.VIEWER)
    def answer(self, request: HttpRequest, run: Run) -> FileResponse:
        if run.answer_blob is None:
            raise ConflictError(f"Run {run.pk} is {run.status}, so it has no answer.")
        return download(run.answer_blob.read(), f"run-{run.pk}.json")


class CurrentRunList(ChangeList):
    def get_queryset(self, request: HttpRequest, *args: Any, **kwargs: Any) -> QuerySet[Any]:
        parts = super().get_queryset(request, *args, **kwargs)
        if isinstance(parts, SharedQuerySet):
            return parts.current()
        return parts.filter(run__current_for__isnull=False)


class CurrentRunAdmin(RecordAdmin[Any]):
    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return CurrentRunList

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).select_related("run__cycle__partner")

    @admin.display(ordering="run__cycle__end")
    def cycle(self, row: ReviewEntry | OnTimeRate) -> str:
        return str(row.run.cycle)


@admin.register(ReviewEntry, site=site)
class ReviewEntryAdmin(CurrentRunAdmin):
    list_display = ["__str__", "cycle", "rule", "reason"]
    list_filter = ["run__cycle__partner"]

    @page("Decide", DecisionForm)
    def decide(self, request: HttpRequest, entry: ReviewEntry, **fields: Any) -> Decision:
        """The cycle runs again with your decision."""
        if not ReviewEntry.objects.current().filter(pk=entry.pk).exists():
            raise ConflictError("The cycle has run again since: open its entry from the list.")
        return decisions.decide(entry.run.cycle, entry.key, by=self.actor(request), **fields)


@admin.register(OnTimeRate, site=site)
class OnTimeRateAdmin(CurrentRunAdmin):
    list_display = ["cycle", "direction", "tier", "on_time", "total", "percentage"]
    list_filter = ["run__cycle__partner"]
    ordering = ["-run__cycle__end", "id"]

    def percentage(self, rate: OnTimeRate) -> str | None:
        # Rounded down, so that one late case in a thousand never reads as 100%.
        return f"{1000 * rate.on_time // rate.total / 10}%" if rate.total else None


@admin.register(Decision, site=site)
class DecisionAdmin(RecordAdmin[Decision]):
    list_display = ["__str__", "cycle", "reason", "decided_by", "decided_at"]
    list_select_related = ["cycle__partner"]
    list_filter = ["cycle__partner"]
    exclude = ["rows", "grounds", "numbers", "note"]
