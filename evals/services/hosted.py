"""Using the tenant's hosted model. Of the environment, only the allow-list and prices are read."""

from collections.abc import Iterator, Sequence
from typing import Any

from cxr_site.encryption import DecryptionError, decrypt
from cxr_site.tenancy.scope import tenant_transaction
from evals.models import HostedSetup, ModelCall, Receipt
from evals.services.ledger import TenantLedger
from labels.judge import judged
from labels.pipeline import Check
from reconcile.engine.effects import NoteReading
from reconcile.engine.mentions import HeldIds
from reconcile.engine.records import Note
from reconcile.models import Run
from reconcile.readers import DEFAULT_READER, hosted
from reconcile.services.runs.note_readers import free_reader


def enabled_setup() -> HostedSetup:
    setup = HostedSetup.objects.filter(enabled=True).first()
    if setup is None:
        raise hosted.HostedError(
            "No hosted model is set up and turned on: an owner can do that in the settings."
        )
    return setup


def open_client(setup: HostedSetup, ledger: TenantLedger) -> hosted.HostedClient:
    """Raises HostedError if the operator does not allow the endpoint, or it has no price."""
    try:
        key = hosted.Key(decrypt(setup.encrypted_key).decode() if setup.encrypted_key else "")
    except DecryptionError as error:
        raise hosted.HostedError(f"The API key cannot be read: enter it again. {error}") from None
    return hosted.HostedClient(
        hosted.HostedModel(hosted.Provider(setup.provider), setup.url, setup.model, key),
        allowed=hosted.allowed_urls(),
        ledger=ledger,
        prices=hosted.prices_from_environment(),
        cap=setup.monthly_cap,
    )


def reader_on(client: hosted.HostedClient, setup: HostedSetup) -> hosted.HostedReader:
    first = free_reader(DEFAULT_READER) if setup.only_unsure else None
    return hosted.HostedReader(client, first=first)


class BindingReader:
    """The `hosted` reader of a run. It notes which calls the run's answer rests on."""

    name = hosted.HostedReader.name

    def __init__(self, run: Run) -> None:
        self.digest = ""  # known once notes have been read, which is when it is asked for
        self._run = run
        self._setup = enabled_setup()

    def read(self, notes: Sequence[Note], ids: HeldIds) -> list[NoteReading]:
        ledger = TenantLedger()
        with open_client(self._setup, ledger) as client:
            reader = reader_on(client, self._setup)
            readings, self.digest = reader.read(notes, ids), reader.digest
        receipts = [Receipt(run=self._run, call=call) for call in ledger.rows.values()]
        with tenant_transaction():  # an earlier attempt at the run may have left the same ones
            Receipt.objects.bulk_create(receipts, ignore_conflicts=True)
        return readings


def judge_labels(checked: Check) -> tuple[Check, list[dict[str, Any]]]:
    """With the ledger's line of each call that the check rests on."""
    setup = HostedSetup.objects.filter(enabled=True, judges_labels=True).first()
    if setup is None:
        return checked, []
    ledger = TenantLedger()
    with open_client(setup, ledger) as client:
        checked, _ = judged(checked, client)
    return checked, [row.line for row in ledger.rows.values()]


def receipts(run: Run) -> Iterator[dict[str, Any]]:
    for call in ModelCall.objects.filter(receipts__run=run).order_by("pk"):
        yield call.line
