from dataclasses import replace

import pytest

from cxr_site.audit.models import Event
from cxr_site.errors import ConflictError
from reconcile.engine.effects import Certainty
from reconcile.models import Decision
from reconcile.readers.vocabulary import VocabularyReader
from reconcile.services.review.confirmations import confirm, to_confirm
from tests.builders import ack, note, tx
from tests.reconcile.services.kit import BY, reconcile, worked
from tests.reconcile.views.kit import submit, words

pytestmark = pytest.mark.usefixtures("tenant", "_sure_reader")
FILED, CHECKED = note("Filed ACK-1."), note("ACK-1 was checked and is correct.")


@pytest.fixture
def _sure_reader(monkeypatch):
    """The vocabulary reader is never sure that a note which names a row does nothing."""
    read = VocabularyReader.read

    def surely(reader, notes, ids):
        return [
            reading if "gremlins" in each.text else replace(reading, certainty=Certainty.SURE)
            for each, reading in zip(notes, read(reader, notes, ids), strict=True)
        ]

    monkeypatch.setattr(VocabularyReader, "read", surely)


def test_notes_are_confirmed_across_partners_each_by_its_own_decision(desk):
    one, two = (reconcile(tx(), ack(), FILED, CHECKED, partner=code) for code in "AB")
    reconcile(tx(), ack(), ack(2, "ZZ-9"), FILED, partner="HELD-BY-A-STRAY")
    reconcile(tx(), ack(), note("ACK-1: gremlins."), partner="UNSURE")
    *ticked, left = to_confirm()
    assert "2 cycles wait only" in words(desk.get("/"))

    page = desk.get("/confirmations/")
    assert page.text.count("<mark>ACK-1</mark>") == 4
    submit(desk, page, "Confirm", selected=[each.pk for each in ticked], reason="Read them")

    assert [each.note.key for each in to_confirm()] == [left.note.key]
    assert Event.objects.filter(action="decision.made", reason="Read them").count() == 3
    assert (worked(one).gate, worked(two).gate, one.runs.count()) == ("PASS", "BLOCK", 2)


def test_nothing_is_confirmed_if_one_cycle_has_other_rows_than_were_seen():
    for code in "AB":
        reconcile(tx(), ack(), FILED, partner=code)
    seen = [each.pk for each in to_confirm()]
    reconcile(tx(1, "B-200"), ack(1, "B-200"), FILED, partner="B")

    with pytest.raises(ConflictError):
        confirm(seen, by=BY, reason="Read them")

    assert not Decision.objects.exists()
