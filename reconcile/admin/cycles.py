from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest

from cxr_site.admin.editable import page
from cxr_site.admin.site import site
from cxr_site.desk.forms import OptionalReasonForm, ReasonForm
from cxr_site.exports.downloads import download
from cxr_site.tenancy.roles import Role
from reconcile.admin import forms
from reconcile.admin.base import RecordAdmin, RecordInline
from reconcile.admin.files import add_files
from reconcile.models import Cycle, CycleInput, Run
from reconcile.services.cycles import inputs, lifecycle
from reconcile.services.review import notes
from reconcile.services.runs import assembly, queueing


class InputInline(RecordInline[CycleInput, Cycle]):
    model = CycleInput
    fields = ["block", "file", "rows", "complete", "added_by", "withdrawn_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[CycleInput]:
        return super().get_queryset(request).select_related("file")


class RunInline(RecordInline[Run, Cycle]):
    model = Run
    fields = ["status", "verdict", "gate", "reason", "requested_by", "finished_at"]


@admin.register(Cycle, site=site)
class CycleAdmin(RecordAdmin[Cycle]):
    list_display = [
        "__str__",
        "as_at",
        "status",
        "verdict",
        "gate",
        "review_count",
        "open_findings",
    ]
    list_select_related = ["partner"]
    list_filter = ["status", "gate", "verdict", "partner"]
    search_fields = ["partner__code", "partner__name"]
    readonly_fields = [
        *("status", "missing_inputs", "verdict", "gate", "review_count", "open_findings"),
        *("pack", "current_run", "frozen"),
    ]
    inlines = [InputInline, RunInline]

    @page("Open a cycle", forms.CycleForm, detail=False)
    def add(self, request: HttpRequest, **fields: Any) -> Cycle:
        """The schedule opens each partner's cycles by itself, and so does an uploaded pack."""
        return lifecycle.open_cycle(by=self.actor(request), **fields)

    @page("Add files", forms.CycleFilesForm)
    def add_files(self, request: HttpRequest, cycle: Cycle, **fields: Any) -> Cycle:
        """The cycle's pack is assembled from its files and the agreement on file."""
        add_files(self, request, cycle=cycle, **fields)
        return cycle

    @page("Declare a listing empty", forms.DeclarationForm)
    def declare_empty(self, request: HttpRequest, cycle: Cycle, **fields: Any) -> Cycle:
        """State that this listing has no rows in this cycle."""
        inputs.declare_empty(cycle, by=self.actor(request), **fields)
        return cycle

    @page("Add a note", forms.NoteForm)
    def add_note(self, request: HttpRequest, cycle: Cycle, **fields: Any) -> Cycle:
        """The note joins those of the cycle's pack, and cannot be edited afterwards."""
        notes.add_note(cycle, by=self.actor(request), **fields)
        self.message_user(request, "The note is added.")
        return cycle

    @page("Change AS AT", forms.AsAtForm)
    def change_as_at(self, request: HttpRequest, cycle: Cycle, **fields: Any) -> Cycle:
        """Rows and notes dated after AS AT take no part."""
        return lifecycle.change_as_at(cycle, by=self.actor(request), **fields)

    @page("Run", OptionalReasonForm)
    def run(self, request: HttpRequest, cycle: Cycle, reason: str) -> Run:
        """Reconcile the cycle with its inputs and the agreement as they now stand."""
        return queueing.request_run(cycle, by=self.actor(request), reason=reason)

    @page("Download the pack", role=Role.VIEWER)
    def pack_text(self, request: HttpRequest, cycle: Cycle) -> FileResponse:
        return download(assembly.pack_text(cycle), f"cycle-{cycle.pk}.txt")


@admin.register(CycleInput, site=site)
class InputAdmin(RecordAdmin[CycleInput]):
    list_display = ["__str__", "cycle", "rows", "complete", "added_by", "withdrawn_at"]
    list_select_related = ["file", "cycle__partner"]
    list_filter = ["block"]

    @page("Withdraw the declaration", ReasonForm)
    def withdraw(self, request: HttpRequest, declared: CycleInput, reason: str) -> Cycle:
        """The listing is awaited again. A file is withdrawn from its own page."""
        inputs.withdraw_declaration(declared, by=self.actor(request), reason=reason)
        return declared.cycle
