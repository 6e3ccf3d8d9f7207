import pytest

from tests.builders import ack, tx
from tests.reconcile.correspondence.kit import with_a_contact
from tests.reconcile.services.conftest import today  # noqa: F401
from tests.reconcile.services.kit import reconcile


@pytest.fixture
def cycle(tenant):
    """MAH-1 is missing, and MAH-2 both late and missing: three discrepancies."""
    rows = tx(1, "MAH-1"), tx(2, "MAH-2", on=20, day0=2), tx(3, "MAH-3"), ack(3, "MAH-3")
    return with_a_contact(reconcile(*rows))


@pytest.fixture
def desk(client_for, analyst):
    return client_for(analyst)
