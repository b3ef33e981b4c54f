import math
import sqlite3
import statistics
from contextlib import closing

import numpy as np
import pytest
from scipy import stats

from whorf.kernel import BadInput
from whorf.lab import effect, run

FULL, NONE = {"feedback.lambda": 1}, {"feedback.lambda": 0}


def play(**settings):
    usual = {"seed": 1, "games": 3000, "repeats": 6, "keep": "measures", "jobs": 1}
    return run("guessing", **usual | {"sweep": {"feedback.lambda": [1, 0]}} | settings)


def successes(number):
    sql = "SELECT step, value FROM measures WHERE run = ? AND name = 'success'"
    with closing(sqlite3.connect("whorf.db")) as db:
        return dict(db.execute(sql, [number]))


def test_the_effect_is_the_difference_when_the_first_of_a_pair_gets_there():
    found = effect(play(measure_every=50), FULL, NONE, cutoff=0.7)

    expected = []
    for repeat in range(6):
        a, b = successes(1 + repeat), successes(7 + repeat)
        step = min(step for step in a if max(a[step], b[step]) >= 0.7)
        expected.append(a[step] - b[step])
    assert found.differences.tolist() == expected
    interval = stats.ttest_1samp(expected, 0).confidence_interval()
    assert (found.estimate.low, found.estimate.high) == pytest.approx(tuple(interval))
    assert "6 of 6 pairs" in repr(found)


def test_it_has_the_papers_size_and_changes_sign_with_the_sides():
    log = play(repeats=50, games=10_000, until="success >= 0.99")
    found = effect(log, FULL, NONE)
    error = statistics.stdev(found.differences) / math.sqrt(50)
    assert found.estimate.mean == pytest.approx(0.22, abs=0.005 + 4 * error)
    assert effect(log, NONE, FULL).differences.tolist() == (-found.differences).tolist()


def test_a_run_is_interpolated_where_only_its_partner_was_measured():
    log = play(until="success >= 0.95")
    pairs = effect(log, FULL, NONE, cutoff=0.95).pairs.rows()
    between = [p for p in pairs if p["step"] not in successes(p["control_run"])]
    assert between
    for pair in between:
        known, step = successes(pair["control_run"]), pair["step"]
        assert step == log.run(pair["treatment_run"]).games
        before, after = max(s for s in known if s < step), min(s for s in known if s > step)
        share = (step - before) / (after - before)
        assert pair["control"] == pytest.approx((1 - share) * known[before] + share * known[after])


def test_conditions_are_paired_within_each_swept_setting():
    log = play(conditions={"a": {}, "b": {}}, sweep={"agents": [3, 5]}, repeats=2)
    found = effect(log, "a", "b", cutoff=0.6)
    assert found.pairs["agents"] == [3, 3, 5, 5]
    assert found.differences.tolist() == [0, 0, 0, 0]


def test_a_part_is_chosen_by_its_name():
    log = play(sweep={"inhibition": ["lateral", "none"]}, repeats=2)
    found = effect(log, {"inhibition": "none"}, {"inhibition": "lateral"}, cutoff=0.6)
    assert (found.pairs["treatment_run"], found.pairs["control_run"]) == ([3, 4], [1, 2])


def test_pairs_that_never_get_there_are_counted_and_not_averaged():
    found = effect(play(games=50), FULL, NONE)
    assert np.isnan(found.differences).all()
    assert found.estimate.mean is None
    assert "0 of 6 pairs" in repr(found)


def test_runs_without_a_partner_are_mentioned(capsys):
    log = play(conditions={"a": {"repeats": 2}, "b": {}}, sweep={}, games=100)
    assert effect(log, "a", "b").pairs.height == 2
    assert "4 runs are left out" in capsys.readouterr().err


def test_what_cannot_be_compared_is_refused():
    log = play(until="success >= 0.6", sweep={"feedback.lambda": [1, 0], "agents": [3, 4]})
    for sides, options, message in [
        ((FULL, NONE), {}, "stopped by success >= 0.6 before success reached 0.99"),
        ((FULL, {"agents": 3}), {}, "in both"),
        ((FULL, NONE | {"agents": 3}), {}, "Say which agents"),
        ((FULL, {"feedback.lamda": 0}), {}, 'Did you mean "feedback.lambda"'),
        ((FULL, {"feedback.lambda": 0.5}), {}, "Choose from: 0.0, 1.0"),
        ((FULL, NONE), {"measure": "sucess"}, 'Did you mean "success"'),
        ((FULL, NONE), {"cutoff": math.nan}, "must be a number"),
    ]:
        with pytest.raises(BadInput, match=message):
            effect(log, *sides, **options)
