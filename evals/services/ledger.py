"""The tenant's ledger of hosted calls, in the database."""

from contextlib import AbstractContextManager, nullcontext
from datetime import datetime, time
from decimal import ROUND_UP, Decimal

from django.db.models import Sum

from cxr_site.database import exclusive
from cxr_site.tenancy.scope import current_tenant
from evals.models import ModelCall
from reconcile.readers.hosted import Call, Outcome

_LOCK_CLASS = 0x6C6467  # "ldg": with the tenant's id, a PostgreSQL advisory lock
_SMALLEST_CHARGE = Decimal("1e-9")
_FINAL = [outcome.value for outcome in Outcome if outcome.is_final]


def spent_this_month() -> Decimal:
    tenant = current_tenant()
    start = datetime.combine(tenant.today().replace(day=1), time.min, tenant.zone)
    total = ModelCall.objects.filter(at__gte=start).aggregate(total=Sum("charged"))["total"]
    return Decimal(total or 0)


class TenantLedger:
    def __init__(self, *, for_estimates: bool = False) -> None:
        self.rows: dict[int, ModelCall] = {}  # every line that was written or reused
        self._for_estimates = for_estimates

    def turn(self) -> AbstractContextManager[object]:
        # An estimate buys nothing, so its page need not wait for a call that is under way.
        return nullcontext() if self._for_estimates else _tenant_lock()

    def bought(self, question: str) -> Call | None:
        row = ModelCall.objects.filter(question=question, outcome__in=_FINAL).last()
        if row is None:
            return None
        self.rows[row.pk] = row
        return Call.from_json(row.line)

    def spent(self) -> Decimal:
        return spent_this_month()

    def record(self, call: Call) -> None:
        line = call.as_json()
        # PostgreSQL stores neither NUL nor half a character, and a bad reply may hold both.
        line["reply"] = call.reply.replace("\0", "?").encode(errors="replace").decode()
        row = ModelCall.objects.create(
            question=call.question,
            purpose=call.purpose,
            model=call.model,
            at=call.at,
            outcome=call.outcome.value,
            charged=call.charged.quantize(_SMALLEST_CHARGE, ROUND_UP),
            line=line,
        )
        self.rows[row.pk] = row


def _tenant_lock() -> AbstractContextManager[None]:
    """Held during the call, while the tenant's other work goes on."""
    tenant_id = current_tenant().pk
    return exclusive(f"ledger-{tenant_id}", (_LOCK_CLASS << 32) + tenant_id)
