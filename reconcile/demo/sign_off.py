"""The demo's sign-offs: one cycle that is signed, and one that waits for the approver."""

from reconcile.demo.history import Staff
from reconcile.engine.results import PASS
from reconcile.models import Cycle
from reconcile.signoff.services import sign, submit

PARTNER = "PTR-41"


def cycles_to_sign() -> list[Cycle]:
    return list(Cycle.objects.filter(partner__code=PARTNER, gate=PASS).order_by("-end")[:2])


def sign_off(staff: Staff, password: str) -> None:
    waiting, signed = cycles_to_sign()
    submission = submit(signed, by=staff.analyst, comment="Both directions agree.")
    sign(submission, by=staff.approver, password=password)
    submit(waiting, by=staff.analyst)
