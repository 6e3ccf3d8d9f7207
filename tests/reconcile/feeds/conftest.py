import pytest

from cxr_site.jobs import queue as jobs
from reconcile.feeds import polling
from tests.reconcile.services.conftest import today  # noqa: F401
from tests.webhook_receiver import LOOPBACK


@pytest.fixture
def folder(tenant, tmp_path, settings):
    settings.CXR_FEEDS_DIR, settings.CXR_FEED_POLL_SECONDS = str(tmp_path / "feeds"), 0
    settings.CXR_PRIVATE_NETWORKS = LOOPBACK
    (own := tmp_path / "feeds" / tenant.slug).mkdir(parents=True)
    return own


@pytest.fixture
def poll():
    """Twice by default: a file is fetched when a second poll finds it unchanged."""

    def poll(times=2):
        for _ in range(times):
            polling.queue_due()
            jobs.work_pending()

    return poll
