"""Export people's decisions on notes, for `train`, `compare-models` and `score-decisions`.

The file holds the notes' text. Agreement between deciders is printed on standard error.
"""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cxr_site.database import prepare_database
from cxr_site.exports.csv_tables import csv_response
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.management.base import tenant_named
from cxr_site.tenancy.actors import COMMAND_LINE
from cxr_site.tenancy.models import Tenant
from cxr_site.tenancy.scope import tenant_scope
from evals.services.golden_set import as_json_lines, export
from evals.services.second_opinions import agreement

_COLUMNS = (
    *("decision", "cycle", "decided_at", "text", "ids", "effects", "effects_on_rows"),
    *("second_opinion", "reading", "confidence", "held_out"),
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--tenant", metavar="SLUG", help="needed if there are several")
    parser.add_argument(
        "--format", choices=("jsonl", "csv"), help="default: csv if FILE ends so, or else jsonl"
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")


def run(options: Namespace) -> int:
    prepare_database()
    suffix = options.out.suffix.lower() if options.out else ""
    as_csv = options.format == "csv" if options.format else suffix == ".csv"
    with tenant_scope(_tenant(options.tenant)):
        lines, agreed = export(by=COMMAND_LINE), agreement()
        text = _csv(lines) if as_csv else as_json_lines(lines)
        if options.out:
            options.out.write_bytes(text.encode())
        else:
            sys.stdout.write(text)
    beyond = sum(line["effects"] is None for line in lines)
    print(
        f"Decisions: {len(lines)}, of which {beyond} rest on more than the note says.\n"
        f"Second opinions that agree: {agreed.same}. Cohen's kappa: {agreed.kappa_text}.",
        file=sys.stderr,
    )
    return 0


def _tenant(slug: str | None) -> Tenant:
    if slug:
        return tenant_named(slug)
    tenants = list(Tenant.objects.all())
    if len(tenants) != 1:
        known = ", ".join(tenant.slug for tenant in tenants) or "none"
        raise BadInputError([Problem("--tenant", f"name the tenant (there are: {known})")])
    return tenants[0]


def _csv(lines: Iterable[dict[str, Any]]) -> str:
    cells = ([line[name] for name in _COLUMNS] for line in lines)
    rows = ([json.dumps(c) if isinstance(c, list | dict) else c for c in row] for row in cells)
    return csv_response("Decisions", _COLUMNS, rows).getvalue().decode()
