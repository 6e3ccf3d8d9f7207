from django.core.exceptions import NON_FIELD_ERRORS, ValidationError

from agreements.contract.procedures import EXTENDED
from agreements.models import AgreementVersion, Partner
from agreements.reading import PrintedVersion, read_versions
from agreements.services.partners import create_partner, find_partner
from agreements.services.versions import fields_from_terms, record_version
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction


def import_agreements(
    data: bytes, name: str, *, by: Actor, partner: Partner | None = None
) -> list[AgreementVersion]:
    """Record every version in a file, with any new partners, or none of them.

    A version that is already on file, term for term, is left as it is.
    """
    by.require(Role.OWNER)
    printed = read_versions(data, name)
    recorded, problems = [], []
    with tenant_transaction():
        for version in sorted(printed, key=lambda each: bool(each.terms.effective)):
            try:
                recorded.append(_record(version, _partner(version, partner, by), name, by))
            except ValidationError as refusal:
                problems += [
                    Problem(
                        version.where + ("" if field == NON_FIELD_ERRORS else f", {field}"), cause
                    )
                    for field, causes in refusal.update_error_dict({}).items()
                    for cause in ValidationError(causes).messages
                ]
        if problems:
            raise BadInputError(problems)
    return recorded


def _partner(version: PrintedVersion, chosen: Partner | None, by: Actor) -> Partner:
    partner = find_partner(version.partner) if version.partner else chosen
    if chosen and partner != chosen:
        raise ValidationError(f"This is an agreement with {version.partner}, not with {chosen}.")
    if partner and version.procedure not in ("", partner.procedure):
        raise ValidationError(f"{partner} follows {partner.procedure}, not {version.procedure}.")
    if not (partner or version.partner):
        raise ValidationError("No partner is named here, so choose one.")
    return partner or create_partner(
        by=by,
        code=version.partner,
        name=version.partner_name,
        procedure=version.procedure or EXTENDED,
    )


def _record(version: PrintedVersion, partner: Partner, name: str, by: Actor) -> AgreementVersion:
    terms = version.terms
    on_file = partner.agreements.current().filter(effective=terms.effective).first()
    if on_file and on_file.as_terms() == terms:
        return on_file
    return record_version(partner, by=by, reason=f"From {name}", **fields_from_terms(terms))
