"""The owner's part of the admin. Users themselves are shared by tenants, so they are not here."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from cxr_site.admin.base import REASON, TenantAdmin
from cxr_site.admin.site import site
from cxr_site.desk.forms import REPEATED, is_first_use
from cxr_site.errors import ConflictError
from cxr_site.tenancy import api_keys, invitations, members, tenants
from cxr_site.tenancy.credentials import Kind, new_secret
from cxr_site.tenancy.models import ApiKey, Invitation, Membership, Tenant
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant


@admin.register(Tenant, site=site)
class SettingsAdmin(TenantAdmin[Tenant]):
    read_role = write_role = Role.OWNER
    list_display = fields = tenants.SETTINGS

    def get_queryset(self, request: HttpRequest) -> QuerySet[Tenant]:
        return Tenant.objects.filter(pk=current_tenant().pk)

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_delete_permission = has_add_permission

    def save_model(self, request: HttpRequest, obj: Tenant, form: Any, change: bool) -> None:
        if "reader" in form.changed_data and obj.reader == Tenant.Reader.HOSTED:
            raise ValidationError({"reader": "Turn a hosted model on in Settings, Hosted model."})
        tenants.change_settings(by=self.actor(request), reason=REASON, **form.cleaned_data)


@admin.register(Membership, site=site)
class MembershipAdmin(TenantAdmin[Membership]):
    read_role = write_role = Role.OWNER
    list_display = ["__str__", "role", "created_at"]
    list_select_related = ["user"]
    fields = ["role"]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Membership, form: Any, change: bool) -> None:
        members.change_role(obj, obj.role, by=self.actor(request), reason=REASON)

    def delete_model(self, request: HttpRequest, obj: Membership) -> None:
        members.remove_member(obj, by=self.actor(request), reason=REASON)


class CredentialAdmin(TenantAdmin[Kind]):
    """Added and revoked, never changed or deleted."""

    read_role = write_role = Role.OWNER
    actions = ["revoke"]

    def issue(self, request: HttpRequest, values: dict[str, Any]) -> tuple[Kind, str | None]:
        raise NotImplementedError

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_delete_permission = has_change_permission

    def save_model(self, request: HttpRequest, obj: Kind, form: Any, change: bool) -> None:
        stored, vars(obj)["secret"] = self.issue(request, form.cleaned_data)
        obj.pk = stored.pk

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if request.method == "POST" and not is_first_use(request.GET.get("once", "")):
            vars(request)["refusal"] = ConflictError(REPEATED)
        return super().add_view(request, f"?once={new_secret()}", extra_context)

    def response_add(self, request: HttpRequest, obj: Kind, *args: Any, **kw: Any) -> HttpResponse:
        if secret := vars(obj)["secret"]:  # on the page itself: a message is kept in a cookie
            title = f"New {self.opts.verbose_name}"
            context = {**site.each_context(request), "title": title, "secret": secret}
            return TemplateResponse(request, "admin/shown_once.html", context)
        return super().response_add(request, obj, *args, **kw)


@admin.register(ApiKey, site=site)
class ApiKeyAdmin(CredentialAdmin[ApiKey]):
    list_display = ["name", "prefix", "role", "status", "expires_at", "last_used_at"]
    fields = ["name", "role", "expires_at"]

    def issue(self, request: HttpRequest, values: dict[str, Any]) -> tuple[ApiKey, str]:
        return api_keys.create_api_key(by=self.actor(request), **values)

    @admin.action(description="Revoke the selected keys", permissions=["add"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[ApiKey]) -> None:
        for key in queryset:
            api_keys.revoke_api_key(key, by=self.actor(request), reason=REASON)


@admin.register(Invitation, site=site)
class InvitationAdmin(CredentialAdmin[Invitation]):
    list_display = ["email", "role", "status", "expires_at"]
    fields = ["email", "role"]

    def issue(self, request: HttpRequest, values: dict[str, Any]) -> tuple[Invitation, str | None]:
        return invitations.invite(by=self.actor(request), **values)

    @admin.action(description="Revoke the selected invitations", permissions=["add"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[Invitation]) -> None:
        for invitation in queryset:
            invitations.revoke_invitation(invitation, by=self.actor(request), reason=REASON)
