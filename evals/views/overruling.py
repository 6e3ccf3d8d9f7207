"""How often people overruled the reader, and their decisions as a file to train on."""

from datetime import date
from io import BytesIO
from typing import Any

from django.http import FileResponse, HttpResponseBase
from django.utils.dateformat import format as format_date
from django.views.decorators.http import require_safe

from cxr_site.desk.pages import render_page
from cxr_site.desk.tables import Column, Table
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from evals.services.golden_set import as_json_lines, export
from evals.services.overruling import KINDS, Tally, judged_notes, tallied
from evals.statistics import NOT_MEASURED, Rate

_NONE_YET = "Nobody has decided a note that the reader read."


@role_required(Role.VIEWER)
@require_safe
def overruled(request: TenantRequest) -> HttpResponseBase:
    judged = list(judged_notes())
    kinds, months = tallied(judged, lambda j: j.kind), tallied(judged, lambda j: j.month)
    both = tallied(judged, lambda each: (each.month, each.kind))
    present = [kind for kind in KINDS if kind in kinds]

    def of_kind(kind: str) -> Column:
        def cell(month: date) -> str:
            return _out_of(both[month, kind].overruled) if (month, kind) in both else NOT_MEASURED

        return Column(kind, cell, kind="number", minor=True)

    by_kind = [Column("As people read it", str), *_columns(kinds)]
    by_month = [Column("Decided in", lambda month: format_date(month, "F Y")), *_columns(months)]
    newest_first = sorted({each.month for each in judged}, reverse=True)
    context = {
        "total": Tally.of(judged),
        "kinds": Table("Overruled by kind", by_kind, present, _NONE_YET, prefix="kinds_"),
        "months": Table(
            "Overruled by month",
            [*by_month, *map(of_kind, present)],
            newest_first,
            _NONE_YET,
            prefix="months_",
        ),
    }
    return render_page(request, "evals/overruled.html", context)


@role_required(Role.ANALYST)
@require_safe
def decisions(request: TenantRequest) -> FileResponse:
    file = BytesIO(as_json_lines(export(by=request.actor)).encode())
    return FileResponse(
        file, as_attachment=True, filename="decisions.jsonl", content_type="application/jsonl"
    )


def _columns(tallies: dict[Any, Tally]) -> list[Column]:
    return [
        Column("Overruled", lambda key: _out_of(tallies[key].overruled), kind="number"),
        Column("When it was sure", lambda key: _out_of(tallies[key].when_sure), kind="number"),
    ]


def _out_of(rate: Rate) -> str:
    return f"{rate.count:,} of {rate.total:,}" if rate.total else NOT_MEASURED
