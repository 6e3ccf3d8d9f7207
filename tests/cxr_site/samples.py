"""What test_every_url.py needs to know: a row of every kind that an address can name."""

from datetime import date
from pathlib import Path

from agreements.contract.procedures import Block
from agreements.models import ClosedDay, Partner, Product
from cxr_site.accounts.models import User
from cxr_site.jobs import queue as jobs
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.api_keys import create_api_key
from cxr_site.tenancy.invitations import invite
from cxr_site.webhooks import events
from cxr_site.webhooks.services import create_webhook
from labels.models import LabelRecord, LabelSignature, LabelSubmission
from reconcile.feeds import arrivals
from reconcile.feeds.services import create_feed
from reconcile.feeds.sources import Entry
from reconcile.models import Cycle, Finding, RunNote, SavedMapping
from reconcile.services.cycles import inputs
from reconcile.services.findings import changes as findings
from reconcile.services.intake import drafts, files, large_uploads, packs, unplaced
from reconcile.services.intake.previews import Upload
from reconcile.services.review import cross_references, decisions, notes
from tests.evals.services.kit import one_of_everything
from tests.labels.desk.kit import one_of_every_kind
from tests.reconcile.correspondence.kit import some_of_each
from tests.reconcile.signoff.kit import every_step

PACK = Path(__file__).parents[1] / "data/packs/CXR-0001.txt"
LISTING = b"Log ID,Partner Reference,Version,Logged\nLG-1,PTR74-C-000001,INITIAL,2026-06-08\n"

# What fills a parameter that is not named after its model (as `cycle_id` is): a model or a value.
# The key is the parameter's name, or (route name, parameter).
ARGUMENTS = {
    "app_label": "audit",
    "url": "nowhere",
    "secret": "0" * 48,
    "uidb36": "1",
    "key": "set-password",
    "provider_id": "sso",
    "month": "2026-06",
    "letter_kind": "chaser",
    "corpus": "sample",
    "arm": "columns",
    "pack": "CXR-0002",
    ("label_submission_sign", "submission_id"): LabelSubmission,
    ("label_submission_withdraw", "submission_id"): LabelSubmission,
    ("label_signature_reopen", "signature_id"): LabelSignature,
    ("label_signed_record", "record_id"): LabelRecord,
}

# Words from the data below. None may ever reach a stranger or another tenant.
PRIVATE_WORDS = ["Acme Pharma", "@example.com", "PTR-74", "XA-7407", "MAH-26-49204", "Confidential"]
PRIVATE_WORDS += ["Velorimab"]


def populate(by):
    """Fill the tenant in scope. `by` is its owner."""
    create_api_key("Confidential key", "viewer", by=by)
    invite("invited@example.com", "viewer", by=by)
    Product.objects.create(code="PRD-2999", name="Confidential product")
    ClosedDay.objects.create(day=date(2026, 12, 24), name="Confidential day")

    uploaded = packs.upload_pack(PACK.read_bytes(), PACK.name, by=by)
    packs.adopt_agreement(uploaded.pack, by=by)
    partner, cycle = Partner.objects.get(), Cycle.objects.get()
    notes.add_note(cycle, "Confidential: ACK-60572 may be wrong.", by=by)
    jobs.work_pending()

    cycle.refresh_from_db()
    note = RunNote.objects.filter(run=cycle.current_run).first()
    decisions.decide(cycle, note.key, by=by, reason="Confidential", effects=[])
    findings.add_comment(Finding.objects.all(), "Confidential", by=by)
    cross_references.add_cross_references(partner, [("MAH-26-1", "PTR74-C-1")], by=by)
    files.add_file(LISTING, "Confidential.csv", by=by, cycle=cycle, block=Block.LOG)
    unplaced.name_partner("Confidential authority", None, by=by)
    drafts.save_draft(LISTING, "Confidential.csv", by=by, cycle=cycle)
    inputs.declare_empty(cycle, Block.NOTES, by=by, reason="Confidential")
    SavedMapping.objects.get_or_create(partner=partner, block=Block.LOG)
    # Both are switched off, so that nothing is connected to.
    hook = {"url": "https://hooks.test/", "events": ["run.finished"], "active": False}
    events.tell(create_webhook(by=by, name="Confidential", **hook)[0], "run.finished", {"run": 1})
    feed = create_feed(by=by, name="Confidential", kind="folder", partner=partner, active=False)
    arrivals.receive(arrivals.Fetched.of(feed, Entry("Confidential.csv", 1, 0), b"?"))
    jobs.work_pending()
    one_of_everything(cycle)
    some_of_each(cycle)
    every_step(by)
    one_of_every_kind(Actor.for_user(User.objects.get(email="submitter@example.com")), by)
    large_uploads.upload_later(Upload(LISTING, "Confidential.csv"), by=by)  # the newest job
