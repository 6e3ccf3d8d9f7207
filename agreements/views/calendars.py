from collections import defaultdict
from dataclasses import dataclass
from datetime import date

from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from agreements.forms import ClosedDayForm
from agreements.models import AgreementVersion, ClosedDay
from agreements.services.closed_days import create_closed_day, delete_closed_day
from cxr_site.desk.pages import posted, refusals_on
from cxr_site.desk.tables import Column, Table
from cxr_site.desk.tenant_settings.confirming import confirm
from cxr_site.desk.tenant_settings.links import action_column
from cxr_site.desk.tenant_settings.tabs import render_tab
from cxr_site.tenancy.access import TenantRequest, has_role, role_required
from cxr_site.tenancy.roles import Role

_COLUMNS = (
    Column("Day", "day", sort="day", kind="date"),
    Column("Weekday", lambda closed: f"{closed.day:%A}", minor=True),
    Column("Name", "name"),
)
_DELETE = action_column("Delete", "settings_closed_day_delete")


@dataclass(frozen=True, slots=True)
class _Calendar:
    name: str
    partners: list[str]
    holidays: list[tuple[date, str]]


@role_required(Role.VIEWER, to_change=Role.OWNER)
def calendars(request: TenantRequest) -> HttpResponseBase:
    form = ClosedDayForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            added = create_closed_day(by=request.actor, **form.cleaned_data)
            messages.success(request, f"Added {added}. Unsigned cycles it affects run again.")
            return redirect("settings_calendars")
    closed_days = Table(
        "Closed days",
        (*_COLUMNS, _DELETE) if has_role(request, Role.OWNER) else _COLUMNS,
        ClosedDay.objects.order_by("-day"),
        "There are no closed days.",
    )
    year = request.tenant.today().year
    context = {"form": form, "closed_days": closed_days, "year": year, "calendars": _in_use(year)}
    return render_tab(request, "agreements/calendars.html", context)


@role_required(Role.OWNER)
def delete(request: TenantRequest, closedday_id: int) -> HttpResponseBase:
    return confirm(
        request,
        delete_closed_day,
        get_object_or_404(ClosedDay, pk=closedday_id),
        verb="Delete",
        consequence="Later runs no longer skip it, so some windows may end a day sooner.",
        done="is no longer a closed day",
        back="settings_calendars",
    )


def _in_use(year: int) -> list[_Calendar]:
    named = AgreementVersion.objects.current().exclude(calendar="")
    partners = defaultdict(list)
    for calendar, code in sorted(set(named.values_list("calendar", "partner__code"))):
        partners[calendar].append(code)
    return [_Calendar(name, codes, _holidays(name, year)) for name, codes in partners.items()]


def _holidays(calendar: str, year: int) -> list[tuple[date, str]]:
    from holidays import country_holidays  # slow to import

    country, _, subdivision = calendar.partition("-")
    named = country_holidays(country, subdivision or None, years=year, language="en_US")
    return sorted(named.items())
