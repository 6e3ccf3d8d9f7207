"""A cycle that one note decides, and ways to look at its grades."""

import json
from decimal import Decimal

from django.utils import timezone

from cxr_site.jobs import queue as jobs
from evals.models import Grade
from evals.result import FIELDS
from evals.services import grading
from evals.services.keys import upload_keys
from evals.services.ledger import TenantLedger
from evals.services.settings import turn_on_hosted
from reconcile.readers.hosted import Call, Outcome
from tests.builders import ack, note, tx
from tests.model_server import Stream
from tests.reconcile.services.kit import BY, reconcile

SECRET = "sk-tenant-0123456789"
PLAIN = "ACK-1 was withdrawn by the partner."
OBSCURE = "ACK-1: gremlins."
VOIDS = Stream(
    {
        "effects": [{"effect": "void", "subject": 1, "target": None, "version": None}],
        "confidence": 99,
    }
)


def noted(text=PLAIN, **changes):
    """Reconciled by its columns, and MISSING if the note voids the acknowledgement."""
    return reconcile(tx(), ack(), note(text), **changes)


def grades_of(cycle):
    jobs.work_pending()
    cycle.refresh_from_db()
    return {grade.arm: grade for grade in Grade.objects.filter(run=cycle.current_run)}


def key_of(cycle, **changes):
    answer = cycle.current_run.answer
    return json.dumps({name: answer[name] for name in ("pack", *FIELDS)} | changes).encode()


def turn_on(server, provider="openai", **changes):
    choices = {
        "provider": provider,
        "url": server.url(provider),
        "model": "gpt-5.4-mini",
        "key": SECRET,
        "monthly_cap": Decimal(5),
        "only_unsure": False,
    }
    turn_on_hosted(by=BY, **choices | changes)


def record_call(charged="0.01", at=None):
    call = Call(
        question="0" * 64,
        purpose="note_effects",
        provider="openai",
        url="http://127.0.0.1/v1",
        model="Confidential model",
        at=at or timezone.now(),
        outcome=Outcome.FAILED,
        charged=Decimal(charged),
    )
    TenantLedger().record(call)


def one_of_everything(cycle):
    cycle.refresh_from_db()
    upload_keys(key_of(cycle), "keys.jsonl", by=BY, cycle=cycle)
    grading.request_grading(cycle.current_run, by=BY)
    record_call()
    jobs.work_pending()
