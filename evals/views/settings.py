"""The owner's tab for the hosted model, its ledger, and the shadow reader."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import redirect
from django.utils.html import format_html
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from cxr_site.desk.badges import in_words
from cxr_site.desk.pages import form_page, posted, refusals_on, to
from cxr_site.desk.tables import Column, Table
from cxr_site.desk.tenant_settings.tabs import render_tab
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from evals.forms import HostedForm, ShadowForm
from evals.models import HostedSetup, ModelCall
from evals.services import settings
from evals.services.ledger import spent_this_month
from evals.statistics import NOT_MEASURED
from reconcile.readers.hosted import Call, HostedError, allowed_urls, dollars


@role_required(Role.OWNER)
@sensitive_post_parameters("key")
def hosted_model(request: TenantRequest) -> HttpResponseBase:
    setup = HostedSetup.objects.first()
    try:
        endpoints = allowed_urls()
    except HostedError as error:
        endpoints = []
        messages.error(request, f"The operator's list of endpoints has a fault. {error}.")
    form = HostedForm(setup, endpoints, request.tenant.reader == settings.HOSTED, posted(request))
    if form.is_valid():
        with refusals_on(form):
            settings.turn_on_hosted(by=request.actor, **form.cleaned_data)
            messages.success(request, "Saved. The hosted model is on.")
            return redirect(request.path)
    context = {
        "form": form,
        "setup": setup,
        "endpoints": endpoints,
        "spent": dollars(spent_this_month()),
        "table": _ledger(),
    }
    return render_tab(request, "evals/hosted.html", context)


@role_required(Role.OWNER)
@require_POST
def turn_off(request: TenantRequest) -> HttpResponseBase:
    settings.turn_off_hosted(by=request.actor)
    messages.success(request, "The hosted model is off, and its key is erased.")
    return redirect("settings_hosted")


@role_required(Role.OWNER)
def shadow(request: TenantRequest) -> HttpResponseBase:
    def choose(typed: dict[str, Any]) -> str:
        settings.choose_shadow(typed["reader"], by=request.actor)
        messages.success(request, "Saved. It applies to the runs that are graded from now on.")
        return to("evals_cycles")

    return form_page(
        request,
        ShadowForm(posted(request), initial={"reader": settings.shadow_reader()}),
        choose,
        title="Shadow reader",
        lead="It reads each run's notes too. Its disagreements are shown, and bind nothing.",
        back=to("evals_cycles"),
        back_label="Your cycles",
    )


def _ledger() -> Table:
    def tokens(heading: str, name: str) -> Column:
        def count(row: ModelCall) -> object:
            return row.line["usage"][name] if row.line["usage"] else NOT_MEASURED

        return Column(heading, count, kind="number", minor=True)

    def outcome(row: ModelCall) -> str:
        return format_html("{}<small>{}</small>", in_words(row.outcome), row.line["problem"])

    columns = [
        Column("When", "at", "at", "date"),
        Column("Model", "model", "model", "id"),
        Column("For", lambda row: in_words(row.purpose), minor=True),
        Column("Outcome", "outcome", "outcome", html=outcome),
        tokens("Tokens in", "input"),
        tokens("Cached", "cache_read"),
        tokens("Tokens out", "output"),
        Column("Seconds", lambda row: row.line["seconds"], kind="number", minor=True),
        Column("Cost", lambda row: dollars(Call.from_json(row.line).cost), kind="number"),
        Column(
            "Against the cap", "charged", "charged", "number", html=lambda r: dollars(r.charged)
        ),
    ]
    return Table("Ledger", columns, ModelCall.objects.all(), "No call has been made.", per_page=20)
