from cxr_site.exports.downloads import file_name
from reconcile.models import Run


def run_file_name(run: Run, what: str, suffix: str) -> str:
    cycle = run.cycle
    return file_name(f"{cycle.partner.code[:50]} {cycle.start} to {cycle.end} {what} {run}", suffix)
