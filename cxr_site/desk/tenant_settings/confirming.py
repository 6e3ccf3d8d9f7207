from collections.abc import Callable

from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse

from cxr_site.desk.forms import OptionalReasonForm
from cxr_site.desk.pages import posted, refusals_on, render_page
from cxr_site.tenancy.access import TenantRequest


def confirm(
    request: TenantRequest,
    service: Callable[..., object],
    subject: object,
    *,
    verb: str,
    consequence: str,
    done: str,
    back: str,
    asking: type[OptionalReasonForm] = OptionalReasonForm,
) -> HttpResponseBase:
    """A page that asks before `service(subject)` takes something away."""
    form = asking(posted(request))
    name = str(subject)
    if form.is_valid():
        with refusals_on(form):
            service(subject, by=request.actor, **form.cleaned_data)
            messages.success(request, f"{name} {done}.")
            return redirect(back)
    page = {"title": f"{verb} {name}?", "lead": consequence, "button": verb, "form": form}
    way_back = {"back": reverse(back), "back_label": "Settings"}
    return render_page(request, "desk/form_page.html", page | way_back)
