"""An owner's choices: the hosted model, and the shadow reader."""

from typing import Any

from django.core.exceptions import ValidationError
from django.views.decorators.debug import sensitive_variables

from cxr_site.audit import trail
from cxr_site.encryption import encrypt
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.models import Tenant
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant, tenant_transaction
from cxr_site.tenancy.tenants import change_settings
from evals.models import HostedSetup, Shadow
from evals.services.hosted import open_client
from evals.services.ledger import TenantLedger
from reconcile.readers import DEFAULT_READER
from reconcile.readers.hosted import HostedError, Key

HOSTED = Tenant.Reader.HOSTED.value
SHADOW_READERS = (Tenant.Reader.LOCAL, Tenant.Reader.VOCABULARY, Tenant.Reader.HOSTED)
CHOICES = ("provider", "url", "model", "monthly_cap", "only_unsure", "whole_packs", "judges_labels")


@sensitive_variables("key")
def turn_on_hosted(*, by: Actor, key: str = "", binding: bool = False, **choices: Any) -> None:
    """Set the hosted model up, or change it. With `binding`, it becomes the tenant's reader.

    A blank `key` keeps the stored one, unless the endpoint changes: it was not meant for that one.
    """
    by.require(Role.OWNER)
    if unknown := choices.keys() - set(CHOICES):
        raise TypeError(f"Not a choice: {', '.join(sorted(unknown))}")
    setup = HostedSetup.objects.first() or HostedSetup()
    before = _audited(setup) if setup.pk else None
    if choices.get("url", setup.url) != setup.url:
        setup.encrypted_key = None
    for name, value in choices.items():
        setattr(setup, name, value)
    setup.enabled = True
    setup.full_clean(exclude=["encrypted_key"])
    try:
        if key.strip():
            Key(key)
            setup.encrypted_key = encrypt(key.strip().encode())
        # This checks all that a call would, and makes none.
        open_client(setup, TenantLedger()).close()
    except HostedError as error:
        raise ValidationError(f"This cannot be used: {error}.") from None

    with tenant_transaction():
        setup.pk = HostedSetup.objects.values_list("pk", flat=True).first()
        setup.save()
        after = _audited(setup) | {"key_replaced": bool(key.strip())}
        trail.record("hosted_model.turned_on", setup, by=by, before=before, after=after)
        _bind(binding, by)


@tenant_transaction()
def turn_off_hosted(*, by: Actor) -> None:
    """The key is erased, and whatever read with the hosted model stops doing so."""
    by.require(Role.OWNER)
    if setup := HostedSetup.objects.filter(enabled=True).first():
        before = _audited(setup)
        setup.enabled, setup.encrypted_key = False, None
        setup.save()
        trail.record("hosted_model.turned_off", setup, by=by, before=before, after=_audited(setup))
    _bind(False, by)
    if shadow_reader() == HOSTED:
        choose_shadow("", by=by)


def shadow_reader() -> str:
    return Shadow.objects.values_list("reader", flat=True).first() or ""


@tenant_transaction()
def choose_shadow(reader: str, *, by: Actor) -> None:
    """An empty `reader` means none."""
    by.require(Role.OWNER)
    if reader not in ("", *SHADOW_READERS):
        raise ValidationError({"reader": "There is no such reader."})
    if reader == HOSTED and not HostedSetup.objects.filter(enabled=True).exists():
        raise ValidationError({"reader": "Turn the hosted model on first."})
    if reader != (before := shadow_reader()):
        Shadow.objects.all().delete()
        if reader:
            Shadow.objects.create(reader=reader)
        trail.record(
            "shadow_reader.changed", by=by, before={"reader": before}, after={"reader": reader}
        )


def _bind(binding: bool, by: Actor) -> None:
    is_bound = Tenant.objects.filter(pk=current_tenant().pk, reader=HOSTED).exists()
    if binding != is_bound:
        change_settings(by=by, reader=HOSTED if binding else DEFAULT_READER)


def _audited(setup: HostedSetup) -> dict[str, Any]:
    return trail.snapshot(setup, "enabled", *CHOICES) | {"has_key": bool(setup.encrypted_key)}
