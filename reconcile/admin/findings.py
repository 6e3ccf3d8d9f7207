from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from cxr_site.admin.editable import page
from cxr_site.admin.site import site
from cxr_site.tenancy.roles import Role
from reconcile.admin.base import RecordAdmin, RecordInline
from reconcile.admin.forms import CommentForm, FindingForm
from reconcile.models import Comment, Finding, RunFinding
from reconcile.services.findings import changes

STATED = ["partner", "cycle", "case", "version", "days", "first_seen", "outcome", "arrived_on"]
CLOSING = ["closed_on", "closed_by", "closing_reason"]


class SightingInline(RecordInline[RunFinding, Finding]):
    model = RunFinding
    verbose_name_plural = "as each run stated it"
    fields = ["rule", "arithmetic", "days", "deadline"]


class CommentInline(RecordInline[Comment, Finding]):
    model = Comment


@admin.register(Finding, site=site)
class FindingAdmin(RecordAdmin[Finding]):
    form = FindingForm
    write_role = Role.ANALYST
    list_display = [
        "__str__",
        "case",
        "partner",
        "days",
        "first_seen",
        "outcome",
        "status",
        "owner",
    ]
    list_select_related = ["partner", "owner"]
    list_filter = ["status", "kind", "outcome", "partner"]
    search_fields = ["case", "row_id"]
    readonly_fields = [*STATED, *CLOSING]
    inlines = [SightingInline, CommentInline]

    def get_fields(self, request: HttpRequest, obj: Finding | None = None) -> Any:
        reason = ["reason"] if self.has_change_permission(request) else []
        return [*STATED, *FindingForm.Meta.fields, *reason, *CLOSING]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_delete_permission = has_add_permission

    def save_model(self, request: HttpRequest, obj: Finding, form: Any, change: bool) -> None:
        changes.change_findings(obj, by=self.actor(request), **form.cleaned_data)

    @page("Add a comment", CommentForm)
    def comment(self, request: HttpRequest, finding: Finding, text: str) -> Finding:
        """A comment cannot be edited afterwards."""
        changes.add_comment(finding, text, by=self.actor(request))
        return finding
