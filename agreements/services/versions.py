"""Recording agreement versions and their amendments.

`fields` are those of `AgreementVersion`, and `amendments`: a list of those of `Amendment`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from django.core.exceptions import ValidationError

from agreements.combining import as_amended
from agreements.contract import terms as engine
from agreements.contract.calendars import why_a_subdivision_is_needed
from agreements.contract.pack_terms import read_terms, write_terms
from agreements.contract.pack_windows import parse_limited_window
from agreements.contract.procedures import BASE, EXTENDED
from agreements.contract.product_names import folded
from agreements.contract.terms import Action, Terms
from agreements.models import (
    AMENDMENT_FIELDS,
    LIST_FIELDS,
    TERM_FIELDS,
    WINDOW_FIELDS,
    AgreementVersion,
    Amendment,
    Partner,
    stored_window,
)
from agreements.on_file import synonyms
from agreements.procedures import extended_terms
from agreements.validators import first_repeat
from cxr_site.audit import trail
from cxr_site.desk.wording import day
from cxr_site.files.problems import BadInputError
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction


@tenant_transaction()
def record_version(
    partner: Partner, *, by: Actor, reason: str = "", **fields: Any
) -> AgreementVersion:
    by.require(Role.OWNER)
    version = AgreementVersion(partner=Partner.objects.get(pk=partner.pk))
    if not fields.get("effective") and (
        dated := partner.agreements.current().exclude(effective=None).first()
    ):
        cause = f"Give the date on which it takes effect: with none, it would come before {dated}."
        raise ValidationError({"effective": cause})
    _store(version, fields)
    _check_what_is_new(version, None)
    after = fields_of(version)
    trail.record("agreement.recorded", version, by=by, after=after, reason=reason, within=partner)
    return version


@tenant_transaction()
def revise_version(
    version: AgreementVersion, /, *, by: Actor, reason: str = "", **changes: Any
) -> AgreementVersion:
    """Correct a version. One that a run has used stays as it is, and a new revision is returned."""
    by.require(Role.OWNER)
    version = _current(version)
    old, earlier = fields_of(version), version.as_terms()
    if old | changes == old:
        return version
    action = "agreement.changed"
    if version.used_at:
        action = "agreement.revised"
        version = AgreementVersion(
            partner=version.partner, replaces=version, revision=version.revision + 1
        )
    _store(version, old | changes)
    _check_what_is_new(version, earlier)
    after = {name: value for name, value in fields_of(version).items() if value != old[name]}
    before = {name: old[name] for name in after}
    trail.record(
        action, version, by=by, before=before, after=after, reason=reason, within=version.partner
    )
    return version


@tenant_transaction()
def record_amendment(
    version: AgreementVersion, *, by: Actor, reason: str = "", **fields: Any
) -> AgreementVersion:
    """Add one amendment. Returns the version that holds it, as `revise_version` does."""
    amendments = [*fields_of(_current(version))["amendments"], fields]
    return revise_version(version, by=by, reason=reason, amendments=amendments)


@tenant_transaction()
def record_terms(
    partner: Partner, terms: Terms, *, by: Actor, reason: str = ""
) -> AgreementVersion:
    """Put printed terms on file, in place of any version with the same effective date."""
    fields = fields_from_terms(terms)
    if version := partner.agreements.current().filter(effective=terms.effective).first():
        return revise_version(version, by=by, reason=reason, **fields)
    return record_version(partner, by=by, reason=reason, **fields)


@tenant_transaction()
def delete_version(version: AgreementVersion, *, by: Actor, reason: str = "") -> None:
    """Only a version that no run has used. The revision that it replaced is current again."""
    by.require(Role.OWNER)
    version = _current(version)
    if version.used_at:
        raise ValidationError(f"A run has used {version}, so it stays on file.", code="used")
    before, partner, restored = fields_of(version), version.partner, version.replaces
    trail.record("agreement.deleted", version, by=by, before=before, reason=reason, within=partner)
    version.delete()
    if restored:
        _check(restored)


def fields_of(version: AgreementVersion) -> dict[str, Any]:
    amendments = [
        {name: getattr(amendment, name) for name in AMENDMENT_FIELDS}
        for amendment in version.amendments.all()
    ]
    return {name: getattr(version, name) for name in TERM_FIELDS} | {"amendments": amendments}


def fields_from_terms(terms: Terms) -> dict[str, Any]:
    return {
        "reference": terms.agreement,
        "version": terms.version,
        "effective": terms.effective,
        "calendar": terms.calendar,
        **{name: list(getattr(terms, name)) for name in LIST_FIELDS},
        **{name: stored_window(getattr(terms, name)) for name in WINDOW_FIELDS},
        "limited_windows": list(map(str, terms.limited_windows)),
        "amendments": [fields_from_amendment(amendment) for amendment in terms.amendments],
    }


def fields_from_amendment(amendment: engine.Amendment) -> dict[str, Any]:
    return {
        "reference": amendment.id,
        "action": str(amendment.action),
        "effective": amendment.effective,
        "product": amendment.product,
        "window_name": str(amendment.window_name or ""),
        "report_kind": amendment.report_kind,
        "window": stored_window(amendment.window),
    }


def _current(version: AgreementVersion) -> AgreementVersion:
    version = AgreementVersion.objects.get(pk=version.pk)
    if not version.is_current:
        raise ValidationError(
            f"{version} has been replaced by {version.replaced_by}: change that one.",
            code="replaced",
        )
    return version


def _store(version: AgreementVersion, fields: Mapping[str, Any]) -> None:
    if unknown := fields.keys() - {*TERM_FIELDS, "amendments"}:
        raise TypeError(f"Not a term: {', '.join(sorted(unknown))}")
    for name in fields.keys() - {"amendments"}:
        setattr(version, name, fields[name])
    version.calendar = version.calendar.strip().upper()
    version.full_clean()
    version.limited_windows = [str(parse_limited_window(each)) for each in version.limited_windows]
    version.save()
    _store_amendments(version, fields.get("amendments", ()))
    _check(version)


def _store_amendments(version: AgreementVersion, given: Sequence[Mapping[str, Any]]) -> None:
    amendments = [Amendment(agreement=version, **fields) for fields in given]
    causes = []
    for amendment in amendments:
        amendment.reference = amendment.reference.upper()
        try:
            amendment.full_clean(exclude=["agreement"], validate_constraints=False)
        except ValidationError as error:
            causes += [f"{amendment}: {message}" for message in error.messages]
    changes = (f"{each} is recorded twice for {each.as_engine().subject}" for each in amendments)
    if not causes and (repeat := first_repeat(changes)):
        causes.append(f"{repeat}.")
    if causes:
        raise ValidationError({"amendments": causes})
    version.amendments.all().delete()
    Amendment.objects.bulk_create(amendments)


def _check(version: AgreementVersion) -> None:
    partner = version.partner
    others = partner.agreements.current().exclude(pk=version.pk)
    if rival := others.filter(effective=version.effective).first():
        cause = f"{rival} already takes effect on that date: change it, or give another date."
        raise ValidationError({"effective": cause})
    terms = version.as_terms()
    if partner.procedure == BASE and (unknown := ", ".join(extended_terms(terms))):
        raise ValidationError(f"{partner} follows {BASE}, and only {EXTENDED} knows {unknown}.")
    _check_printable(terms)


def _check_what_is_new(version: AgreementVersion, earlier: Terms | None) -> None:
    """A fault that is on file already does not stand in the way of another change."""
    terms = version.as_terms()
    is_new_calendar = not earlier or earlier.calendar != terms.calendar
    if is_new_calendar and (cause := why_a_subdivision_is_needed(terms.calendar)):
        raise ValidationError({"calendar": f"{cause}."})
    known = _idle_removals(earlier) if earlier else []
    if causes := [
        f"{each.id} removes {each.product}, which is not on schedule A on {day(each.effective)}."
        for each in _idle_removals(terms)
        if each not in known
    ]:
        raise ValidationError({"amendments": causes})


def _idle_removals(terms: Terms) -> list[engine.Amendment]:
    codes = {folded(name): folded(code) for name, code in synonyms()}

    def is_idle(removal: engine.Amendment) -> bool:
        others = tuple(each for each in terms.amendments if each is not removal)
        listed = as_amended(replace(terms, amendments=others), removal.effective).products
        removed, *names = (
            codes.get(name, name) for name in map(folded, (removal.product, *listed))
        )
        return removed not in names

    return [each for each in terms.amendments if each.action is Action.REMOVE and is_idle(each)]


def _check_printable(terms: Terms) -> None:
    """A cycle's pack can be downloaded as text, and must then give the answer that it gave here."""
    try:
        read_back = read_terms(write_terms(terms).encode(), "section 1")
    except BadInputError as error:
        raise ValidationError([str(problem) for problem in error.problems]) from None
    if read_back != terms:
        raise ValidationError(
            "A pack could not print these terms as they are: in the reference, the version and "
            "the products, use plain hyphens and none of the words 'version' and 'effective'."
        )
