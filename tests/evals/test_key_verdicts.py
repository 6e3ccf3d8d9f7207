import json

import pytest

from cxr_site.files.problems import BadInputError
from evals.corpus.keys import read_keys
from evals.result import LISTS


def line(verdict):
    return json.dumps({"pack": "P-1", "verdict": verdict} | {name: [] for name in LISTS})


@pytest.mark.parametrize("verdict", ["Reconciled", "Banana"])
def test_a_key_with_an_unknown_verdict_is_refused(verdict):
    assert read_keys(line("RECONCILED"), "keys.jsonl")
    with pytest.raises(BadInputError, match=r"line 1.*is not one of.*RECONCILED"):
        read_keys(line(verdict), "keys.jsonl")
