"""A person's word on what a stored file covers, which outranks its title and its rows."""

from dataclasses import replace

from django.core.exceptions import ValidationError

from cxr_site.audit import trail
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant, tenant_transaction
from cxr_site.typed_text import optional_text
from reconcile.formats.listings.listing import Listing
from reconcile.models import Cycle, FileShare, SourceFile
from reconcile.services.cycles.lifecycle import changing
from reconcile.services.cycles.periods import Period
from reconcile.services.intake import doubts, shares
from reconcile.services.intake.cover import Basis, Cover, Proposal
from reconcile.services.intake.file_rows import listings_of
from reconcile.services.intake.placement import Placing, Plan
from reconcile.services.intake.previews import check_covers
from reconcile.services.intake.routing import names_partners
from reconcile.services.runs.new_terms import check_again
from reconcile.services.runs.queueing import run_if_ready


def state_cover(
    file: SourceFile, covers: Period, *, by: Actor, all_partners: bool = False, reason: str = ""
) -> list[Cycle]:
    """Gives the cycles that it supplies anew."""
    by.require(Role.ANALYST)
    check_covers(*covers)
    listings = _as_it_was_read(file)
    proposal = Proposal(listings, current_tenant().today(), covers)
    if any(getattr(proposal.of(block), "basis", "") != Basis.STATED for block in proposal.days):
        raise ValidationError(f"No row of {file} is dated in those days.")
    everyone = (all_partners or file.all_partners) and file.partner is None
    with tenant_transaction():
        file.refresh_from_db()
        if file.withdrawn_at:
            raise ValidationError(f"{file} has been withdrawn.")
        doubts.store_old_shares(file)
        before = trail.snapshot(file, "covers_from", "covers_to", "all_partners")
        own = list(file.shares.select_related("file", "partner"))
        with shares.revising(own, by=by, why=f"What {file} covers has been stated"):
            file.covers_from, file.covers_to = covers
            file.all_partners |= everyone
            file.save(update_fields=["covers_from", "covers_to", "all_partners"])
            for share in own:
                share.covers_from, share.covers_to, share.basis = *covers, Basis.STATED
                shares.limit_cover(share, doubts.upload_day(file))
            FileShare.objects.bulk_update(own, ["covers_from", "covers_to", "basis"])
        plan = Placing(listings, proposal, {}, partner=file.partner, all_partners=everyone).plan()
        fed = _supply_anew(file, plan, by=by)
        after = trail.snapshot(file, "covers_from", "covers_to", "all_partners")
        reason = optional_text(reason)
        trail.record("file.cover_stated", file, by=by, before=before, after=after, reason=reason)
        check_again(partner.pk for partner in plan.parts)
        run_if_ready(fed, by=by, reason="Its files were said to cover it")
    return fed


def _as_it_was_read(file: SourceFile) -> list[Listing]:
    """From the stored parts, since the original may have been purged."""
    listings: dict[object, Listing] = {}
    for part in file.parts.select_related("partner", "listings"):
        for at, listing in enumerate(listings_of(part)):
            is_named = names_partners(listing)
            entries = (replace(entry, partner=part.partner.code) for entry in listing.entries)
            key = (part.pk if is_named else 0), at
            listings[key] = replace(listing, entries=tuple(entries)) if is_named else listing
    return list(listings.values())


def _supply_anew(file: SourceFile, plan: Plan, *, by: Actor) -> list[Cycle]:
    """For a stored file whose cover has changed: the partners and cycles that it gains or loses."""
    known = set(file.parts.values_list("partner", flat=True))
    gained = Plan(
        parts={each: part for each, part in plan.parts.items() if each.pk not in known},
        shares=[each for each in plan.shares if each.partner and each.partner.pk not in known],
    )
    shares.hand_out(file, shares.Packed.of(gained), doubts.upload_day(file), by=by)
    why = f"What {file} covers has been stated"
    wanted = {(each.cycle.pk, each.block.value): each for each in plan.placements if each.complete}
    for given in file.inputs.standing().filter(complete=True).select_related("cycle"):
        is_lost = wanted.pop((given.cycle_id, given.block), None) is None
        if is_lost and not given.cycle.pack_id and not _is_within(given.cycle, file):
            with changing(given.cycle, by=by, why=why):
                given.complete = False
                given.save(update_fields=["complete"])
    new = [each for each in plan.placements if each.complete and not each.cycle.pk]
    return shares.feed(file, [*(e for e in wanted.values() if e.cycle.pk), *new], by=by, why=why)


def _is_within(cycle: Cycle, file: SourceFile) -> bool:
    first, last = file.covers_from, file.covers_to
    return bool(
        first and last and Cover(first, last, Basis.STATED).supplies(cycle.start, cycle.end)
    )
