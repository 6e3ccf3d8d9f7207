import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from cxr_site.jobs import queue as jobs
from reconcile.formats.pack_writer import write_pack


class Api:
    """A client with one key. Each call checks the status, and gives the JSON."""

    def __init__(self, client):
        self.client = client

    def call(self, method, path, expect, *args, **options):
        response = getattr(self.client, method)(f"/api/v1/{path}", *args, **options)
        assert response.status_code == expect, response.getvalue()
        if response.get("Content-Type") == "application/json":
            return response.json()
        return response.getvalue()

    def get(self, path, expect=200):
        return self.call("get", path, expect)

    def list(self, path):
        return self.get(path)["results"]

    def post(self, path, expect=201, **body):
        return self.call("post", path, expect, body, format="json")

    def patch(self, path, expect=200, **body):
        return self.call("patch", path, expect, body, format="json")

    def delete(self, path, expect=204):
        return self.call("delete", path, expect)

    def upload(self, path, content, expect=201, name="upload.txt", **fields):
        data = content.encode() if isinstance(content, str) else content
        return self.call("post", path, expect, {"file": SimpleUploadedFile(name, data), **fields})

    def reconcile(self, pack):
        """Upload a pack from the builders, and give its run once that is done."""
        uploaded = self.upload("packs/", write_pack(pack), 202)
        jobs.work_pending()
        return self.get(f"runs/{uploaded['run']}/")


@pytest.fixture
def api_as(api_for):
    return lambda *role_and_tenant: Api(api_for(*role_and_tenant))


@pytest.fixture
def api(api_as):
    return api_as("analyst")


@pytest.fixture
def owner_api(api_as):
    return api_as("owner")


@pytest.fixture
def terms_body():
    return {
        "reference": "XA-1",
        "version": "1",
        "effective": "2026-01-01",
        "products": ["PRD-1", "PRD-2"],
        "serious": {"days": 5},
        "non_serious": {"days": 30},
        "acknowledgement": {"days": 2},
        "logging": {"days": 3},
    }


@pytest.fixture
def partner(owner_api, terms_body):
    """PTR-7 with the builders' usual terms on file, and only outbound and acks required."""
    made = owner_api.post("partners/", code="PTR-7", required_inputs=["outbound", "acks"])
    owner_api.post("agreements/", partner=made["id"], **terms_body)
    return made["id"]


@pytest.fixture
def cycle(api, partner):
    return api.post("cycles/", partner=partner, start="2026-06-01", end="2026-06-30")["id"]
