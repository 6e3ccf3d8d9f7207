"""Rows that wait for a partner or a cycle."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q

from agreements.contract.procedures import Block
from agreements.models import Partner
from cxr_site.audit import trail
from cxr_site.files.problems import quoted
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant, tenant_transaction
from cxr_site.typed_text import required_text
from reconcile.formats.listings.partners import partner_key
from reconcile.formats.listings.storage import listings_from_json
from reconcile.models import Cycle, FileShare, SourceFile
from reconcile.models.files import FileShareQuerySet
from reconcile.services.cycles.periods import Period
from reconcile.services.intake import doubts, replies, shares
from reconcile.services.intake.account import Went, account_of
from reconcile.services.intake.cover import Basis, Cover, Proposal, rows_between
from reconcile.services.intake.file_rows import listings_of
from reconcile.services.intake.placement import Placement, Placing
from reconcile.services.intake.routing import names_partners
from reconcile.services.intake.shares import INTAKE
from reconcile.services.runs.new_terms import check_again
from reconcile.services.runs.queueing import run_if_ready


def waiting() -> list[Went]:
    found = FileShare.objects.waiting().select_related("file", "partner")
    return [went for went in account_of(found) if went.why]


@tenant_transaction()
def name_partner(name: str, partner: Partner | None, *, by: Actor) -> None:
    """Say whom a name in a partner column means: None for somebody who is no partner."""
    if not partner_key(name):
        raise ValidationError("A row with no partner's name is placed from its file's page.")
    words = f"{quoted(name)} is {partner or 'none of our partners'}"
    kind, key = replies.Kind.PARTNER, partner_key(name)
    replies.remember(kind, key, words, by=by, partner=partner and partner.pk)
    for share in _strangers():
        if partner_key(share.named) == key:
            if partner:
                _give(share, partner, by)
            elif not share.set_aside_by:
                set_aside(share, by=by, reason=words)


@tenant_transaction()
def give_to(share: FileShare, partner: Partner | None, *, by: Actor) -> None:
    """As `name_partner`, which it also serves for rows that name nobody."""
    by.require(Role.ANALYST)
    share.refresh_from_db()
    if share.partner_id or share.file.withdrawn_at:
        raise ValidationError("These rows no longer wait for a partner.")
    if partner_key(share.named):
        name_partner(share.named, partner, by=by)
    elif partner:
        _give(share, partner, by)
    else:
        set_aside(share, by=by, reason="They are for none of our partners")


@tenant_transaction()
def set_aside(share: FileShare, *, by: Actor, reason: str) -> None:
    """Its unplaced rows hold no cycle up. They are still placed if their place appears."""
    _mark(share, by.label, required_text(reason), "rows.set_aside", by)


@tenant_transaction()
def take_up(share: FileShare, *, by: Actor) -> None:
    _mark(share, "", "", "rows.taken_up", by)
    if share.partner is None and (reply := replies.not_partners().get(partner_key(share.named))):
        replies.forget(reply, by=by)


def _mark(share: FileShare, label: str, reason: str, action: str, by: Actor) -> None:
    by.require(Role.ANALYST)
    share.refresh_from_db()
    if not share.unplaced:
        raise ValidationError("All of these rows have a place.")
    with shares.revising([share], by=by, why=f"Unplaced rows of {share.file} have changed"):
        share.set_aside_by, share.set_aside_reason = label, reason
        share.save(update_fields=["set_aside_by", "set_aside_reason"])
    trail.record(action, share.file, by=by, after={"rows": str(share)}, reason=reason)


def partner_saved(raw: bool = False, **_: Any) -> None:
    if not raw and (strangers := _strangers()):
        known = replies.partners_by_name()
        with tenant_transaction():
            for share in strangers:
                if partner := known.get(partner_key(share.named)):
                    _give(share, partner, INTAKE)


def cycle_opened(cycle: Cycle, **_: Any) -> None:
    """It takes the rows that waited for it, and the files that are known to cover it."""
    own = FileShare.objects.standing().filter(partner=cycle.partner_id)
    said = own.filter(covers_from__lte=cycle.end, covers_to__gte=cycle.start)
    for share in said.exclude(basis=Basis.ROWS).select_related("file"):
        if share.covers and Cover(*share.covers, Basis.STATED).supplies(cycle.start, cycle.end):
            days = share.rows_by_day
            rows, first = rows_between(days, cycle.start, cycle.as_at), min(days, default=None)
            placement = Placement(cycle, Block(share.block), rows, True, first)
            shares.feed(share.file, [placement], by=INTAKE, why=f"{share.file} covers it")
    recount(own.filter(unplaced__gt=0))


def cycle_reshaped(cycle: Cycle, **_: Any) -> None:
    """It was removed, or takes other rows than it did."""
    recount(FileShare.objects.filter(partner=cycle.partner_id))


def catch_up() -> None:
    """For the schedule: days come that were in the future, and files from 0.1.0 get an account."""
    for file in SourceFile.objects.filter(withdrawn_at=None, shares=None).exclude(parts=None):
        with tenant_transaction():
            doubts.store_old_shares(file)
            recount(file.shares.all())
            check_again(file.parts.values_list("partner", flat=True))
    recount(FileShare.objects.filter(unplaced__gt=0).exclude(partner=None))


def recount(found: FileShareQuerySet) -> None:
    if not (counted := list(found.standing().select_related("file", "partner"))):
        return
    rows: Counter[int] = Counter()
    for went in account_of(counted):
        rows[went.share.pk] += went.rows if went.why else 0
    if changed := [share for share in counted if share.unplaced != rows[share.pk]]:
        with tenant_transaction():
            for share in changed:
                FileShare.objects.filter(pk=share.pk).update(unplaced=rows[share.pk])
            check_again(share.partner_id for share in changed if share.partner_id)


def _strangers() -> list[FileShare]:
    return list(FileShare.objects.standing().filter(partner=None).select_related("file"))


def _give(share: FileShare, partner: Partner, by: Actor) -> None:
    file = share.file
    listings = [
        replace(listing, entries=tuple(replace(e, partner=partner.code) for e in listing.entries))
        for listing in listings_from_json(share.held.read_json() if share.held else {})
    ]
    proposal = Proposal(listings, current_tenant().today())
    if share.covers:
        proposal.settle(Block(share.block), Cover(*share.covers, Basis(share.basis)))
    cycle = file.cycle if file.cycle and file.cycle.partner_id == partner.pk else None
    plan = Placing(
        listings, proposal, {}, cycle=cycle if cycle and not cycle.frozen else None
    ).plan()
    for placed in plan.shares:
        placed.named = share.named
    with shares.revising([share], by=by, why=f"Rows of {file} have found their partner"):
        FileShare.objects.filter(pk=share.pk).delete()
        share.unplaced = 0
    fed = shares.hand_out(file, shares.Packed.of(plan), doubts.upload_day(file), by=by)
    if share.covers:
        fed += _give_nil_returns(partner, share.covers, by)
    after = {"rows": str(share), "partner": partner}
    trail.record("rows.placed", file, by=by, after=after, within=partner)
    check_again([partner.pk])
    run_if_ready(fed, by=by, reason="Its rows were placed")


def _give_nil_returns(partner: Partner, covers: Period, by: Actor) -> Iterator[Cycle]:
    """The other exports of those days that cover all partners cover this one too."""
    near = Q(shares__covers_from__lte=covers[1], shares__covers_to__gte=covers[0])
    files = SourceFile.objects.filter(near, all_partners=True, withdrawn_at=None)
    for file in files.exclude(parts__partner=partner).distinct():
        tables = [each for part in file.parts.all()[:1] for each in listings_of(part)]
        empty = [replace(each, entries=()) for each in tables if names_partners(each)]
        proposal = Proposal(empty, current_tenant().today())
        for share in file.shares.all():
            if share.covers:
                proposal.settle(Block(share.block), Cover(*share.covers, Basis(share.basis)))
        plan = Placing(empty, proposal, {}, partner=partner).plan()
        yield from shares.hand_out(file, shares.Packed.of(plan), doubts.upload_day(file), by=by)
