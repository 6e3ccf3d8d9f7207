from django.urls import reverse

from cxr_site.audit.models import Event
from tests.builders import tx
from tests.reconcile.services.kit import reconcile


def test_a_cycle_s_history_has_every_event_within_it(client_for, viewer):
    cycle = reconcile(tx())
    reconcile(tx(), partner="PTR-8")
    address = reverse("admin:reconcile_cycle_history", args=[cycle.pk])
    listed = client_for(viewer).get(address, follow=True).context["cl"].result_list
    assert set(listed) == set(Event.objects.about(cycle))
    assert "run.finished" in {event.action for event in listed}


def test_stored_lists_are_shown_in_words(client_for, viewer):
    run = reconcile(tx()).current_run
    page = client_for(viewer).get(reverse("admin:reconcile_run_change", args=[run.pk])).text
    assert "[&quot;" not in page
    assert page.count(">MISSING</div>") == 3  # the verdict, that without notes, the exceptions
