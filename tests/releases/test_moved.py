import subprocess
import sys
from importlib import import_module

import pytest


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("reconcile.services.jobs", "cxr_site.jobs.queue", "enqueue"),
        ("reconcile.formats.sheets.sheet", "cxr_site.files.sheets.sheet", "Sheet"),
        ("reconcile.services.cycles", "reconcile.services.cycles.lifecycle", "open_cycle"),
        ("reconcile.formats.values", "cxr_site.files.dates", "parse_date"),
    ],
)
def test_an_old_path_gives_the_same_object(old, new, name):
    assert getattr(import_module(old), name) is getattr(import_module(new), name)


def test_a_name_that_never_was_is_still_an_error():
    with pytest.raises(ImportError):
        from reconcile.services.cycles import no_such_thing  # noqa: F401


@pytest.mark.parametrize("old", ["reconcile.formats.sheets.xlsx", "evals.labels.check"])
def test_an_old_path_works_as_a_programs_first_import(old):
    subprocess.run([sys.executable, "-c", f"import {old}; {old}.__name__"], check=True)
