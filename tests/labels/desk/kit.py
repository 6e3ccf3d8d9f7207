"""The demo's small medicine, checked with no model."""

from unittest.mock import patch

from agreements.models import Product
from cxr_site.jobs import queue
from labels.demo import spelling
from labels.demo.story import CORE_CHANGE, DRIFT, text
from labels.models import Medicine, Ruling, Uptake
from labels.services import deviations, intake, review, signoff
from tests.conftest import PASSWORD

LOG = (
    b"id,document,section,description,approved\n"
    b"D-1,us-pi,2,Dose in severe renal impairment is 120 mg (core: 100 mg),2026-01-05\n"
)


def work():
    with patch("labels.model.encoder.encode", spelling.encode):
        queue.work_pending()
    return Medicine.objects.whole().first()


def add(by, *, run=True, **files):
    """`add(by, ccds=b"...", us_pi=(b"...", {"dated": day}))` gives the medicine, checked."""
    product, _ = Product.objects.get_or_create(code="PRD-7100", defaults={"name": "Velorimab"})
    uploads = []
    for name, given in files.items():
        data, facts = given if isinstance(given, tuple) else (given, {})
        stem = name.replace("_", "-")
        role, _, rest = (stem, "", "") if stem == "us-pi" else stem.partition("-")
        facts = {"country" if role == "local" else "language": rest or "en"} | facts
        uploads.append(intake.Upload(data, f"{stem}.txt", role, **facts))
    intake.add_files(product, uploads, by=by)
    return work() if run else Medicine.objects.whole().get(product=product)


def drifted(by):
    return add(by, ccds=text("ccds"), us_pi=text("us-pi", DRIFT))


def decide(flag, ruling, by, **options):
    flag.refresh_from_db()
    review.decide({flag.pk: flag.decision_id}, ruling, by=by, reason="Confidential", **options)
    flag.refresh_from_db()
    return Medicine.objects.whole().get(pk=flag.medicine_id)


def settle(medicine, by):
    for flag in medicine.flags.to_review():
        decide(flag, Ruling.NOT_A_DIFFERENCE, by)
    for uptake in Uptake.objects.live().filter(state="to_confirm"):
        review.settle_uptake(uptake, "carried_over", by=by, reason="Confidential")


def sign(medicine, by, approver):
    return signoff.checks.sign(signoff.submit(medicine, by=by), by=approver, password=PASSWORD)


def one_of_every_kind(by, approver):
    """A row in every table of labels."""
    deviations.create_convention(by=approver, name="Confidential", target="Ask a pharmacist")
    add(by, ccds=text("ccds"), us_pi=text("us-pi"), run=False)
    medicine = add(by, ccds=text("ccds", CORE_CHANGE), run=False)
    deviations.log_deviation(medicine, by=by, document="us-pi", description="Confidential")
    settle(work(), by)
    signoff.checks.withdraw(signoff.submit(medicine, by=by), by=by, reason="Confidential")
    signoff.checks.reopen(sign(medicine, by, approver), by=approver, reason="Confidential")
    work()
    intake.save_drafts(medicine.product, [(LOG, "Confidential.csv")], by=by)
