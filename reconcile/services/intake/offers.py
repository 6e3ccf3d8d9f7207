"""Changes to what is on file that some uploads suggest: AS AT, number rules and product names."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial

from agreements.contract.number_rules import ANY_COUNTRY, NumberRule
from agreements.contract.procedures import EXTENDED
from agreements.contract.product_names import folded, readings_of
from agreements.models import Partner, Product
from agreements.on_file import known_products, synonyms
from agreements.services.partners import add_number_rule, change_partner
from agreements.services.products import name_product
from cxr_site.desk.wording import count, day, listed
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.scope import current_tenant
from cxr_site.text import digest
from reconcile.engine.records import CaseRow
from reconcile.models import Cycle, DraftFile, FileShare, Reply
from reconcile.services.intake import replies
from reconcile.services.intake.forecasts import Pairing
from reconcile.services.intake.previews import Preview
from reconcile.services.intake.routing import agreed_partners

LATER = "later"

Choices = list[tuple[str, str]]
_ANOTHER_COMPANYS, _OUR_OWN = "#other", "#own"
_MOST_DAYS_OVER = timedelta(days=15)


@dataclass(frozen=True, slots=True)
class Ask:
    kind: str
    subject: str
    text: str
    choices: Choices
    settle: Callable[[str, Sequence[DraftFile], Actor], object]
    hint: str = ""
    about: str = ""  # the heading, name, product or rule

    @property
    def key(self) -> str:
        return f"{self.kind}-{digest(self.subject)[:12]}"


def of_as_at(previews: Sequence[Preview]) -> Iterator[Ask]:
    """Exports that run past AS AT hold answers that their cycle would not see."""
    behind: dict[Partner, tuple[Cycle, date]] = {}
    for preview in previews:
        titled = (each for each in preview.plan.shares if each.basis == FileShare.Basis.TITLE)
        ends = {share.partner: share.covers_to for share in titled}
        for cycle in (each.cycle for each in preview.placements if each.complete):
            last = ends.get(cycle.partner)
            if last and cycle.as_at < last <= min(cycle.end + _MOST_DAYS_OVER, _today()):
                behind[cycle.partner] = cycle, last
    said = Reply.objects.filter(kind=Reply.Kind.AS_AT).values_list("value", flat=True)
    settled = {pk for value in (said if behind else ()) for pk in value["partners"]}
    if not (behind := {p: found for p, found in behind.items() if p.pk not in settled}):
        return
    cycle, last = next(iter(behind.values()))
    days = count((last - cycle.end).days, "day")

    def settle(reply: str, drafts: Sequence[DraftFile], by: Actor) -> None:
        partners = {partner: (last - cycle.end).days for partner, (cycle, last) in behind.items()}
        if any(draft.all_partners for draft in drafts):
            others = (each for each in agreed_partners(last) if each.pk not in settled)
            offset = (last - cycle.end).days
            partners = {each: offset for each in others if each.as_at_offset < offset} | partners
        for partner, offset in partners.items() if reply == "yes" else ():
            change_partner(partner, by=by, reason="As its exports run", as_at_offset=offset)
        whom = listed(sorted(partner.code for partner in partners))
        words = f"AS AT {'is' if reply == 'yes' else 'is not'} {days} after a cycle for {whom}"
        ids = [partner.pk for partner in partners]
        replies.remember(Reply.Kind.AS_AT, digest(ids), words, by=by, partners=ids)

    yield Ask(
        "as-at",
        "",
        f"The exports run to {day(last)}. Reconcile as at that day?",
        [
            ("yes", f"Yes, and always {days} after a cycle ends"),
            ("no", f"No, as at {day(cycle.as_at)}"),
        ],
        settle,
        "Acknowledgements and log rows dated after AS AT count only in the next cycle.",
    )


def _today() -> date:
    return current_tenant().today()


def of_numbers(pairings: Sequence[Pairing]) -> Iterator[Ask]:
    def settle(
        rule: NumberRule, helped: list[Partner], reply: str, _: Sequence[DraftFile], by: Actor
    ) -> None:
        if reply == "no":
            for partner in helped:
                words = f"{partner} does not need the rule: {rule}"
                replies.remember(Reply.Kind.NUMBERS, f"{partner.pk} {rule}", words, by=by)
            return
        everyone = Partner.objects.filter(active=True, procedure=EXTENDED)
        for partner in everyone if reply == "all" else helped:
            add_number_rule(partner, rule, by=by, reason="Confirmed on checking an upload")

    refused = set(Reply.objects.filter(kind=Reply.Kind.NUMBERS).values_list("key", flat=True))
    for pairing in pairings:
        for rule, partners in pairing.rules.items():
            if helped := [each for each in partners if f"{each.pk} {rule}" not in refused]:
                whom = helped[0].code if len(helped) == 1 else f"these {len(helped)} partners"
                matched = pairing.matched_with(rule)
                yield Ask(
                    "numbers",
                    str(rule),
                    f"{pairing}; ignoring “{rule.text}” matches {matched:,}. Ignore it?",
                    [("all", "Yes, for all partners"), ("these", f"Yes, for {whom}"), ("no", "No")],
                    partial(settle, rule, helped),
                    f"{ANY_COUNTRY} is any country's code." * rule.text.startswith(ANY_COUNTRY),
                    str(rule),
                )


def of_products(previews: Sequence[Preview]) -> Iterator[Ask]:
    printed = Counter(
        name
        for preview in previews
        for partner, listings in preview.parts.items()
        if partner.procedure == EXTENDED
        for listing in listings
        for entry in listing.entries
        if isinstance(entry.row, CaseRow)
        for name in entry.row.products
    )
    codes = known_products() if printed else ()
    known = {*map(folded, codes), *(folded(name) for name, _ in synonyms())}
    products = {product.code: product for product in Product.objects.all()}
    ours = [code for code in codes if not getattr(products.get(code), "other_company", False)]
    choices = [
        (code, f"{code}, {getattr(products.get(code), 'name', '')}".rstrip(", ")) for code in ours
    ]
    choices += [
        (_OUR_OWN, "One of ours that no agreement lists"),
        (_ANOTHER_COMPANYS, "Another company's product"),
        (LATER, "Decide in review"),
    ]

    def settle(name: str, reply: str, _: Sequence[DraftFile], by: Actor) -> None:
        name_product(name, {_ANOTHER_COMPANYS: None, _OUR_OWN: name}.get(reply, reply), by=by)

    for name, _ in printed.most_common() if ours else ():
        readings = readings_of(name)
        if known.isdisjoint(readings):
            known.add(readings[-1])  # "Zelvora 50 mg" and "ZELVORA" are one question
            bare = name[: len(readings[-1])] if folded(name).startswith(readings[-1]) else name
            text = f"Which product is “{bare}”?"
            likeliest = sorted(choices, key=partial(_is_unlike, bare))
            yield Ask("product", readings[-1], text, likeliest, partial(settle, bare), about=bare)


def _is_unlike(name: str, choice: tuple[str, str]) -> bool:
    return not any(folded(name).startswith(folded(each)) for each in choice[1].split(", "))
