import json
from datetime import date

import pytest

from cxr_site.tenancy.actors import Actor
from cxr_site.webhooks import deliveries, events
from cxr_site.webhooks.models import Delivery
from cxr_site.webhooks.services import create_webhook
from labels.models import LabelSignature
from reconcile.models import Finding
from reconcile.services.cycles import schedule, status
from tests.builders import tx
from tests.labels.desk.kit import one_of_every_kind
from tests.reconcile.services.kit import BY, cycle_of, partner_on_file, reconcile
from tests.reconcile.signoff.kit import clean_cycle, sign_off


@pytest.fixture
def told(tenant, monkeypatch):
    monkeypatch.setattr(deliveries.sending, "post", lambda *message: 204)
    create_webhook(
        by=BY, name="All", url="https://hooks.test/", events=list(dict(events.choices()))
    )

    def data_of(event):
        bodies = Delivery.objects.filter(event=event).order_by("pk").values_list("body", flat=True)
        return [json.loads(body)["data"] for body in bodies]

    return data_of


def test_each_run_is_told_of_and_each_finding_once_by_ids_alone(told):
    reconcile(tx())
    cycle = reconcile(tx(), tx(2, "MAH-26-2"))
    ids = {"tenant": "acme", "cycle": cycle.pk, "partner": cycle.partner_id}
    runs, found = cycle.runs.order_by("pk"), Finding.objects.order_by("pk")
    assert told("run.finished") == [ids | {"run": run.pk} for run in runs]
    assert told("finding.created") == [
        ids | {"run": run.pk, "findings": [finding.pk]}
        for run, finding in zip(runs, found, strict=True)
    ]


def test_an_overdue_cycle_is_told_of_once(told, today):
    today(date(2026, 7, 5))
    cycle = cycle_of(partner_on_file())
    schedule.tick_tenant()
    assert told("cycle.overdue") == []
    today(date(2026, 7, 20))
    schedule.tick_tenant()
    status.refresh(cycle)
    assert [each["cycle"] for each in told("cycle.overdue")] == [cycle.pk]


def test_signed_labels_are_told_of(told, analyst, approver):
    one_of_every_kind(Actor.for_user(analyst), Actor.for_user(approver))
    signed = LabelSignature.objects.order_by("pk").values_list("submission", flat=True)
    assert [each["submission"] for each in told("labels.signed")] == list(signed) != []


def test_a_signature_is_told_of(told, analyst, approver):
    cycle = clean_cycle()
    sign_off(cycle, analyst, approver)
    assert [each["run"] for each in told("cycle.signed")] == [cycle.current_run_id]
