"""The one page that a link opens. It is given the discrepancy sheet's rows, and no more."""

from io import BytesIO
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from cxr_site.desk.pages import refusals_on
from cxr_site.desk.wording import period
from cxr_site.exports.downloads import download
from cxr_site.tenancy.credentials import find_active
from cxr_site.tenancy.scope import tenant_scope
from reconcile.correspondence import forms, links, progress, replies
from reconcile.correspondence.models import PartnerLink, RowResponse
from reconcile.exports.discrepancies import caution_of, write_discrepancies
from reconcile.exports.file_names import run_file_name
from reconcile.exports.statement import Statement
from reconcile.models import Cycle

ROWS_ON_A_PAGE = 100
_FORMS = {
    "listing": (forms.PartnerListingForm, replies.receive_listing),
    "no_cases": (forms.PartnerNoCasesForm, replies.receive_no_cases),
    "responses": (forms.FromPartner, replies.receive_responses),
    "sheet": (forms.PartnerSheetForm, replies.receive_sheet),
    "confirmation": (forms.PartnerConfirmationForm, replies.receive_confirmation),
}
_RESPONSE = "response-"


@never_cache
@require_http_methods(["GET", "POST"])
def answer(request: HttpRequest, secret: str) -> HttpResponseBase:
    if link := find_active(PartnerLink, secret):
        with tenant_scope(link.tenant), timezone.override(link.tenant.zone):
            response = _admitted(request, link)
    else:
        response = render(request, "correspondence/no_link.html", status=404)
    response["X-Robots-Tag"] = "noindex"
    return response


def _admitted(request: HttpRequest, link: PartnerLink) -> HttpResponseBase:
    sending = request.POST.get("send", "")
    wants_the_sheet = request.method == "GET" and "sheet" in request.GET
    use = f"send {sending}" if sending in _FORMS else "download" if wants_the_sheet else "read"
    if not links.admit(link, use):
        response = render(request, "correspondence/no_link.html", {"busy": True}, status=429)
        response["Retry-After"] = "3600"
        return response
    cycle = Cycle.objects.select_related("partner", "current_run").get(pk=link.cycle_id)
    if wants_the_sheet and (run := cycle.current_run):
        write_discrepancies(run, file := BytesIO())
        return download(file.getvalue(), run_file_name(run, "discrepancies", "xlsx"))
    context = _shown(request, link, cycle)
    if sending in _FORMS:
        form_class, receive = _FORMS[sending]
        form = context[sending] = form_class(request.POST, request.FILES, prefix=sending)
        if form.is_valid():
            with refusals_on(form):
                said = dict(form.cleaned_data)
                who = replies.Sender(
                    links.holder_of(link), said.pop("name"), said.pop("role"), link
                )
                if sending == "responses":
                    said["texts"] = _typed(request)
                receive(cycle, who, **said)  # type: ignore[operator]
                return redirect(f"{request.path}?received&page={context['page'].number}")
        context["is_refused"] = True
        if sending == "confirmation":  # the page that goes back shows the rows as they are
            form.data = {**request.POST.dict(), "confirmation-seen": context["seen"]}
    return render(request, "correspondence/answer.html", context)


def _typed(request: HttpRequest) -> dict[str, str]:
    posted = request.POST.dict().items()
    return {key.removeprefix(_RESPONSE): text for key, text in posted if key.startswith(_RESPONSE)}


def _shown(request: HttpRequest, link: PartnerLink, cycle: Cycle) -> dict[str, Any]:
    """Only what came by this link is shown back: another may have been in other hands."""
    run, sent = cycle.current_run, list(link.replies.all())
    rows = list(progress.rows_of(run).values())
    page = Paginator(rows, ROWS_ON_A_PAGE).get_page(request.GET.get("page"))
    given = dict(RowResponse.objects.filter(reply__link=link).values_list("reference", "text"))
    typed = _typed(request)
    initial = {"seen": progress.digest_of(rows)}
    initial |= {"name": sent[-1].name, "role": sent[-1].role} if sent else {}
    return {
        "company": link.tenant.name,
        "partner": cycle.partner.name or cycle.partner.code,
        "period": period(cycle.start, cycle.end),
        "expires_at": link.expires_at,
        "has_run": run is not None,
        "may_confirm": cycle.status == Cycle.Status.DONE,
        "caution": caution_of(Statement.of(run)) if run else "",
        "page": page,
        "seen": initial["seen"],
        "rows": [(row, given.get(row.reference), typed.get(row.reference, "")) for row in page],
        "sent": [(each.get_kind_display(), each.file_name, each.recorded_at) for each in sent],
        "is_received": "received" in request.GET and sent and request.method == "GET",
        **{name: kind(prefix=name, initial=initial) for name, (kind, _) in _FORMS.items()},
    }
