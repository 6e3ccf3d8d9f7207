import pytest

from evals.answer_keys.check import UncheckableError, check_labels
from evals.committed import CORPORA, SAMPLE, committed_corpus


def _packs(name):
    return [(s.text, {"pack": s.id} | s.key.as_json()) for s in committed_corpus(name).samples]


@pytest.mark.parametrize("name", CORPORA)
def test_no_committed_key_disagrees_with_the_second_derivation(name):
    packs = _packs(name)
    assert len(packs) == (64 if name == SAMPLE else 640)
    assert list(check_labels(packs)) == []


@pytest.mark.parametrize(
    ("field", "corrupted"),
    [
        ("ack_pairs", ["TX-50928=ACK-60579"]),
        ("log_pairs", []),
        ("void", []),
        ("amendments", ["AMD-01"]),
        ("findings", ["TX-50928:LATE"]),
        ("days", {"TX-50928:MISSING": 15}),
        ("days", {}),
        ("exceptions", []),
        ("verdict", "RECONCILED"),
    ],
)
def test_a_key_that_was_corrupted_on_purpose_is_found(field, corrupted):
    text, key = _packs(SAMPLE)[0]
    (found,) = check_labels([(text, key | {field: corrupted})])
    assert (found.pack, found.field, found.derived) == ("CXR-0001", field, key[field])


def test_a_key_that_lost_its_effects_is_found():
    text, key = _packs(SAMPLE)[0]
    assert "verdict" in {found.field for found in check_labels([(text, key | {"effects": []})])}


def test_a_pack_beyond_the_checker_is_refused_and_not_passed():
    text, key = _packs(SAMPLE)[0]
    with pytest.raises(UncheckableError, match=r"CXR-0001: .* only under PXR-2026"):
        list(check_labels([(text.replace("PXR-2026", "PXR-2026E"), key)]))
