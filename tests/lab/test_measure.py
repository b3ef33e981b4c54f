import math
from pathlib import Path

import attrs
import pytest
from logs import OWN_GAME, cut, digests, games, measures, sql

from whorf.kernel import BadInput, RunFailed
from whorf.lab import fork, measure, resume, run


@attrs.frozen
class Strong:
    above: float = 0.5

    def measure(self, state):
        table = state.table("lexicon")
        held = zip(table["word"], table["strength"], strict=True)
        return sum(len(word) for word, strength in held if strength > self.above) or None


def play(**settings):
    return run("guessing", **{"games": 1005, "seed": 3, "jobs": 1, "game.noise": 0.2} | settings)


@pytest.mark.parametrize("keep", ["games", "measures"])
@pytest.mark.parametrize("what", ["success", "success_rate", Strong(0.6)], ids=str)
def test_it_equals_the_measure_taken_live_through_extensions_and_forks(keep, what):
    for number, listed in ((1, [what]), (3, [])):
        play(measures=listed, keep=keep)
        resume("whorf.db", number, games=8201, plugins=Strong)
        changes = {"feedback.lambda": 0.0, "measure_every": 700, "plugins": Strong}
        fork("whorf.db", number, 1234, **changes)
    before = digests()
    measure("whorf.db", what, [3, 4])
    assert (measures(3), measures(4)) == (measures(1), measures(2))
    assert digests(rerun=True, plugins=Strong) == before


def test_it_reads_like_any_other(whorf):
    play()
    (found,) = whorf("measure", "whorf.db", "success_rate", "--json").json["runs"]
    outcomes = [game[3] for game in games(1)[1000:]]
    assert found["measures"]["success_rate"] == outcomes.count("success") / 5
    assert "success_rate" in whorf("runs", "whorf.db").out
    assert "already" in whorf("measure", "whorf.db", "success_rate").err


def test_it_fills_only_the_steps_that_lack_it():
    play(games=9000, measures=["success", "success_rate"])
    play(games=9000, measures=["success"])
    cut(2, 8192)
    measure("whorf.db", "success_rate")
    resume("whorf.db")
    fork("whorf.db", 2, 5000, measures=["success", "success_rate"])
    measure("whorf.db", "success_rate")
    assert measures(3) == measures(2) == measures(1)
    assert digests(rerun=True)


def test_one_name_never_means_two_things():
    play(measures=[{"use": Strong, "name": "strong"}])
    with pytest.raises(BadInput, match="other code or settings"):
        measure("whorf.db", Strong, name="strong", above=0.9)
    assert measure("whorf.db", Strong, above=0.9).names == ["Strong(above=0.9)"]
    with pytest.raises(BadInput, match="other code or settings"):
        measure("whorf.db", "success", name="Strong(above=0.9)")


def test_a_measure_of_the_state_needs_no_other_plugin(whorf):
    run("drift", games=20, seed=1, plugins=[OWN_GAME])
    Path("top.py").write_text(
        "import attrs\nfrom whorf.kernel import hookimpl\n@attrs.frozen\nclass Top:\n  k: int = 1\n"
        "  def measure(self, state): return self.k * state.outcomes['kept']\n"
        "@hookimpl\ndef register_measures(): return {'top': Top}\n"
    )
    result = whorf("measure", "whorf.db", "top", "--plugin", "top.py", "--set", "k=2", "--json")
    kept = [game[3] for game in games(1)[10:]].count("kept")
    assert result.json["runs"][0]["measures"]["top(k=2)"] == 2 * kept
    assert "is not loaded" in whorf("measure", "whorf.db", "success_rate").err


def test_runs_of_other_games_are_left_alone_unless_named(whorf):
    play(measures=[])
    run("weights", games=20, seed=1)
    result = whorf("measure", "whorf.db", "success", "--json")
    assert ([each["run"] for each in result.json["runs"]], "Left alone" in result.err) == (
        [1],
        True,
    )
    assert "another game" in whorf("measure", "whorf.db", "success", "--run", 2).err
    assert 'Did you mean "success"' in whorf("measure", "whorf.db", "sucess").err


@attrs.frozen
class Brittle:
    def measure(self, state):
        return 1 / (state.step - 500)


def test_one_that_fails_says_where_and_stores_nothing():
    play()
    with pytest.raises(RunFailed, match=r"(?s)step 500 of run 1.*ZeroDivisionError"):
        measure("whorf.db", Brittle)
    assert measures(1, "Brittle") == sql("SELECT * FROM later_measures") == []


@attrs.frozen
class Endless:
    def compute(self, game):
        return 1.0 if game.step < 500 else math.inf


def test_one_that_reads_the_game_says_where_it_failed_too():
    play()
    with pytest.raises(RunFailed, match='at step 500 of run 1, the measure "Endless" returned inf'):
        measure("whorf.db", Endless)
