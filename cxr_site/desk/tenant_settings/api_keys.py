from datetime import timedelta

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils import timezone

from cxr_site.desk.badges import badge
from cxr_site.desk.pages import posted, refusals_on
from cxr_site.desk.tables import Column, Table
from cxr_site.desk.tenant_settings.confirming import confirm
from cxr_site.desk.tenant_settings.forms import ApiKeyForm
from cxr_site.desk.tenant_settings.links import action_column
from cxr_site.desk.tenant_settings.tabs import render_tab
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.api_keys import create_api_key, revoke_api_key
from cxr_site.tenancy.models import ApiKey
from cxr_site.tenancy.roles import Role

_COLUMNS = (
    Column("Name", "name", sort="name"),
    Column("Starts with", "prefix", kind="id", minor=True),
    Column("Role", lambda key: key.get_role_display()),
    Column("Status", "status", html=lambda key: badge(key.status)),
    Column("Last used", "last_used_at", sort="last_used_at", kind="date", minor=True),
    Column("Expires", "expires_at", sort="expires_at", kind="date", minor=True),
    action_column("Revoke", "settings_api_key_revoke", lambda key: key.status == "active"),
)


@role_required(Role.OWNER)
def api_keys(request: TenantRequest) -> HttpResponseBase:
    form = ApiKeyForm(posted(request))
    key = secret = None
    if form.is_valid():
        days = form.cleaned_data.pop("days")
        expires_at = timezone.now() + timedelta(days) if days else None
        with refusals_on(form):
            key, secret = create_api_key(
                by=request.actor, expires_at=expires_at, **form.cleaned_data
            )
            form = ApiKeyForm()  # no redirect: the secret is kept nowhere
    keys = Table("API keys", _COLUMNS, ApiKey.objects.order_by("-pk"), "There are no keys yet.")
    context = {"form": form, "key": key, "secret": secret, "keys": keys}
    return render_tab(request, "settings/api_keys.html", context)


@role_required(Role.OWNER)
def revoke(request: TenantRequest, apikey_id: int) -> HttpResponseBase:
    return confirm(
        request,
        revoke_api_key,
        get_object_or_404(ApiKey, pk=apikey_id),
        verb="Revoke",
        consequence="Whatever uses this key is refused from now on. This cannot be undone.",
        done="has been revoked",
        back="settings_api_keys",
    )
