"""What a run takes from the agreements on file: terms, synonyms and closed days."""

from dataclasses import dataclass
from datetime import date

from django.utils import timezone

from agreements.combining import combine
from agreements.contract.procedures import EXTENDED
from agreements.contract.terms import OnFile, Terms
from agreements.models import AgreementVersion, Amendment, ClosedDay, Partner, Product


@dataclass(frozen=True, slots=True)
class TermsOnFile:
    procedure: str
    terms: Terms | None = None  # None: no version is in force in the period
    versions: tuple[AgreementVersion, ...] = ()  # those in force in the period, oldest first
    warnings: tuple[str, ...] = ()
    exact: bool = True  # False: the versions differ in a way that one set of terms cannot say

    @property
    def for_printed_pack(self) -> OnFile:
        """`RunInput.on_file` for a pack that prints its own section 1."""
        return OnFile(self.procedure, self.terms)

    @property
    def for_assembled_pack(self) -> OnFile:
        """`RunInput.on_file` for a pack made with `terms`: a compromise goes to review."""
        return OnFile(self.procedure, None if self.exact else self.versions[-1].as_terms())

    def mark_used(self) -> None:
        """Freeze the versions. Call it in the transaction that stores the run's input."""
        if unused := [version.pk for version in self.versions if version.used_at is None]:
            now = timezone.now()
            Amendment.objects.filter(agreement__in=unused, used_at=None).update(used_at=now)
            AgreementVersion.objects.filter(pk__in=unused, used_at=None).update(used_at=now)


def terms_on_file(partner: Partner, start: date, end: date) -> TermsOnFile:
    """The terms for a period, made of every version that is in force on any day of it.

    A case is judged by the terms of its DAY 0, so `start` is the earliest DAY 0 in the pack
    where that is before the cycle.
    """
    on_file = partner.agreements.current().prefetch_related("amendments")
    begun = [version for version in on_file if version.starts <= end]
    versions = [version for version in begun if version.starts <= start][-1:]
    versions += [version for version in begun if version.starts > start]
    if not versions:
        return TermsOnFile(partner.procedure)
    combined = combine(
        [version.as_terms() for version in versions], extended=partner.procedure == EXTENDED
    )
    warnings = [
        f"{version} took effect on {version.effective}: each row is judged by the version of its "
        "own date."
        for version in versions[1:]
    ]
    if versions[0].starts > start:
        warnings.append(
            f"No agreement on file covers the days before {versions[0].effective}: "
            f"earlier rows are judged by {versions[0]}."
        )
    return TermsOnFile(
        partner.procedure,
        combined.terms,
        tuple(versions),
        (*warnings, *combined.compromises),
        exact=not combined.compromises,
    )


def synonyms() -> tuple[tuple[str, str], ...]:
    """`RunInput.synonyms`: each other name of a product, with its code."""
    products = Product.objects.all()
    return tuple((name, product.code) for product in products for name in product.names[1:])


def known_products() -> tuple[str, ...]:
    """`RunInput.known_products`: the code of each product on file, or in any agreement."""
    codes = set(Product.objects.values_list("code", flat=True))
    versions = AgreementVersion.objects.current()
    codes.update(*versions.values_list("products", flat=True))
    codes.update(Amendment.objects.filter(agreement__in=versions).values_list("product", flat=True))
    return tuple(sorted(codes - {""}))


def closed_days() -> tuple[date, ...]:
    return tuple(ClosedDay.objects.values_list("day", flat=True))
