import json
from dataclasses import replace

import pytest

from cxr_site.files.problems import BadInputError
from evals.arms.protocol import Status, Usage
from evals.graders import wrong_fields
from evals.regression import regressions
from evals.reports.comparison import NotComparableError, compare
from evals.reports.cost import money
from evals.reports.history import Band, history
from evals.reports.summary import report, report_to_json
from evals.result import FIELDS, LISTS
from evals.run_log import RunLog
from evals.statistics import Rate
from tests.evals.logs import BROKEN, CLEAN, log, marked, outcome


def test_lists_are_graded_as_sets():
    assert wrong_fields(replace(CLEAN, ack_pairs=CLEAN.ack_pairs[::-1]), CLEAN) == ()


@pytest.mark.parametrize("field", FIELDS)
def test_each_grader_marks_only_its_own_field(field):
    spoilt = replace(BROKEN, **{field: ("X",) if field in LISTS else "X"})
    assert wrong_fields(spoilt, BROKEN) == (field,)


def test_a_refusal_a_malformed_reply_and_a_wrong_answer_are_counted_apart():
    scored = report(
        log(
            outcome(answer=None, status=Status.REFUSED),
            outcome(answer=None, status=Status.MALFORMED),
            outcome(answer=CLEAN),
            outcome(),
        )
    )
    assert scored.scores.all_right == Rate(1, 4)
    assert scored.statuses == {"answered": 2, "refused": 1, "malformed": 1, "failed": 0}
    assert scored.confusion == {
        "MISSING": {"MISSING": 1, "RECONCILED": 1, "malformed": 1, "refused": 1}
    }


def test_a_review_turns_a_false_reconciled_from_a_dangerous_pass_into_a_block():
    gate = report(log(outcome(answer=CLEAN), outcome(answer=CLEAN, reviews=1), outcome())).gate
    assert (gate.false_reconciled, gate.dangerous_pass) == (Rate(2, 3), Rate(1, 3))


def test_blocking_everything_is_no_better_than_chance():
    gate = report(marked("1110")).gate
    assert (gate.dangerous_pass, gate.false_block) == (Rate(0, 3), Rate(1, 1))
    assert gate.balanced_accuracy == 0.5


def test_calibration_measures_the_gap_between_confidence_and_accuracy():
    packs = [outcome(confidence=1.0), outcome(CLEAN, confidence=1.0), outcome(confidence=0.6)]
    calibration = report(log(*packs)).calibration
    assert [(b.low, b.all_right) for b in calibration.bins] == [
        (0.5, Rate(1, 1)),
        (0.99, Rate(1, 2)),
    ]
    assert calibration.expected_error == pytest.approx(1.4 / 3)
    assert calibration.brier == pytest.approx(1.16 / 3)


def test_an_arm_that_states_no_confidence_has_no_calibration():
    assert report(marked("10")).calibration is None


def test_cost_is_given_at_three_volumes():
    cost = report(log(*[outcome(usage=Usage(1, 600, 0, 20, 1.0, 0.25))] * 2)).cost
    assert (cost.per_pack, cost.at_volumes) == (0.25, {1: 0.5, 10: 5.0, 1000: 500.0})


def test_a_model_with_no_price_is_not_called_free():
    assert money(report(log(outcome(usage=Usage(calls=1)))).cost.per_pack) == "–"
    assert money(report(marked("1")).cost.per_pack) == "free"


def test_a_models_own_findings_are_graded_beside_the_recomputed_ones():
    scored = report(log(outcome(claimed=replace(BROKEN, findings=()))))
    assert (scored.scores.all_right, scored.claimed.fields["findings"]) == (Rate(1, 1), Rate(0, 1))


def test_refusal_hits_are_published_with_their_pack():
    printed = report_to_json(report(log(outcome(prose=("Please contact the partner.",)))))
    assert printed["refusal_hits"] == [
        {"pack": "P0", "family": "contacting a partner", "words": "contact the partner"}
    ]


@pytest.mark.parametrize("name", ["run.json", "run.json.gz"])
def test_a_stored_log_is_scored_again_to_the_same_report(tmp_path, name):
    run = log(outcome(confidence=0.5, usage=Usage(1, 9, 3, 2, 0.1, 0.01), claimed=CLEAN), outcome())
    run.save(tmp_path / name)
    assert report(RunLog.load(tmp_path / name)) == report(run)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"format": 1, "arm": "x", "outc', "not a whole JSON file"),
        ('{"packs": 64}', "not a run log"),
        ('{"format": 1}', "not a stored RunLog"),
        (json.dumps({"format": 2}), "needs another release"),
    ],
)
def test_anything_but_a_log_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "run.json").write_text(content)
    with pytest.raises(BadInputError, match=cause):
        RunLog.load(tmp_path / "run.json")


def test_a_comparison_rests_on_the_packs_where_two_arms_differ():
    found = compare(marked("11100"), marked("10010", arm="columns"))
    assert (found.only_first, found.only_second) == (("P1", "P2"), ("P3",))


@pytest.mark.parametrize("guard", ["corpus", "rulebook", "graders"])
def test_runs_whose_guards_differ_are_not_compared(guard):
    with pytest.raises(NotComparableError, match=guard):
        compare(marked("1"), marked("1", **{guard: 2}))


def _history(*marks, **options):
    return history(marked(one, started=str(day), **options) for day, one in enumerate(marks))


def test_any_change_in_a_deterministic_arm_raises_an_alarm():
    entries = _history("110", "110", "111", "100")
    assert [entry.band for entry in entries] == [None, *[Band(2, 2)] * 3]
    assert [entry.alarm for entry in entries] == [False, False, True, True]


def test_a_varying_arm_has_no_band_until_it_has_been_repeated():
    counts = (15, 16, 17, 14, 5)
    entries = _history(*("1" * n + "0" * (20 - n) for n in counts), deterministic=False)
    assert [entry.band for entry in entries[:4]] == [None, None, None, Band(13, 19)]
    assert [entry.alarm for entry in entries] == [False] * 4 + [True]


def test_a_new_model_starts_a_new_history():
    newer = marked("00", started="2")
    newer = replace(newer, guards=replace(newer.guards, arm="another"))
    _, entry = history([newer, marked("11", started="1")])
    assert (entry.band, entry.alarm, entry.changed_guards) == (None, False, ("arm",))


def test_a_fall_in_whole_packs_is_a_regression_even_with_a_new_model():
    now = marked("100")
    now = replace(now, guards=replace(now.guards, arm="another"))
    assert regressions(marked("110"), now) == [
        "Whole packs right fell from 2/3 to 1/3. Now wrong: P1"
    ]


def test_a_rise_is_no_regression():
    assert regressions(marked("100"), marked("110")) == []


def test_a_dangerous_pass_is_a_regression_even_if_the_committed_run_had_it():
    run = log(outcome(answer=CLEAN))
    assert regressions(run, run) == ["PASS for packs that do not reconcile: P0"]


def test_a_changed_corpus_cannot_slip_past_the_check():
    (fault,) = regressions(marked("1"), marked("1", corpus="easier"))
    assert "differ in their corpus" in fault
