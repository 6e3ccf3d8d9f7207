"""The settings tab, and a webhook's page with its delivery log."""

from datetime import datetime
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from cxr_site.desk.badges import badge
from cxr_site.desk.forms import Guarded, Once
from cxr_site.desk.pages import (
    form_page,
    posted,
    refusals_as_messages,
    refusals_on,
    render_page,
    to,
)
from cxr_site.desk.tables import Column, Filter, Table
from cxr_site.desk.tenant_settings.confirming import confirm
from cxr_site.desk.tenant_settings.tabs import render_tab
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from cxr_site.webhooks import events, services
from cxr_site.webhooks.models import Delivery, Webhook


class WebhookForm(forms.Form):
    name = forms.CharField(max_length=100)
    url = forms.CharField(label="Address", max_length=2000, widget=forms.URLInput)
    events = forms.MultipleChoiceField(choices=events.choices, widget=forms.CheckboxSelectMultiple)


class NewWebhookForm(Once, WebhookForm):
    pass


class ChangeWebhookForm(Guarded, WebhookForm):
    active = forms.BooleanField(label="Switched on", required=False)


class NewSecretForm(Once, forms.Form):
    pass


def _status(status: str | None) -> str:
    return badge(status, tone="good" if status == "delivered" else None) if status else ""


_WEBHOOKS = (
    Column("Name", "name", sort="name", link=lambda row: to("settings_webhook", row.pk)),
    Column("Events", lambda row: ", ".join(row.events), kind="prose", minor=True),
    Column("Status", lambda row: "On" if row.active else "Off"),
    Column("Last message", "last", html=lambda row: _status(row.last)),
)
_DELIVERIES = (
    Column("When", "created_at", kind="date", link=lambda row: to("settings_delivery", row.pk)),
    Column("Event", "event", kind="id"),
    Column("Status", "status", html=lambda row: _status(row.status)),
    Column("Attempts", lambda row: len(row.attempts), kind="number", minor=True),
    Column("Last outcome", "outcome", kind="prose"),
    Column("Next attempt", "next_attempt_at", kind="date", minor=True),
)


@role_required(Role.OWNER)
def webhooks(request: TenantRequest) -> HttpResponseBase:
    form = NewWebhookForm(posted(request))
    created = secret = None
    if form.is_valid():
        with refusals_on(form):
            created, secret = services.create_webhook(by=request.actor, **form.cleaned_data)
            form = NewWebhookForm()  # no redirect: the secret is shown once
    last = Delivery.objects.filter(webhook=OuterRef("pk")).values("status")[:1]
    rows = Webhook.objects.annotate(last=Subquery(last))
    table = Table("Webhooks", _WEBHOOKS, rows, "There are no webhooks yet.")
    context = {"form": form, "webhook": created, "secret": secret, "table": table}
    return render_tab(request, "settings/webhooks.html", context)


@role_required(Role.OWNER)
def webhook(request: TenantRequest, webhook_id: int) -> HttpResponseBase:
    row = get_object_or_404(Webhook, pk=webhook_id)
    form = NewSecretForm(posted(request))
    secret = services.replace_secret(row, by=request.actor) if form.is_valid() else None
    by_status = Filter.on("status", "Status", "status", Delivery.Status.choices)
    log = Table("Deliveries", _DELIVERIES, row.deliveries.all(), "Nothing was sent.", [by_status])
    context = {"webhook": row, "form": form, "secret": secret, "table": log}
    return render_page(request, "settings/webhook.html", context)


@role_required(Role.OWNER)
def change(request: TenantRequest, webhook_id: int) -> HttpResponseBase:
    row, back = get_object_or_404(Webhook, pk=webhook_id), to("settings_webhook", webhook_id)

    def act(typed: dict[str, Any]) -> str:
        services.change_webhook(row, by=request.actor, **typed)
        return back

    initial = {name: getattr(row, name) for name in ChangeWebhookForm.base_fields}
    form = ChangeWebhookForm(posted(request), initial=initial)
    return form_page(request, form, act, title=f"Change {row}", back=back)


@role_required(Role.OWNER)
@require_POST
def send_test(request: TenantRequest, webhook_id: int) -> HttpResponseBase:
    with refusals_as_messages(request):
        services.send_test(get_object_or_404(Webhook, pk=webhook_id), by=request.actor)
        messages.success(request, "A test message is queued.")
    return redirect("settings_webhook", webhook_id)


@role_required(Role.OWNER)
def remove(request: TenantRequest, webhook_id: int) -> HttpResponseBase:
    return confirm(
        request,
        services.delete_webhook,
        get_object_or_404(Webhook, pk=webhook_id),
        verb="Remove",
        consequence="Its delivery log goes too, and so do messages that are still being tried.",
        done="has been removed",
        back="settings_webhooks",
    )


@role_required(Role.OWNER)
def delivery(request: TenantRequest, delivery_id: int) -> HttpResponseBase:
    row = get_object_or_404(Delivery, pk=delivery_id)
    if request.method == "POST":
        with refusals_as_messages(request):
            services.send_again(row, by=request.actor)
            messages.success(request, "The message is queued again.")
        return redirect(request.path)
    columns = (
        Column("When", lambda each: datetime.fromisoformat(each["at"]), kind="date"),
        Column("Outcome", lambda each: each["outcome"], kind="prose"),
    )
    attempts = Table("Attempts", columns, row.attempts, "It has not been tried yet.")
    return render_page(request, "settings/delivery.html", {"delivery": row, "table": attempts})
