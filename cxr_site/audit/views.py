"""The audit trail: every event of the tenant, or those of one record."""

import json
from collections.abc import Callable
from datetime import date, datetime, time
from typing import Any

from django import forms
from django.db.models import Model, QuerySet
from django.http import HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_safe

from cxr_site.audit import signed_heads, trail
from cxr_site.audit.chain import timestamp
from cxr_site.audit.models import Event
from cxr_site.desk.pages import render_page
from cxr_site.desk.tables import Column, Filter, Table
from cxr_site.desk.wording import day
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role

EVENTS_CHECKED = 20_000  # as many as a page can walk in about a second
FIRST_DAY, LAST_DAY = date(2000, 1, 1), date(9000, 1, 1)


class SpanForm(forms.Form):
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))


Describe = Callable[[Any], tuple[str, str]]  # a record's name, and its page
_scopes: dict[str, tuple[type[Model], Describe]] = {}


def add_scope(parameter: str, model: type[Model], describe: Describe) -> None:
    """Let `audit/?parameter=ID` show the events of one record, and of what is in it."""
    _scopes[parameter] = (model, describe)
    field = forms.IntegerField(required=False, min_value=1, widget=forms.HiddenInput)
    SpanForm.base_fields[parameter] = field


@role_required(Role.VIEWER)
@require_safe
def audit(request: TenantRequest) -> HttpResponseBase:
    form = SpanForm(request.GET)
    events, scope = Event.objects.all() if form.is_valid() else Event.objects.none(), None
    for parameter, (model, describe) in _scopes.items():
        if pk := form.cleaned_data.get(parameter):
            record = get_object_or_404(model, pk=pk)
            events, scope = events.about(record), describe(record)
    table = _table(_within_days(events, form.cleaned_data))
    carried = [
        (name, request.GET[name])
        for name in ("q", "action", "actor", *_scopes)
        if name in request.GET
    ]
    context = {"table": table, "form": form, "scope": scope, "carried": carried}
    return render_page(request, "desk/audit.html", context)


@role_required(Role.VIEWER)
@require_safe
def audit_event(request: TenantRequest, event_id: int) -> HttpResponseBase:
    event = get_object_or_404(Event, pk=event_id)
    before, after = event.before or {}, event.after or {}
    changes = [
        (name, _value(before, name), _value(after, name)) for name in sorted({*before, *after})
    ]
    context = {"event": event, "at": timestamp(event.at), "what": _what(event), "changes": changes}
    return render_page(request, "desk/audit_event.html", context)


@role_required(Role.VIEWER)
@require_safe
def audit_check(request: TenantRequest) -> HttpResponseBase:
    older = Event.objects.values_list("sequence", "hash")[EVENTS_CHECKED : EVENTS_CHECKED + 1]
    after = next((trail.Head(*each) for each in older), None)
    result = signed_heads.verify(after)
    checked = result.head.sequence - (after.sequence if after else 0)
    context = {"head": result.head, "problems": result.problems, "after": after, "checked": checked}
    return render_page(request, "desk/audit_check.html", context)


@role_required(Role.VIEWER)
@require_safe
def audit_chain(request: TenantRequest) -> HttpResponseBase:
    """Every event exactly as it was hashed, which a CSV cannot be."""
    lines = (f"{json.dumps(event.as_dict())}\n" for event in trail.in_order())
    headers = {"Content-Disposition": f'attachment; filename="audit-{request.tenant.slug}.jsonl"'}
    return StreamingHttpResponse(lines, content_type="application/jsonl", headers=headers)


def _within_days(events: QuerySet[Event], span: dict[str, Any]) -> QuerySet[Event]:
    for name, lookup, moment in (("since", "at__gte", time.min), ("until", "at__lte", time.max)):
        if span.get(name):
            # The first and last days of the calendar have no moment in UTC in every zone.
            bounded = min(max(span[name], FIRST_DAY), LAST_DAY)
            events = events.filter(
                **{lookup: timezone.make_aware(datetime.combine(bounded, moment))}
            )
    return events


def _table(events: QuerySet[Event]) -> Table:
    def offered(field: str) -> list[str]:
        return list(events.order_by(field).values_list(field, flat=True).distinct())

    def exported(heading: str, value: Any) -> Column:
        return Column(heading, value, on_page=False)

    columns = [
        Column("Event", "sequence", sort="sequence", kind="number", link=_link),
        Column("When", lambda e: timestamp(e.at), kind="date", html=lambda e: day(e.at)),
        Column("Who", "actor"),
        Column("What", "action", html=_what),
        Column("Subject", "subject_label", kind="prose"),
        Column("Reason", "reason", kind="prose", minor=True),
        exported("Subject id", "subject"),
        exported("Within", "within"),
        exported("Before", lambda event: _json(event.before)),
        exported("After", lambda event: _json(event.after)),
        exported("Request", "request_id"),
        exported("Hash", "hash"),
    ]
    return Table(
        "Audit trail",
        columns,
        events,
        empty="No events.",
        filters=[
            Filter.on("action", "What", "action", [(a, _in_words(a)) for a in offered("action")]),
            Filter.on("actor", "Who", "actor", [(actor, actor) for actor in offered("actor")]),
        ],
        search=["subject_label", "reason", "request_id"],
        search_hint="Subject or reason",
        keep=[*_scopes, "since", "until"],
    )


def _link(event: Event) -> str:
    return reverse("audit_event", args=[event.pk])


def _what(event: Event) -> str:
    return _in_words(event.action)


def _in_words(action: str) -> str:
    return action.replace(".", " ").replace("_", " ").capitalize().replace("Api ", "API ")


def _json(value: Any) -> str:
    return "" if value is None else json.dumps(value, ensure_ascii=False, sort_keys=True)


def _value(values: dict[str, Any], name: str) -> str:
    value = values.get(name)
    return value if isinstance(value, str) else _json(value)
