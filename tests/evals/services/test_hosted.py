import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from decimal import Decimal

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from cxr_site.audit.models import Event
from cxr_site.errors import ConflictError
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.scope import tenant_scope
from cxr_site.tenancy.tenants import change_settings
from evals.models import HostedSetup, ModelCall
from evals.services import grading, hosted
from evals.services.attempts import Trial
from evals.services.ledger import spent_this_month
from evals.services.settings import choose_shadow, shadow_reader, turn_off_hosted, turn_on_hosted
from reconcile.models import Cycle, Run
from tests.builders import ack, note, tx
from tests.evals.services.kit import (
    OBSCURE,
    PLAIN,
    SECRET,
    VOIDS,
    grades_of,
    key_of,
    noted,
    record_call,
    turn_on,
)
from tests.model_server import Status, Stream
from tests.reconcile.services.kit import BY, reconcile, settle, worked
from tests.reconcile.signoff.kit import member, sign_off

pytestmark = pytest.mark.usefixtures("tenant")


def test_a_tenant_with_no_model_never_falls_back_to_the_operator_s(server):
    change_settings(by=BY, reader="hosted")
    cycle = noted()
    assert (cycle.status, server.requests) == ("failed", [])
    assert "No hosted model is set up" in cycle.runs.first().error


def test_a_tenant_with_no_key_is_not_lent_the_operator_s(server):
    turn_on(server, key="", binding=True)
    noted()
    (request,) = server.requests
    assert "sk-operator" not in str(request.headers)


def test_one_tenant_s_model_is_not_another_s(server, other_tenant):
    turn_on(server)
    with tenant_scope(other_tenant):
        change_settings(by=BY, reader="hosted")
        assert (noted().status, server.requests) == ("failed", [])


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_the_tenant_s_model_reads_its_notes_with_its_key(server, provider):
    server.play(VOIDS)
    turn_on(server, provider, binding=True)
    cycle = noted(OBSCURE)
    assert cycle.verdict == "MISSING"
    (request,) = server.requests
    assert SECRET in str(request.headers)
    assert "ACK-1" not in json.dumps(request.body)
    assert spent_this_month() == Decimal(ModelCall.objects.get().line["cost"]) > 0
    assert grades_of(cycle)["product"].dollars == float(spent_this_month())


@pytest.mark.django_db(transaction=True)
def test_two_workers_do_not_buy_one_answer_twice(server, tenant):
    def slowly(request):
        time.sleep(0.3)
        return VOIDS

    def read(_):
        with tenant_scope(tenant), closing(connection):
            return Trial(run).with_reader("hosted").attempt.answer.verdict

    server.play(slowly)
    turn_on(server)
    run = noted(OBSCURE).current_run
    with ThreadPoolExecutor(2) as workers:
        assert list(workers.map(read, range(2))) == ["MISSING", "MISSING"]
    assert len(server.requests) == 1


def test_turned_on_but_not_binding_it_is_sent_nothing(server):
    turn_on(server)
    assert (noted().current_run.reader, server.requests) == ("vocabulary", [])


def test_the_key_is_not_stored_audited_logged_or_shown_in_the_clear(
    server, client_for, owner, caplog
):
    server.play(Status(401, message=f"Bad key {SECRET}"))
    form = {"url": server.url("openai"), "provider": "openai", "model": "gpt-5.4-mini"}
    form |= {"key": SECRET, "binding": "on"}
    client, url = client_for(owner), reverse("settings_hosted")
    refused = client.post(url, form | {"monthly_cap": "-1"})
    saved = client.post(url, form | {"monthly_cap": "5"}, follow=True)
    cycle = noted()
    assert SECRET in str(server.requests[0].headers)
    kept = [list(model.objects.values()) for model in (Event, ModelCall, Run)]
    stored = bytes(HostedSetup.objects.get().encrypted_key)
    for place in (refused.text, saved.text, caplog.text, kept, stored, cycle.current_run.answer):
        assert SECRET not in str(place)


def test_an_endpoint_that_the_operator_has_not_listed_is_refused(server):
    with pytest.raises(ValidationError, match="not an allowed endpoint"):
        turn_on(server, url=f"{server.url('openai')}/other")
    assert not HostedSetup.objects.exists()


def test_an_endpoint_that_the_operator_has_since_removed_is_not_called(server, monkeypatch):
    turn_on(server, binding=True)
    monkeypatch.delenv("CXR_HOSTED_ALLOWED_URLS")
    assert (noted().status, server.requests) == ("failed", [])


def test_a_model_with_no_price_is_refused_as_the_cap_could_not_be_kept(server):
    with pytest.raises(ValidationError, match="has no price"):
        turn_on(server, model="unheard-of")


def test_only_an_owner_turns_it_on(approver):
    with pytest.raises(PermissionDenied):
        turn_on_hosted(by=Actor.for_user(approver))


def test_a_stored_key_stays_with_its_endpoint_and_goes_to_no_other(server):
    turn_on(server)
    turn_on(server, key="", monthly_cap=Decimal(9))
    assert HostedSetup.objects.get().encrypted_key
    turn_on(server, "anthropic", key="")
    assert HostedSetup.objects.get().encrypted_key is None


def test_turning_it_off_erases_the_key_and_ends_every_use(server, tenant):
    turn_on(server, binding=True)
    choose_shadow("hosted", by=BY)
    turn_off_hosted(by=BY)
    assert (HostedSetup.objects.get().encrypted_key, tenant.reader, shadow_reader()) == (
        None,
        "local",
        "",
    )


def test_at_the_cap_the_note_goes_to_review_unsent(server):
    turn_on(server, binding=True)
    record_call("5")
    cycle = noted()
    assert (server.requests, cycle.gate, cycle.review_count) == ([], "BLOCK", 1)
    assert "spending cap" in cycle.current_run.warnings[-1]


def test_last_month_s_spending_does_not_count():
    record_call("5", at=timezone.now() - timedelta(days=32))
    record_call("0.25")
    assert spent_this_month() == Decimal("0.25")


def test_only_unsure_notes_are_sent_if_the_owner_says_so(server, monkeypatch):
    monkeypatch.setattr(hosted, "DEFAULT_READER", "vocabulary")
    turn_on(server, binding=True, only_unsure=True)
    reconcile(tx(), ack(), note(PLAIN), note(OBSCURE))
    assert ["gremlins" in json.dumps(request.body) for request in server.requests] == [True]


def test_a_reply_that_no_database_could_store_still_goes_in_the_ledger(server):
    server.play(Stream("\0\ud800"))
    turn_on(server, binding=True)
    assert (noted().gate, ModelCall.objects.get().outcome) == ("BLOCK", "malformed")


def test_the_signed_record_has_a_receipt_for_an_answer_bought_earlier(server, analyst, approver):
    turn_on(server, binding=True)
    noted(OBSCURE, partner="PTR-1")
    cycle = noted(OBSCURE, partner="PTR-2")
    if cycle.review_count:
        settle(cycle)
    (receipt,) = member(sign_off(worked(cycle), analyst, approver), "receipts.json")
    assert (receipt["outcome"], receipt["model"], len(server.requests)) == (
        "answered",
        "gpt-5.4-mini",
        1,
    )


def test_asking_shows_the_cost_first_and_binds_nothing(server, client_for, analyst):
    server.play(VOIDS)
    turn_on(server)
    cycle = noted(OBSCURE)
    before = list(Cycle.objects.values()), list(Run.objects.values())
    client, url = client_for(analyst), reverse("run_ask", args=[cycle.current_run_id])
    page = client.get(url)
    assert page.context["money"]["ceiling"] in page.text
    assert ("hosted" in grades_of(cycle), server.requests) == (False, [])

    client.post(url, {"at_most": page.context["at_most"]})
    grade = grades_of(cycle)["hosted"]
    assert (grade.verdict, grade.dollars > 0, len(grade.disagreements)) == ("MISSING", True, 1)
    assert (list(Cycle.objects.values()), list(Run.objects.values())) == before


def test_asking_is_refused_if_it_could_cost_more_than_was_shown(server):
    turn_on(server)
    with pytest.raises(ConflictError, match="more than you accepted"):
        grading.ask_hosted(noted().current_run, "hosted", by=BY, at_most=Decimal(0))


def test_asking_at_the_cap_fails_with_the_cause(server):
    turn_on(server, monthly_cap=Decimal(0))
    cycle = noted()
    grading.ask_hosted(cycle.current_run, "hosted", by=BY, at_most=Decimal(1))
    grade = grades_of(cycle)["hosted"]
    assert (grade.status, grade.all_right, server.requests) == ("failed", None, [])
    assert "spending cap" in grade.error


def test_a_whole_pack_is_sent_only_if_the_owner_allows_it(server, api_for):
    turn_on(server)
    cycle, api = noted(), api_for("analyst")
    question = {"run": cycle.current_run_id, "arm": "whole-pack"}
    assert api.post("/api/v1/grades/estimate/", question, format="json").status_code == 409

    turn_on(server, whole_packs=True)
    said = json.loads(key_of(cycle)) | {"why": "It was withdrawn.", "confidence": 0.9}
    server.play(Stream({name: value for name, value in said.items() if name != "pack"}))
    ceiling = api.post("/api/v1/grades/estimate/", question, format="json").json()["ceiling"]
    asked = api.post("/api/v1/grades/", question | {"at_most": ceiling}, format="json")
    assert (asked.status_code, grades_of(cycle)["whole-pack"].verdict) == (202, "MISSING")
