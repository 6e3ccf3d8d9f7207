from typing import Any

from django.core.exceptions import ValidationError

from agreements.contract.number_rules import NumberRule
from agreements.contract.procedures import BASE, EXTENDED
from agreements.models import Partner
from agreements.procedures import extended_terms
from cxr_site.audit import audited
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.text import squash


@tenant_transaction()
def create_partner(*, by: Actor, **fields: Any) -> Partner:
    by.require(Role.ANALYST)
    return audited.create(Partner(**fields), "partner", _check, by=by)


@tenant_transaction()
def change_partner(partner: Partner, *, by: Actor, reason: str = "", **changes: Any) -> Partner:
    by.require(Role.ANALYST)
    procedure = Partner.objects.get(pk=partner.pk).procedure
    if changes.get("procedure", procedure) != procedure:
        by.require(Role.OWNER)
    return audited.change(partner, "partner", _check, changes, by=by, reason=reason)


@tenant_transaction()
def add_number_rule(partner: Partner, rule: NumberRule, *, by: Actor, reason: str = "") -> Partner:
    partner = Partner.objects.get(pk=partner.pk)
    rules = dict.fromkeys([*partner.rules_for_numbers, rule])
    return change_partner(partner, by=by, reason=reason, number_rules=list(map(str, rules)))


@tenant_transaction()
def delete_partner(partner: Partner, *, by: Actor, reason: str = "") -> None:
    """Only a partner with no agreement and no cycle. Others can be made inactive."""
    by.require(Role.OWNER)
    audited.delete(partner, "partner", by=by, reason=reason)


def find_partner(code: str) -> Partner | None:
    """The partner with this code, whatever its letter case, spaces and hyphens."""
    if partner := Partner.objects.filter(code=code).first():
        return partner
    for pk, known in Partner.objects.values_list("pk", "code"):
        if squash(known) == squash(code):
            return Partner.objects.get(pk=pk)
    return None


def _check(partner: Partner) -> None:
    namesake = find_partner(partner.code)
    if namesake and namesake.pk != partner.pk:
        raise ValidationError({"code": f"There is already a partner {namesake.code}."})
    if partner.pk and partner.procedure == BASE:
        for version in partner.agreements.current():
            if terms := extended_terms(version.as_terms()):
                cause = f"{version} has terms that only {EXTENDED} knows: {', '.join(terms)}."
                raise ValidationError({"procedure": cause})
