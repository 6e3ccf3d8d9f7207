"""Other medicines, in other voices than those of the development sets."""

import pytest

from labels.engine.results import Triage
from tests.labels.engine.pairs import pairs

every_pair = pytest.mark.parametrize("pair", pairs(), ids=lambda pair: " ".join(pair.stems))


@every_pair
@pytest.mark.slow
def test_a_faithful_rewording_has_no_error_and_little_that_is_unclear(labels, pair):
    flags = pair.open_flags(labels)

    assert [flag.why for flag in flags if flag.triage == Triage.LIKELY_ERROR] == []
    assert len(flags) <= 4


@every_pair
@pytest.mark.slow
def test_each_change_of_meaning_raises_a_flag(labels, pair):
    def seen(*drift):
        return {(e.why, e.triage, e.source.quote) for e in pair.open_flags(labels, *drift)}

    before = seen()

    assert [drift for drift in pair.drifts if seen(*drift) <= before] == []
