import pytest

from cxr_site.tenancy.actors import Actor


@pytest.fixture
def by(analyst):
    return Actor.for_user(analyst)


@pytest.fixture
def signer(approver):
    return Actor.for_user(approver)


@pytest.fixture
def client(client_for, analyst):
    return client_for(analyst)
