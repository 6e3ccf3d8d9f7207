"""Runs over time: the committed ones, and any that the operator has added."""

from dataclasses import asdict
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from django.conf import settings
from django.http import HttpResponseBase
from django.utils.html import format_html, format_html_join
from django.views.decorators.http import require_safe

from cxr_site.desk.badges import badge
from cxr_site.desk.pages import render_page
from cxr_site.desk.tables import Column, Table
from cxr_site.desk.wording import day
from cxr_site.files.problems import BadInputError
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from evals import committed
from evals.reports.history import Entry, history
from evals.run_log import RunLog
from evals.statistics import NOT_MEASURED
from evals.views import shipped
from evals.views.cells import rate_column

FOLDER = "eval-runs"  # in the data folder
_DIGITS_SHOWN = 6


@role_required(Role.VIEWER)
@require_safe
def runs(request: TenantRequest) -> HttpResponseBase:
    folder = settings.CXR_DATA_DIR / FOLDER
    added, unreadable = _added(shipped.stamp([*folder.glob("*.json"), *folder.glob("*.json.gz")]))
    logs = [r.log for corpus in committed.CORPORA for r in shipped.reports(corpus).values()]
    # A copy of a log is not a repeat of its run.
    distinct = {(log.arm, log.started, log.guards): log for log in (*logs, *added)}
    entries = history(distinct.values())[::-1]
    columns = [
        Column("Started", "log.started", kind="date", html=_started),
        Column("Corpus", "log.corpus", kind="id"),
        Column("Arm", "log.arm", kind="id"),
        rate_column("All seven right", lambda entry: entry.all_right),
        rate_column("Dangerous passes", lambda entry: entry.dangerous_pass),
        Column("Against its band", _standing, html=_standing_badge),
        Column("Band for the next run", lambda e: str(e.next_band or NOT_MEASURED), kind="id"),
        Column("Guards", lambda entry: str(asdict(entry.log.guards)), kind="id", html=_guards),
    ]
    context = {
        "table": Table("History", columns, entries, empty="No run is committed."),
        "alarms": sum(entry.alarm for entry in entries),
        "unreadable": unreadable,
        "folder": FOLDER,
    }
    return render_page(request, "evals/history.html", context)


@lru_cache(maxsize=1)
def _added(files: shipped.Stamp) -> tuple[list[RunLog], list[str]]:
    logs, unreadable = [], []
    for path in (Path(name) for name, _ in files):
        try:
            log = RunLog.load(path)
            datetime.fromisoformat(log.started)
        except (BadInputError, OSError, ValueError):
            unreadable.append(path.name)
        else:
            logs.append(log)
    return logs, unreadable


def _started(entry: Entry) -> str:
    at = datetime.fromisoformat(entry.log.started)
    code = f"cxr {entry.log.release} {entry.log.commit[:7]}"
    return format_html("{}<small>{}</small>", day(at), code)


def _standing(entry: Entry) -> str:
    if entry.band is None:
        return NOT_MEASURED
    return f"Alarm: not {entry.band}" if entry.alarm else f"Within: {entry.band}"


def _standing_badge(entry: Entry) -> str:
    if entry.band is None:
        changed = entry.changed_guards and f"Changed: {', '.join(entry.changed_guards)}"
        return format_html("{}<small>{}</small>", NOT_MEASURED, changed or "No band yet")
    return badge("", _standing(entry), "bad" if entry.alarm else "good")


def _guards(entry: Entry) -> str:
    shown = [
        f"{name} {str(value)[:_DIGITS_SHOWN] or NOT_MEASURED}"
        for name, value in asdict(entry.log.guards).items()
    ]
    return format_html_join("", "<small>{} · {}</small>", (shown[:2], shown[2:]))
