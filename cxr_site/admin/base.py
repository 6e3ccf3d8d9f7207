"""Model admins whose rights come from roles, and whose changes go to the audit trail."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

from django.contrib import admin
from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.db.models import JSONField, Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.http import urlencode

from cxr_site.accounts.models import User
from cxr_site.audit import trail
from cxr_site.audit.models import reference
from cxr_site.desk.forms import STALE, fingerprint
from cxr_site.desk.pages import REFUSALS, refusals_as_messages, show_refusal
from cxr_site.desk.wording import structure
from cxr_site.errors import ConflictError
from cxr_site.tenancy.access import TenantRequest, has_role
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.members import member_users
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction

Row = TypeVar("Row", bound=Model)
Parent = TypeVar("Parent", bound=Model)

REASON = "Through the admin."


class RolePermissions:
    read_role: Role = Role.VIEWER
    write_role: Role | None = Role.ANALYST  # None: nobody

    def actor(self, request: HttpRequest) -> Actor:
        return cast(TenantRequest, request).actor

    def may_write(self, request: HttpRequest) -> bool:
        return self.write_role is not None and has_role(request, self.write_role)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return has_role(request, self.read_role)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return has_role(request, self.read_role)

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.may_write(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.may_write(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.may_write(request)

    def get_view_on_site_url(self, obj: Any = None) -> str | None:
        return obj.get_absolute_url() if hasattr(obj, "get_absolute_url") and obj.pk else None


class TenantInline(RolePermissions, admin.TabularInline[Row, Parent]):
    extra = 0


class TenantAdmin(RolePermissions, admin.ModelAdmin[Row]):
    """Audits what it saves and deletes. Override `save_model` to call a service instead."""

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.related_model is User:
            kwargs.setdefault("queryset", member_users())
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def save_model(self, request: HttpRequest, obj: Row, form: Any, change: bool) -> None:
        _save(obj, self.actor(request))

    def delete_model(self, request: HttpRequest, obj: Row) -> None:
        _delete(obj, self.actor(request))

    @tenant_transaction()
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Row]) -> None:
        for row in queryset:
            self.delete_model(request, row)

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        changed = formset.save(commit=False)
        for row in formset.deleted_objects:
            _delete(row, self.actor(request), within=form.instance)
        for row in changed:
            _save(row, self.actor(request), within=form.instance)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        current = fingerprint(trail.snapshot(self.get_object_or_404(request, object_id)))
        # The form's own address says what it was showing.
        shown = request.GET.get("shown", current) if request.method == "POST" else current
        if shown != current:
            vars(request)["refusal"] = ConflictError(STALE)
        form_url = form_url or f"?{urlencode({'shown': shown})}"
        return super().change_view(request, object_id, form_url, extra_context)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        view = partial(super().changeform_view, request, *args, **kwargs)
        try:
            return view()
        except REFUSALS as refusal:
            if request.method != "POST":
                raise
            # The save was rolled back. Go through the form again, this time with the causes.
            vars(request)["refusal"] = refusal
            return view()

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, *args, **kwargs)
        if refusal := getattr(request, "refusal", None):
            form.clean = lambda bound: show_refusal(bound, refusal)  # a class made for this request
        return form

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return _showing_refusals(super().changelist_view, request, *args, **kwargs)

    def delete_view(
        self, request: HttpRequest, object_id: str, extra_context: Any = None
    ) -> HttpResponse:
        self.get_object_or_404(request, object_id)
        return _showing_refusals(super().delete_view, request, object_id, extra_context)

    def render_change_form(self, request: HttpRequest, context: Any, *args: Any, **kw: Any) -> Any:
        """A list or an object that cannot be edited is shown in words, not as JSON."""
        form, fields = context["adminform"], self.model._meta.concrete_fields
        worded = {
            field.name: _worded(field)
            for field in fields
            if isinstance(field, JSONField) and field.name in form.readonly_fields
        }
        form.readonly_fields = [*form.readonly_fields, *worded.values()]
        form.fieldsets = [
            (name, options | {"fields": [worded.get(each, each) for each in options["fields"]]})
            for name, options in form.fieldsets
        ]
        return super().render_change_form(request, context, *args, **kw)

    def history_view(
        self, request: HttpRequest, object_id: str, extra_context: Any = None
    ) -> HttpResponse:
        row = self.get_object_or_404(request, object_id)
        if not self.has_view_permission(request, row):
            raise PermissionDenied
        query = urlencode({"about": reference(row)})
        return HttpResponseRedirect(f"{reverse('admin:audit_event_changelist')}?{query}")

    def get_object_or_404(self, request: HttpRequest, object_id: str) -> Row:
        """Django would redirect. Another tenant's row is 404 here, as everywhere else."""
        row = self.get_object(request, unquote(object_id))
        if row is None:
            raise Http404
        return row

    # Django's own log has no tenant, and would keep the names of every tenant's rows.
    def log_addition(self, *args: Any, **kwargs: Any) -> Any:
        return None

    log_change = log_deletions = log_addition


class ReadOnlyAdmin(TenantAdmin[Row]):
    write_role = None


def _showing_refusals(
    view: Callable[..., HttpResponse], request: HttpRequest, *args: Any, **kwargs: Any
) -> HttpResponse:
    if request.method != "POST":
        return view(request, *args, **kwargs)
    with refusals_as_messages(request):
        return view(request, *args, **kwargs)
    return HttpResponseRedirect(request.get_full_path())


@tenant_transaction()
def _save(row: Model, by: Actor, within: Model | None = None) -> None:
    stored = type(row)._base_manager.filter(pk=row.pk).first()
    before = trail.snapshot(stored) if stored else None
    row.save()
    if (after := trail.snapshot(row)) != before:
        action = _action(row, "changed" if stored else "created")
        trail.record(action, row, by=by, before=before, after=after, reason=REASON, within=within)


@tenant_transaction()
def _delete(row: Model, by: Actor, within: Model | None = None) -> None:
    before = trail.snapshot(row)
    trail.record(_action(row, "deleted"), row, by=by, before=before, reason=REASON, within=within)
    row.delete()


def _action(row: Model, verb: str) -> str:
    return f"{str(row._meta.verbose_name).lower().replace(' ', '_')}.{verb}"


def _worded(field: Any) -> Any:
    def show(row: Any) -> str:
        return structure(field.value_from_object(row), "\n")

    show.__name__ = field.name
    return admin.display(description=field.verbose_name)(show)
