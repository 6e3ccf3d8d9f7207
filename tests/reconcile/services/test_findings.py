from functools import partial

import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from cxr_site.audit.models import Event
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.members import change_role, remove_member
from cxr_site.tenancy.models import Membership
from reconcile.models import Comment, Finding, Run
from reconcile.services.findings.changes import add_comment, change_findings
from tests.builders import tx
from tests.reconcile.services.kit import BY, reconcile, worked


@pytest.fixture
def cycle(tenant):
    return reconcile(tx(1, "A-1"), tx(2, "B-2"))


def test_findings_are_assigned_in_bulk_with_an_event_for_each(cycle, analyst):
    work = {"owner": analyst, "cause": "gateway", "corrective_action": "CAPA-7"}

    assert change_findings(Finding.objects.all(), by=BY, **work) == 2
    assert change_findings(Finding.objects.all(), by=BY, **work) == 0

    assert Finding.objects.filter(**work).count() == 2
    assert Event.objects.filter(action="finding.changed").count() == 2


def test_closing_needs_a_reason_and_rewrites_no_run(cycle):
    with pytest.raises(ValidationError, match="reason"):
        change_findings(Finding.objects.all(), by=BY, status="closed")
    assert Finding.objects.unclosed().count() == 2

    change_findings(Finding.objects.all(), by=BY, status="closed", reason="confirmed by letter")

    assert (worked(cycle).open_findings, cycle.verdict, cycle.gate) == (0, "MISSING", "BLOCK")
    assert len(Run.objects.get().answer["findings"]) == 2


def test_work_on_a_finding_survives_a_new_upload_that_renumbers(cycle, analyst):
    finding = Finding.objects.get(case="A-1")
    change_findings(finding, by=BY, owner=analyst, status="in_progress")

    reconcile(tx(9, "A-1"))

    assert (worked(finding).row_id, finding.owner, finding.status) == (
        "TX-9",
        analyst,
        "in_progress",
    )


def test_only_an_analyst_or_above_of_this_tenant_can_own_a_finding(cycle, viewer, outsider):
    for user in viewer, outsider:
        with pytest.raises(ValidationError, match="analyst or above"):
            change_findings(Finding.objects.all(), by=BY, owner=user)


def test_a_comment_is_kept_with_its_author(cycle, analyst):
    add_comment(Finding.objects.first(), " =1+1 <b>再送</b> ", by=Actor.for_user(analyst))

    assert Comment.objects.values_list("text", "author").get() == (
        "=1+1 <b>再送</b>",
        analyst.email,
    )


def test_a_viewer_can_do_no_work(cycle, viewer):
    with pytest.raises(PermissionDenied):
        change_findings(Finding.objects.all(), by=Actor.for_user(viewer), cause="other")
    with pytest.raises(PermissionDenied):
        add_comment(Finding.objects.all(), "hello", by=Actor.for_user(viewer))


@pytest.mark.parametrize("leave", [remove_member, partial(change_role, role="viewer")])
def test_open_findings_go_back_to_nobody_when_their_owner_leaves(cycle, analyst, leave):
    change_findings(Finding.objects.all(), by=BY, owner=analyst)
    change_findings(Finding.objects.get(case="B-2"), by=BY, status="closed", reason="Done")

    leave(Membership.objects.get(user=analyst), by=BY)

    assert [finding.owner for finding in Finding.objects.order_by("case")] == [None, analyst]
    event = Event.objects.filter(action="finding.changed").latest("sequence")
    assert (event.before, event.after) == ({"owner": analyst.email}, {"owner": None})


def test_only_a_lateness_is_excused(cycle):
    with pytest.raises(ValidationError, match="Only a late finding"):
        change_findings(Finding.objects.all(), by=BY, status="closed", excused=True, reason="Why")
