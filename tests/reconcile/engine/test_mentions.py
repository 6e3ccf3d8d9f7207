import pytest

from reconcile.engine.mentions import HeldIds, IdKind
from tests.builders import ack, lg, pack, rx, tx

HELD = HeldIds.of(
    pack(tx(1), tx(12, "2026AB001234"), tx(3, "004711"), ack(60579), rx(), lg(local_case="LOC-9"))
)


def named(text):
    return [(mention.kind, mention.id, mention.held) for mention in HELD.mentions(text)]


@pytest.mark.parametrize(
    ("text", "kind", "held_id"),
    [
        ("see mah 26 014123.", IdKind.CASE, "MAH-26-14123"),
        ("(MAH2614123's file)", IdKind.CASE, "MAH-26-14123"),
        ("2026 ab 1234 is gone", IdKind.CASE, "2026AB001234"),
        ("case 4711 on 2026-06-03", IdKind.CASE, "004711"),
        ("ack 60579", IdKind.ACKNOWLEDGEMENT, "ACK-60579"),
        ("ACK\u201360579", IdKind.ACKNOWLEDGEMENT, "ACK-60579"),
        ("ACK #60579", IdKind.ACKNOWLEDGEMENT, "ACK-60579"),
        ("acknowledgement no. 60579", IdKind.ACKNOWLEDGEMENT, "ACK-60579"),
        ("\u53d7\u9818ACK-60579\u306f\u7121\u52b9", IdKind.ACKNOWLEDGEMENT, "ACK-60579"),
        ("TX-1 2 days late", IdKind.TRANSMISSION, "TX-1"),
        ("ptr7c111", IdKind.PARTNER_CASE, "PTR7-C-000111"),
        ("went into loc-09", IdKind.LOCAL_CASE, "LOC-9"),
        ("the second follow-up", IdKind.VERSION, "FU2"),
        ("F/U #3 only", IdKind.VERSION, "FU3"),
        ("\uff21\uff23\uff2b\uff0d60579は無効", IdKind.ACKNOWLEDGEMENT, "ACK-60579"),
        ("ACKー60579", IdKind.ACKNOWLEDGEMENT, "ACK-60579"),
        ("①ACK-60579ｷｬﾝｾﾙ", IdKind.ACKNOWLEDGEMENT, "ACK-60579"),
        ("nur Folgemeldung Nr. 2", IdKind.VERSION, "FU2"),
        ("le suivi n° 3, pas le suivi 12/06", IdKind.VERSION, "FU3"),
        ("el informe inicial", IdKind.VERSION, "INITIAL"),
        ("追加報告1は撤回、続報2件", IdKind.VERSION, "FU1"),
    ],
)
def test_id_is_found_in_any_spelling(text, kind, held_id):
    assert named(text) == [(kind, held_id, True)]


def test_ids_with_no_space_between_them_are_told_apart():
    assert [one[1] for one in named("MAH-26-14123FU1、TX-1ACK-60579")] == [
        "MAH-26-14123",
        "FU1",
        "TX-1",
        "ACK-60579",
    ]


def test_id_that_only_looks_like_one_is_marked_as_not_held():
    assert named("ACK-605790 and MAH-26-14124") == [
        (IdKind.ACKNOWLEDGEMENT, "ACK-605790", False),
        (IdKind.CASE, "MAH-26-14124", False),
    ]


def test_ids_of_a_list_are_all_found():
    assert [found for _, found, _ in named("TX-1/TX-12,TX-3")] == ["TX-1", "TX-12", "TX-3"]


def test_prose_names_nothing():
    assert named("The ack came 2 days after the amendment of 2026-06-12, at 10:30.") == []
