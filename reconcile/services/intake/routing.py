"""Which partners a file's rows are for: as its partner column says, or by their agreements."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from agreements.contract.procedures import EXTENDED, OPTIONAL_BLOCKS, Block
from agreements.contract.territories import may_lie_in
from agreements.models import AgreementVersion, Partner
from agreements.on_file import synonyms
from cxr_site.desk.wording import count
from cxr_site.files.problems import Problem, quoted
from reconcile.engine.products import Products
from reconcile.engine.records import CaseRow
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.listing import Entry, Listing, ListingProblem
from reconcile.formats.listings.partners import partner_key
from reconcile.services.intake.replies import not_partners, partners_by_name


@dataclass(slots=True)
class Routed:
    parts: dict[Partner, list[Listing]] = field(default_factory=dict)
    strangers: dict[str, list[Listing]] = field(default_factory=dict)  # by the name as written
    problems: list[Problem] = field(default_factory=list)


def names_partners(table: Listing) -> bool:
    return any(column.field is Field.PARTNER for column in table.columns) or bool(table.partners)


def is_of_all_our_cases(table: Listing) -> bool:
    return table.block is Block.ELIGIBLE and not names_partners(table)


def agreed_partners(by: date) -> list[Partner]:
    """The active ones whose agreement had begun."""
    versions = AgreementVersion.objects.current().select_related("partner")
    active = versions.filter(partner__active=True)
    return sorted({version.partner for version in active if version.starts <= by}, key=str)


def route(tables: Sequence[Listing], given: Partner | None, others: Sequence[Partner]) -> Routed:
    """`others` get a listing that spans partners even if it has no row for them."""
    partners = partners_by_name() if any(table.partners for table in tables) else {}
    owners = {name: partners.get(partner_key(name)) for t in tables for name in t.partners}
    named = {each for each in (given, *owners.values()) if each}
    dismissed = not_partners() if None in owners.values() else {}
    parts: dict[Partner, list[Listing]] = defaultdict(list)
    routed = Routed()
    for table in tables:
        readers = [
            p for p in others if p.procedure == EXTENDED or table.block not in OPTIONAL_BLOCKS
        ]
        if names_partners(table):
            entries: dict[Partner | str, list[Entry]] = defaultdict(list)
            for entry in table.entries:
                entries[owners.get(entry.partner) or entry.partner].append(entry)
            strangers = {name: rows for name, rows in entries.items() if isinstance(name, str)}
            for name, rows in strangers.items():
                routed.strangers.setdefault(name, []).append(replace(table, entries=tuple(rows)))
            causes = [
                f"no partner is called {quoted(name)} ({count(len(rows), 'row')})"
                for name, rows in strangers.items()
                if partner_key(name) not in dismissed
            ]
            # It is stored with the rows, so it must stay true once the partner is known.
            then = (f"when it was added, {c.replace('is called', 'was called', 1)}" for c in causes)
            warnings = tuple(ListingProblem(table.name, cause, "warning") for cause in then)
            for each in {*named, *readers}:
                own = tuple(entries.get(each, ()))
                parts[each].append(replace(table, entries=own, problems=table.problems + warnings))
            # Taken for an empty listing, it would hide every row of a partner that is misspelt.
            if given and given not in entries:
                way_out = "say which partner that is, or add the partner"
                routed.problems += [Problem(table.name, f"{cause}: {way_out}") for cause in causes]
        elif given:
            parts[given].append(table)
        elif is_of_all_our_cases(table) and readers:
            for each in readers:  # each run takes its own by `owed_to`, on the terms of the day
                parts[each].append(table)
        else:
            cause = "it has no partner column: choose its partner or cycle"
            routed.problems.append(Problem(table.name, cause))
    routed.parts = dict(sorted(parts.items(), key=lambda part: part[0].code))
    return routed


def owed_to(partner: Partner, listings: Sequence[Listing]) -> list[Listing]:
    """Of a list of all our cases, those that some version of the agreement could cover.

    The engine judges each by the terms of its day 0. A product that is not known stays in.
    """
    if not any(map(is_of_all_our_cases, listings)):
        return list(listings)
    everyones = list(AgreementVersion.objects.current().prefetch_related("amendments"))
    agreed = [version.as_terms() for version in everyones if version.partner_id == partner.pk]
    names = synonyms()
    products = Products(names)

    def products_in(versions: Sequence[AgreementVersion]) -> frozenset[str]:
        added = (each.product for version in versions for each in version.amendments.all())
        scheduled = (name for version in versions for name in version.products)
        return products.named((*scheduled, *filter(None, added)))

    own = products_in([version for version in everyones if version.partner_id == partner.pk])
    others = (products_in(everyones) | products.named(tuple(code for _, code in names))) - own

    def is_owed(entry: Entry) -> bool:
        row = entry.row
        if not isinstance(row, CaseRow) or not agreed:
            return True
        territories = [terms.outbound_countries for terms in agreed]
        is_elsewhere = row.country and all(
            countries and not may_lie_in(row.country, countries) for countries in territories
        )
        return not (is_elsewhere or (row.products and products.named(row.products) <= others))

    return [each.keeping(is_owed) if is_of_all_our_cases(each) else each for each in listings]
