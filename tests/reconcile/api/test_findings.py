from tests.builders import PARTNER_CASE, ack, lg, rx, tx
from tests.reconcile.services import kit


def test_a_run_s_findings_have_that_run_s_days(api):
    june, july = (
        kit.reconcile(tx()),
        kit.reconcile(tx(2, "B-2", on=32), ack(2, "B-2", on=33), month=kit.JULY),
    )
    for cycle, days in (june, 30), (july, 61):
        for query in f"run={cycle.current_run_id}", f"cycle={cycle.pk}":
            (finding,) = api.list(f"findings/?{query}")
            assert (finding["days"], finding["run"]) == (days, cycle.current_run_id)


def test_findings_filter_and_a_lateness_is_excused(api):
    kit.reconcile(tx(), rx(on=12, day0=1, products=("PRD-2",)), lg(on=13, local_case="OUR-1"))
    for query in "direction=inbound", "product=prd-2", "month=2026-06&deadline__gte=2026-06-05":
        (late,) = api.list(f"findings/?{query}")
        assert (late["our_case"], late["partner_case"]) == ("OUR-1", PARTNER_CASE)
    api.get("findings/?month=June", 400)

    api.patch(f"findings/{late['id']}/", status="closed", excused=True, reason="Outage")

    (rate,) = [each for each in api.list("on-time-rates/?direction=inbound") if each["total"]]
    assert (rate["rate"], rate["excused"], rate["adjusted_rate"]) == (0, 1, None)
