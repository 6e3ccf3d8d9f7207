from dataclasses import replace
from datetime import date
from io import StringIO

import pytest
from django.contrib.auth import authenticate
from django.core.management import CommandError, call_command

from agreements.models import Partner
from cxr_site.accounts.models import User
from cxr_site.tenancy.members import add_member
from cxr_site.tenancy.models import Tenant
from cxr_site.tenancy.scope import tenant_scope
from cxr_site.tenancy.tenants import create_tenant
from reconcile.demo import company
from reconcile.demo.stories import STORIES, Ending
from reconcile.exports.statement import Statement
from reconcile.models import Comment, Cycle, Decision, Finding, Job, ReviewEntry, Run
from reconcile.services.cycles import schedule

pytestmark = [pytest.mark.django_db, pytest.mark.slow]


def run_demo():
    out = StringIO()
    call_command("demo", stdout=out)
    lines = dict(line.split(": ") for line in out.getvalue().splitlines() if ": " in line)
    return lines["user"], lines["password"]


def in_the_demo():
    return tenant_scope(Tenant.objects.get(slug="demo"))


@pytest.fixture
def short_stories(monkeypatch):
    """Only the partners that end by waiting, with two cycles each: enough to sign one."""
    waiting = [replace(story, cycles=2) for story in STORIES if story.ending is not Ending.RUN]
    monkeypatch.setattr(company, "STORIES", waiting)


def test_the_demo_shows_every_verdict_and_every_kind_of_work():
    run_demo()
    with in_the_demo():
        done = Cycle.objects.filter(status="done")
        assert set(done.values_list("verdict", flat=True)) == {
            *("RECONCILED", "MISSING", "LATE", "MISMATCH", "OUT-OF-SCOPE", "DUPLICATE", "UNSCOPED")
        }
        assert 2 * done.filter(gate="PASS").count() > done.count()
        waiting = ReviewEntry.objects.filter(run__current_for__isnull=False)
        assert set(waiting.values_list("kind", flat=True)) == {"note", "slip", "stray"}
        statuses = set(Finding.objects.values_list("status", flat=True))
        assert statuses == {"open", "in_progress", "closed"}
        assert Finding.objects.filter(outcome="arrived").exists()
        assert max(finding.age for finding in Finding.objects.unclosed()) > 55
        assert Comment.objects.exists()
        assert Decision.objects.exists()
        assert not Job.objects.exclude(status="done").exists()
        assert all(run.finished_at.date() <= run.as_at for run in Run.objects.all())
        for cycle in done.filter(pack=None):
            assert next(Statement.of(cycle.current_run).checks())[0], cycle
        cycles = Cycle.objects.count()
        schedule.tick_tenant()
        assert (Cycle.objects.count(), Partner.objects.count()) == (cycles, 8)


@pytest.mark.parametrize(
    "today", [date(2027, 1, 1), date(2027, 3, 6), date(2027, 3, 31), date(2028, 2, 29)]
)
def test_one_input_is_awaited_and_one_overdue_whatever_the_day(short_stories, monkeypatch, today):
    monkeypatch.setattr(Tenant, "today", lambda tenant: today)
    run_demo()
    with in_the_demo():
        statuses = list(Cycle.objects.values_list("status", flat=True))
    assert "awaiting_input" in statuses
    assert (statuses.count("overdue"), statuses.count("done")) == (1, 4)


def test_a_second_run_loads_nothing_and_still_prints_a_password_that_works(short_stories):
    run_demo()
    with in_the_demo():
        loaded = Partner.objects.count(), Run.objects.count()
    User.objects.update(password="changed since")
    user, password = run_demo()
    with in_the_demo():
        assert (Partner.objects.count(), Run.objects.count()) == loaded
    for email in user, "analyst@example.org", "approver@example.org":
        assert authenticate(username=email, password=password).email == email


def test_a_load_that_is_interrupted_leaves_nothing(short_stories, monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr(company, "follow_up", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run_demo()
    assert not Tenant.objects.exists()
    assert not User.objects.exists()


def test_the_demo_sets_no_password_that_would_open_a_real_tenant(tenant, system):
    add_member(User.objects.create_user("analyst@example.org", "their own"), "viewer", by=system)
    with pytest.raises(CommandError, match="belongs to the tenant acme"):
        run_demo()
    assert User.objects.get(email="analyst@example.org").check_password("their own")


def test_the_demo_joins_no_real_tenant_that_has_its_name(owner, system):
    create_tenant("demo", owner=owner, by=system)
    with pytest.raises(CommandError, match="another tenant is called demo"):
        run_demo()
