"""What a person is asked before files are added. Each reply is remembered."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256

from django.core.exceptions import ValidationError

from agreements.contract.procedures import Block
from agreements.models import Partner
from cxr_site.desk.wording import count, listed, period
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.scope import current_tenant, tenant_transaction
from reconcile.formats.listings.listing import Question
from reconcile.formats.listings.mapping import CHECKED, ListingMapping
from reconcile.formats.listings.partners import partner_key
from reconcile.models import DraftFile, SourceFile
from reconcile.services.intake import replies, unplaced
from reconcile.services.intake.drafts import say
from reconcile.services.intake.forecasts import Pairing, is_answered_elsewhere, loss_by_replacing
from reconcile.services.intake.mappings import to_stored
from reconcile.services.intake.offers import LATER, Ask, Choices, of_as_at, of_numbers, of_products
from reconcile.services.intake.partner_names import partners_like
from reconcile.services.intake.previews import Preview, named_partner
from reconcile.services.intake.routing import agreed_partners, is_of_all_our_cases, names_partners

MOST_OF_A_KIND = 20

_NOBODY = "#nobody"
_FOR_MANY = (Block.OUTBOUND, Block.ELIGIBLE, Block.NOTES)


def questions_about(previews: Sequence[Preview], pairings: Sequence[Pairing]) -> list[Ask]:
    partners = [(str(p.pk), f"{p.code}, {p.name}".rstrip(", ")) for p in Partner.objects.all()]
    asked: list[Ask] = []
    for at, preview in enumerate(previews):
        asked += _of_whose(at, preview, pairings, partners)
        asked += _of_columns(at, preview)
        asked += _of_a_correction(at, preview)
        asked += _of_another_partners(at, preview)
    asked += list(_of_names(previews, partners))[:MOST_OF_A_KIND]
    asked += _of_all_partners(previews)
    asked += of_as_at(previews)
    asked += of_numbers(pairings)
    asked += list(of_products(previews))[:MOST_OF_A_KIND]
    return list({ask.key: ask for ask in asked}.values())


def still_open(asked: Sequence[Ask], drafts: Sequence[DraftFile]) -> list[Ask]:
    put_off = {key for draft in drafts for key in draft.put_off}
    return [ask for ask in asked if ask.key not in put_off]


@tenant_transaction()
def answer(
    asked: Sequence[Ask], given: Mapping[str, str], drafts: Sequence[DraftFile], *, by: Actor
) -> None:
    """`drafts` are those whose previews were asked about, in the same order."""
    for ask in asked:
        if not (reply := given.get(ask.key)):
            continue
        if reply not in dict(ask.choices):
            raise ValidationError(f"That is no answer to: {ask.text}")
        if reply == LATER:
            for draft in drafts:
                say(draft, by=by, put_off=[*draft.put_off, ask.key])
        else:
            ask.settle(reply, drafts, by)


def _of_whose(
    at: int, preview: Preview, pairings: Sequence[Pairing], partners: Choices
) -> Iterator[Ask]:
    subject = f"{at} {preview.name}"
    if not all(is_answered_elsewhere(each, preview, pairings) for each in preview.of_unknown_side):
        yield Ask(
            "whose",
            subject,
            f"Whose file is {preview.name}?",
            [("ours", "Ours, from our own records"), ("partner", "The partner's own list")],
            lambda reply, drafts, by: say(drafts[at], by=by, whose=reply),
            "What the partner sent, we received. Its titles do not say who sent to whom.",
        )
    tables = [each for each in preview.listings if each.block]
    unnamed = [t for t in tables if not (names_partners(t) or is_of_all_our_cases(t))]
    if unnamed and preview.partner is None and partners:
        likely = named_partner(preview.listings)
        yield Ask(
            "for",
            subject,
            f"Which partner is {preview.name} about?",
            sorted(partners, key=lambda choice: not likely or choice[0] != str(likely.pk)),
            lambda reply, drafts, by: say(drafts[at], by=by, partner=_partner(reply)),
            f"It mentions {likely.code}." if likely else "It has no partner column.",
        )


def _of_columns(at: int, preview: Preview) -> Iterator[Ask]:
    mappings = dict(preview.upload.mappings or {})

    def settle(
        block: Block, asked: Question, reply: str, drafts: Sequence[DraftFile], by: Actor
    ) -> None:
        mapping = mappings.get(block) or preview.mappings.get(block) or ListingMapping()
        mappings[block] = replace(mapping, replies=mapping.replies | {asked.heading: reply})
        say(drafts[at], by=by, mappings=to_stored(mappings))

    for listing in preview.listings:
        for asked in listing.open_questions:
            if block := listing.part_of or listing.block:
                about = "" if asked.choices[0][0] == CHECKED else block
                subject = f"{at} {preview.name} {about} {asked.heading}"
                settling = partial(settle, block, asked)
                choices = list(asked.choices)
                yield Ask(
                    "column", subject, asked.text, choices, settling, asked.where, asked.heading
                )


def _of_a_correction(at: int, preview: Preview) -> Iterator[Ask]:
    def settle(reply: str, drafts: Sequence[DraftFile], by: Actor) -> None:
        if reply == "alongside":
            say(drafts[at], by=by, alongside=True)
        else:
            say(drafts[at], by=by, replaces=old, reason=f"Corrected by {preview.name}")

    if old := preview.corrects:
        hint = "It changes or leaves out some of its rows. Kept together, the old rows still count."
        yield Ask(
            "replaces",
            f"{at} {preview.name} {old.pk}",
            f"Is {preview.name} a correction of the {old} that was added before?",
            [("replace", "Yes: withdraw the earlier file"), ("alongside", "No: keep both")],
            settle,
            f"{hint} {loss_by_replacing(old, preview)}".rstrip(),
        )


def _of_another_partners(at: int, preview: Preview) -> Iterator[Ask]:
    """Two partners may be sent the same cases, but they do not answer or send the same."""
    tables = [each for each in preview.listings if each.entries and not names_partners(each)]
    if not preview.partner or all(each.block in _FOR_MANY for each in tables):
        return
    same = SourceFile.objects.filter(withdrawn_at=None, partner__isnull=False)
    same = same.filter(sha256=sha256(preview.upload.data).hexdigest())
    if (old := same.exclude(partner=preview.partner).first()) and old != preview.upload.replaces:
        yield Ask(
            "again",
            f"{at} {preview.name} {preview.partner.pk}",
            f"{preview.name} was added for {old.partner}. Whose is it?",
            [
                ("move", f"{preview.partner}'s: withdraw it from {old.partner}"),
                (LATER, "Both partners'"),
            ],
            lambda _, drafts, by: say(
                drafts[at], by=by, replaces=old, reason=f"It is {preview.partner}'s"
            ),
            f"If it is {old.partner}'s alone, leave it out.",
        )


def _of_names(previews: Sequence[Preview], partners: Choices) -> Iterator[Ask]:
    rows: Counter[str] = Counter()
    for preview in previews:
        for name, listings in preview.plan.strangers.items():
            rows[name] += sum(len(each.entries) for each in listings)

    def settle(name: str, reply: str, _: Sequence[DraftFile], by: Actor) -> None:
        unplaced.name_partner(name, None if reply == _NOBODY else _partner(reply), by=by)

    dismissed = replies.not_partners() if rows else {}
    for name, total in rows.most_common():
        if (key := partner_key(name)) and key not in dismissed:
            alike = next(iter(partners_like(name)), None)
            nobody = f"Not {alike}, nor any partner" if alike else "None of our partners"
            others = [
                (_NOBODY, f"{nobody}: set these rows aside"),
                (LATER, "A partner that is yet to be added: keep the rows for it"),
            ]
            hint = f"{count(total, 'row')}. No cycle of those dates can pass while they wait."
            yield Ask(
                "name",
                key,
                f"Who is “{name}”?",
                sorted(partners, key=lambda each: not alike or each[0] != str(alike.pk)) + others,
                partial(settle, name),
                hint,
                name,
            )


def _of_all_partners(previews: Sequence[Preview]) -> Iterator[Ask]:
    shared = {
        at: preview
        for at, preview in enumerate(previews)
        if preview.partner is None
        and preview.upload.all_partners is None
        and any(map(names_partners, preview.listings))
        and not any(listing.errors for listing in preview.listings)
    }
    covers = [s.covers for each in shared.values() for s in each.plan.shares if s.covers]
    if not covers:
        return
    first, last = min(covers)[0], max(end for _, end in covers)
    everyone = set(agreed_partners(min(last, current_tenant().today())))
    if not any(everyone - preview.parts.keys() for preview in shared.values()):
        return

    def settle(reply: str, drafts: Sequence[DraftFile], by: Actor) -> None:
        for at in shared:
            say(drafts[at], by=by, all_partners=reply == "yes")

    names = listed([preview.name for preview in shared.values()])
    one = len(shared) == 1
    yield Ask(
        "all",
        names,
        f"{'Does' if one else 'Do'} {names} cover all partners for {period(first, last)}?",
        [
            ("yes", "Yes: a partner with no row had no cases"),
            ("no", f"No: only the partners that {'it names' if one else 'they name'}"),
        ],
        settle,
    )


def _partner(reply: str) -> Partner:
    return Partner.objects.get(pk=int(reply))
