"""`{% table description %}` draws a `cxr_site.desk.tables.Table`."""

from datetime import date
from typing import Any
from urllib.parse import urlencode

from django import template
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, QueryDict
from django.template import Context
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from cxr_site.desk.tables import Column, Table
from cxr_site.desk.wording import day

register = template.Library()


@register.inclusion_tag("desk/parts/table.html", takes_context=True)
def table(context: Context, table: Table) -> dict[str, Any]:
    request: HttpRequest = context["request"]
    query, prefix = request.GET, table.prefix
    columns = [column for column in table.columns if column.on_page]
    chosen = [(each, each.chosen(table.parameter(query, each.name))) for each in table.filters]
    words = table.parameter(query, "q") or ""
    narrowed = words or any(value != each.chosen(None) for each, value in chosen)
    paginator = Paginator(table.matching(query), table.per_page)
    if table.total is not None and not narrowed:
        paginator.count = table.total
    page = paginator.get_page(table.parameter(query, "page"))
    return {
        "table": table,
        "page": page,
        "headings": [_heading(table, column, query) for column in columns],
        "rows": [(row, _cells(row, columns)) for row in table.prepared(page.object_list)],
        "selected": request.POST.getlist("selected"),
        "filters": chosen,
        "searchable": bool(table.search),
        "words": words,
        "narrowed": narrowed,
        "kept": [(name, query[name]) for name in (f"{prefix}sort", *table.keep) if name in query],
        "unfiltered": f"?{urlencode({name: query[name] for name in table.keep if name in query})}",
        "previous": page.has_previous() and _with(query, f"{prefix}page", page.number - 1),
        "next": page.has_next() and _with(query, f"{prefix}page", page.number + 1),
        "csv": _with(query, "csv", table.name),
    }


def _heading(table: Table, column: Column, query: QueryDict) -> dict[str, Any]:
    sorted_column, descending = table.sorted_by(query)
    order = ("descending" if descending else "ascending") if column is sorted_column else ""
    can_sort = column.sort and isinstance(table.rows, QuerySet)
    from_the_top = query.copy()
    from_the_top.pop(f"{table.prefix}page", None)
    key = f"-{column.sort}" if order == "ascending" else column.sort
    return {
        "text": column.heading,
        "classes": _classes(column),
        "order": order,
        "url": can_sort and _with(from_the_top, f"{table.prefix}sort", key),
    }


def _cells(row: object, columns: list[Column]) -> SafeString:
    # Built here because a template takes ten times as long over a page of cells.
    return mark_safe("".join(f'<td class="{_classes(c)}">{_cell(row, c)}</td>' for c in columns))


def _cell(row: object, column: Column) -> str:
    shown = column.html(row) if column.html else _plain(column.value_of(row))
    url = column.link(row) if column.link and shown != "" else None
    return format_html('<a href="{}">{}</a>', url, shown) if url else format_html("{}", shown)


def _plain(value: object) -> object:
    if isinstance(value, date):
        return day(value)
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else value


def _classes(column: Column) -> str:
    return f"{column.kind} minor" if column.minor else column.kind


def _with(query: QueryDict, name: str, value: object) -> str:
    changed = query.copy()
    changed[name] = str(value)
    return f"?{changed.urlencode()}"
