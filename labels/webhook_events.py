"""What webhooks are told of labels."""

from typing import Any

from django.db.models.signals import post_save

from cxr_site.webhooks import events
from labels.models import LabelSignature


def register() -> None:
    events.register("labels.signed", "A medicine's labels are signed")
    post_save.connect(_signature_saved, sender=LabelSignature)


def _signature_saved(instance: LabelSignature, raw: bool = False, **_: Any) -> None:
    if not raw:
        submission = instance.submission
        events.emit("labels.signed", submission=submission.pk, medicine=submission.medicine_id)
