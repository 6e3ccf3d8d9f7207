from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponseBase
from django.shortcuts import redirect

from cxr_site.desk.pages import posted, refusals_on
from cxr_site.desk.tenant_settings.forms import GeneralForm
from cxr_site.desk.tenant_settings.tabs import render_tab
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.tenants import change_settings


@role_required(Role.VIEWER, to_change=Role.OWNER)
def general(request: TenantRequest) -> HttpResponseBase:
    form = GeneralForm(request.tenant, posted(request))
    if form.is_valid():
        with refusals_on(form):
            if form.changed_data == ["reason"]:
                raise ValidationError("Nothing is changed, so this reason would not be kept.")
            change_settings(by=request.actor, **form.cleaned_data)
            messages.success(request, "Saved. A new reader counts from a cycle's next run.")
            return redirect("settings")
    return render_tab(request, "settings/general.html", {"form": form})
