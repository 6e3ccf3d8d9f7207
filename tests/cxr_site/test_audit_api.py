from datetime import UTC, datetime

from django.utils import timezone

from cxr_site.audit import signed_heads, trail
from cxr_site.tenancy.tenants import change_settings


def test_a_trail_that_lacks_a_signed_head_is_not_called_whole(api_for, monkeypatch):
    api = api_for("viewer")
    assert api.get("/api/v1/audit/verify/").json()["problems"] == []
    monkeypatch.setattr(signed_heads, "_sources", [lambda: [("a record", trail.Head(99, "0"))]])
    assert "cut short" in api.get("/api/v1/audit/verify/").json()["problems"][0]


def test_days_are_the_tenants(api_for, system, monkeypatch):
    api = api_for("viewer")
    change_settings(by=system, time_zone="Asia/Tokyo")
    with monkeypatch.context() as patch:
        patch.setattr(timezone, "now", lambda: datetime(2020, 3, 1, 20, tzinfo=UTC))
        trail.record("thing.done", by=system)

    def on(day):
        return len(api.get("/api/v1/audit/", {"since": day, "until": day}).json()["results"])

    assert (on("2020-03-01"), on("2020-03-02")) == (0, 1)
