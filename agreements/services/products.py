import re
from typing import Any

from django.core.exceptions import ValidationError

from agreements.contract.product_names import folded
from agreements.models import Product
from cxr_site.audit import audited
from cxr_site.files.problems import quoted
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.text import squash


@tenant_transaction()
def create_product(*, by: Actor, **fields: Any) -> Product:
    by.require(Role.ANALYST)
    return audited.create(Product(**fields), "product", _check, by=by)


@tenant_transaction()
def change_product(product: Product, *, by: Actor, reason: str = "", **changes: Any) -> Product:
    by.require(Role.ANALYST)
    return audited.change(product, "product", _check, changes, by=by, reason=reason)


@tenant_transaction()
def delete_product(product: Product, *, by: Actor, reason: str = "") -> None:
    by.require(Role.ANALYST)
    audited.delete(product, "product", by=by, reason=reason)


@tenant_transaction()
def name_product(printed: str, code: str | None, *, by: Actor, reason: str = "") -> Product:
    """Remembers that a printed name is the product with `code`, or with None another company's."""
    own_code = code or " ".join(re.sub("[,;]", " ", printed).split())
    same = (each for each in Product.objects.all() if squash(own_code) in map(squash, each.names))
    product = next(same, None) or create_product(by=by, code=own_code, other_company=not code)
    if folded(printed) in map(folded, product.names):
        return product
    return change_product(product, by=by, reason=reason, synonyms=[*product.synonyms, printed])


def _check(product: Product) -> None:
    """One name for two products would let a case pass as the wrong one."""
    others = Product.objects.exclude(pk=product.pk)
    taken = {squash(name): other for other in others for name in other.names}
    fields = {"code": [product.code], "name": [product.name], "synonyms": product.synonyms}
    clashes = {
        field: f"{quoted(name)} already names the product {taken[squash(name)]}."
        for field, names in fields.items()
        for name in names
        if name and squash(name) in taken
    }
    if clashes:
        raise ValidationError(clashes)
