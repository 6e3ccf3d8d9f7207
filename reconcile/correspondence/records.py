"""A cycle's correspondence, as members of a signed record or of an inspector's download."""

import hashlib
from collections.abc import Iterator
from typing import Any

from cxr_site.audit.trail import snapshot
from cxr_site.exports.downloads import file_name
from cxr_site.signoff.verification import as_json
from reconcile.correspondence import files, progress
from reconcile.correspondence.evidence import evidence_of
from reconcile.correspondence.letters import copy_to_keep
from reconcile.correspondence.models import Evidence, Letter, PartnerReply
from reconcile.models import Cycle
from reconcile.signed_record.members import CORRESPONDENCE, CORRESPONDENCE_FOLDER

_FILE = ("file_name", "sha256", "size")
_LETTER = (
    *("id", "kind", "chases", "link", "recipients", "subject", "body", "attachments", "asked"),
    *("drafted_by", "drafted_at", "sent_by", "sent_on", "due_on", "answered_on"),
    *("closed_on", "closing_reason"),
)
_REPLY = (
    *("id", "kind", "link", "name", "role", "text", "blocks", "received_on", "recorded_by"),
    *("recorded_at", "status", "reviewed_by", "reviewed_at", "reason", *_FILE),
)
_EVIDENCE = ("id", "description", "added_by", "added_at", "withdrawn_at", "withdrawal_reason")
_LINK = ("id", "created_by", "created_at", "expires_at", "revoked_at")


def members_of(cycle: Cycle) -> Iterator[tuple[str, bytes]]:
    """Nothing, for a cycle that has no correspondence."""
    letters, replies = (
        list(cycle.letters.all()),
        cycle.partner_replies.prefetch_related("responses"),
    )
    attached, held = list(evidence_of(cycle)), {}
    for row, content in _files([*letters, *replies, *attached]):
        stem, _, suffix = row.file_name.rpartition(".")
        if not (stem and suffix.isalnum() and len(suffix) < 10):
            stem, suffix = row.file_name, "bin"
        name = file_name(f"{row._meta.verbose_name} {row.pk} {stem[:60]}", suffix)
        member = CORRESPONDENCE_FOLDER + name
        held[row] = {"member": member, "member_sha256": hashlib.sha256(content).hexdigest()}
        yield member, content
    confirmation = progress.standing_confirmation(cycle)
    index: dict[str, Any] = {
        "letters": [snapshot(each, *_LETTER) | held.get(each, {}) for each in letters],
        "replies": [_reply(each) | held.get(each, {}) for each in replies],
        "evidence": [_evidence(each) | held.get(each, {}) for each in attached],
        "links": [snapshot(each, *_LINK) for each in cycle.links.all()],
        "confirmed_by_reply": confirmation.pk if confirmation else None,
    }
    if any(index.values()):
        yield CORRESPONDENCE, as_json(index)


def _files(
    rows: list[Letter | PartnerReply | Evidence],
) -> Iterator[tuple[Letter | PartnerReply | Evidence, bytes]]:
    """A partner's listing stays out, as every listing does: it may hold patient data."""
    for row in rows:
        if isinstance(row, Letter):
            if row.sent_on:
                yield row, copy_to_keep(row)
        elif row.original_id and (isinstance(row, Evidence) or _is_kept(row)):
            yield row, files.content_of(row)


def _is_kept(reply: PartnerReply) -> bool:
    return reply.status == reply.Status.ACCEPTED and reply.kind != reply.Kind.LISTING


def _reply(reply: PartnerReply) -> dict[str, Any]:
    responses = [snapshot(each, "reference", "about", "text") for each in reply.responses.all()]
    return snapshot(reply, *_REPLY) | {"responses": responses}


def _evidence(evidence: Evidence) -> dict[str, Any]:
    finding = evidence.finding
    about = finding and {"case": finding.case, "version": finding.version, "kind": finding.kind}
    return snapshot(evidence, *_EVIDENCE, *_FILE) | {"finding": about}
