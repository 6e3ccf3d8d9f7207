"""What findings are filtered by, on their page and in the API."""

from datetime import date

from django.db.models import Q

from reconcile.models import Cycle, Finding
from reconcile.models.findings import INBOUND_BLOCKS
from reconcile.models.rows import PRODUCT_SEPARATOR

DIRECTIONS = {
    "outbound": ("We send", ~Q(block__in=INBOUND_BLOCKS)),
    "inbound": ("We receive", Q(block__in=INBOUND_BLOCKS)),
}


def of_month(month: date) -> Q:
    """Of the cycles that end in it."""
    cycles = Cycle.objects.filter(end__year=month.year, end__month=month.month)
    return Q(pk__in=Finding.objects.of_cycles(cycles).values("pk"))


def of_product(name: str) -> Q:
    apart = PRODUCT_SEPARATOR
    return (
        Q(products__iexact=name)
        | Q(products__istartswith=name + apart)
        | Q(products__iendswith=apart + name)
        | Q(products__icontains=apart + name + apart)
    )
