"""The oversight page, the rows behind each of its numbers, and its downloads."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpResponseBase
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.views.decorators.http import require_safe

from cxr_site.desk.badges import badge, in_words
from cxr_site.desk.pages import refusals_on, render_page, to
from cxr_site.desk.tables import Column, Table
from cxr_site.desk.wording import period
from cxr_site.exports.downloads import file_name, written_download
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant
from reconcile.models import Cycle, Finding
from reconcile.oversight.figures import Line, Oversight, Section
from reconcile.oversight.forms import PeriodForm
from reconcile.services.findings.rates import BLOCKS
from reconcile.views import cycle_list, finding_tables

_KEPT = ("since", "until", "partner", "rows")


@role_required(Role.VIEWER)
@require_safe
def oversight(request: TenantRequest, suffix: str = "") -> HttpResponseBase:
    form = PeriodForm(request.GET)
    if form.is_valid():
        shown = form.oversight()
        with refusals_on(form):
            if suffix:
                return download(shown, suffix, request.actor)
            if "rows" in request.GET:
                return _rows_page(request, shown)
            tables = {section.key: _table(shown, section) for section in shown.sections}
            context = {"form": form, "oversight": shown, "query": _query(shown), **tables}
            context["cautions"] = list(shown.cautions())
            return render_page(request, "reconcile/oversight.html", context)
    return render_page(request, "reconcile/oversight.html", {"form": form}, status=400)


def download(shown: Oversight, suffix: str, by: Actor) -> FileResponse:
    from reconcile.oversight.exports import WRITERS  # ReportLab is slow to import

    name = file_name(f"Oversight {shown}", suffix)
    return written_download(lambda file: WRITERS[suffix](shown, file, by), name)


def _query(shown: Oversight, **more: str) -> str:
    partner = {"partner": shown.partner.pk} if shown.partner else {}
    return "?" + urlencode({"since": shown.since.key, "until": shown.until.key, **partner, **more})


def _key(section: Section, line: Line, at: int) -> str:
    return f"{section.title}: {line.label}, {section.headings[at + 1].lower()}"


def _table(shown: Oversight, section: Section) -> Table:
    def figure(at: int, line: Line) -> object:
        each = line.figures[at]
        if not each.value:
            return each.value
        words = f"{each.value:,}" if isinstance(each.value, int) else each.value
        return format_html(
            '<a href="{}">{}</a>',
            _query(shown, rows=_key(section, line, at)),
            badge("", f"{words}, below target", "bad") if each.is_short else words,
        )

    def value(at: int, line: Line) -> object:
        return line.figures[at].value

    first, *others = section.headings
    columns = [Column(first, "label", kind="id")]
    if any(line.bar is not None for line in section.lines):
        target = current_tenant().on_time_target if section.key == "rates" else None
        columns.append(
            Column("Chart", "bar", html=partial(_bar, target), minor=True, in_export=False)
        )
    columns += [
        Column(heading, partial(value, at), kind="number", html=partial(figure, at))
        for at, heading in enumerate(others)
    ]
    empty = "No case was tested in these months."
    return Table(section.title, columns, section.lines, empty, prefix=f"{section.key}_")


def _bar(target: Any, line: Line) -> SafeString:
    mark = format_html('<line x1="{0}%" x2="{0}%" y1="0" y2="100%"/>', target) if target else ""
    return format_html(
        '<svg class="bar" aria-hidden="true"><rect y="20%" height="60%" width="{}%"/>{}</svg>',
        f"{100 * (line.bar or 0):.1f}",
        mark,
    )


def _figures(shown: Oversight) -> Iterator[tuple[str, QuerySet[Any] | None]]:
    for section in shown.sections:
        for line in section.lines:
            yield from ((_key(section, line, at), f.rows) for at, f in enumerate(line.figures))


def _rows_page(request: TenantRequest, shown: Oversight) -> HttpResponseBase:
    title = request.GET["rows"]
    rows = dict(_figures(shown)).get(title)
    if rows is None:
        raise Http404
    if rows.model is Finding:
        listed = finding_tables.worklist(rows, request.user, request.tenant.today(), "")
        table = replace(listed, filters=(), search=(), empty="None.")
    elif rows.model is Cycle:
        columns = [cycle_list.PARTNER, *cycle_list.COLUMNS]
        table = Table("", columns, rows.select_related("partner"), "None.")
    else:
        table = Table("", _RATES, rows.select_related("run__cycle__partner").order_by("end", "pk"))
    context = {
        "table": replace(table, title=title, keep=_KEPT),
        "back": to("oversight") + _query(shown),
        "back_label": f"Oversight: {shown}",
    }
    return render_page(request, "desk/table_page.html", context)


def _rows_of(rate: Any, **query: str) -> str:
    return to("cycle_rows", rate.run.cycle_id, block=BLOCKS[rate.direction], **query)


_RATES = [
    Column("Partner", "run.cycle.partner.code", kind="id"),
    Column(
        "Cycle",
        lambda rate: period(rate.run.cycle.start, rate.end),
        link=lambda rate: to("cycle", rate.run.cycle_id),
    ),
    Column("Seriousness", lambda rate: in_words(rate.tier)),
    Column("In time", "on_time", kind="number"),
    Column("Of", "total", kind="number", link=_rows_of),
    Column(
        "Late",
        lambda rate: (rate.total - rate.on_time) or None,
        kind="number",
        link=partial(_rows_of, state="late"),
    ),
    Column("Excused", lambda rate: rate.excused or None, kind="number"),
]
