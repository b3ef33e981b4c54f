"""What an experiment's settings come to, and what the command says of them."""

import re
from pathlib import Path

import attrs
import pytest

from whorf.kernel import BadInput
from whorf.lab import check_plugin, new_plugin, planning, preparing, run
from whorf.lab.experiment import gather
from whorf.lab.terminal_plot import draw_curves
from whorf.plugins.lexicon.update import RescorlaWagner


def settings(result, key):
    return [each["settings"][key] for each in result.json["runs"]]


def test_a_later_sweep_replaces_an_earlier_one_however_it_is_spelled(whorf):
    Path("a.toml").write_text('games = 5\n[sweep]\ninhibition = ["none"]\nagents = [3, 4]')
    result = whorf("run", "a.toml", "--sweep=inhibition.use=lateral,none", "--json")
    assert settings(result, "inhibition.use") == ["lateral", "lateral", "none", "none"]


def test_a_value_that_is_swept_twice_is_pointed_out(whorf):
    said = whorf("run", "guessing", "--set=games=5", "--sweep=agents=3,4,4.0").err
    assert "agents repeats the value 4" in said


def test_a_setting_that_a_swept_rule_does_not_inherit_is_pointed_out(whorf):
    new_plugin("update", "mine")
    both = "run", "guessing", "--plugin=mine.py", "--sweep=update=rescorla-wagner,mine", "--json"
    result = whorf(*both, "--set=games=5", "--set=update.rate=0.1")
    assert settings(result, "update.rate") == [0.1, 0.3]
    assert result.err.count('update.rate does not carry over to "mine"') == 1
    result = whorf(*both, "--set=games=5", "--sweep=update.rate=0.1")
    assert settings(result, "update.rate") == [0.1, 0.1]
    assert "carry over" not in result.err


def test_a_share_that_comes_to_nobody_is_pointed_out(whorf):
    said = whorf("run", "guessing", "--set=games=5", "--sweep=groups.few.share=0,0.04,0.05").err
    assert re.findall("groups.few is empty.*", said) == [
        "groups.few is empty: 0.04 of 10 rounds to 0."
    ]


def test_a_setting_is_never_converted_twice():
    @attrs.frozen
    class Percent:
        rate: float = attrs.field(default=30, converter=lambda percent: percent / 100)

        def update(self, use):
            return use.strength + self.rate

    with pytest.raises(BadInput, match=r"update\.rate has a converter"):
        run("guessing", update=Percent(30))


def test_a_measure_does_not_hide_the_count_of_runs(whorf):
    named = '--set=measures=[{use="success", name="n"}]'
    assert re.search(r"\nn +measures\.n", whorf("run", "guessing", "--set=games=5", named).out)


def test_the_terminals_curve_puts_a_value_in_the_row_nearest_to_it(capsys):
    @attrs.frozen
    class Jump:
        def measure(self, state):
            return 0.76 if state.step else 0.04

    draw_curves(run("guessing", games=500, measures=[Jump()]), "Jump")
    rows = dict(re.findall(r"^ *([\d.]+) \| (.*)$", capsys.readouterr().out, re.MULTILINE))
    assert list(rows) == ["0.8", "0.7", "0.6", "0.5", "0.4", "0.3", "0.2", "0.1", "0"]
    assert (rows["0.8"][-1], rows["0"][0]) == ("*", "*")


def test_a_large_sweep_builds_each_shape_once_in_whatever_order_they_come(monkeypatch):
    built, begin = [], preparing.begin
    monkeypatch.setattr(planning, "MANY", 2)
    monkeypatch.setattr(preparing, "begin", lambda *args: built.append(args[0]) or begin(*args))
    sweep = {"update.rate": [0.1, 0.2, 0.3], "seed": [1, 2], "agents": [3, 4]}
    plan = planning.Plan(gather("guessing", {"sweep": sweep}), 1, True)
    assert [setup.agents for setup in built] == [3, 4]
    assert [each.recipe.settings["agents"] for each in plan.settings] == [3, 4] * 6


def test_every_setting_of_a_rule_is_vetted_however_many_there_are(monkeypatch):
    @attrs.frozen
    class Counting:
        counts: bool = False
        calls: list = attrs.field(factory=list, init=False)

        def update(self, use):
            self.calls.extend([1] * self.counts)
            return 0.5

    monkeypatch.setattr(preparing, "_VETTED_IN_FULL", 1)
    with pytest.raises(BadInput, match="keeps state"):
        run("guessing", update=Counting, sweep={"update.counts": [False, True]}, compiled=False)


def test_a_plugin_that_no_run_uses_is_pointed_out(whorf):
    new_plugin("update", "mine")
    loaded = "run", "guessing", "--set=games=5", "--plugin=mine.py"
    assert "--set update=mine" in whorf(*loaded).err
    assert "mine" not in whorf(*loaded, "--set=groups.a.agents=1", "--set=groups.a.update=mine").err
    Path("mine.py").write_text(Path("mine.py").read_text().replace("@hookimpl", ""))
    assert "mine.py names no part" in whorf(*loaded).err


def test_a_list_of_measures_survives_the_shell(whorf):
    result = whorf("run", "guessing", "--set=games=5", "--set=measures=[success_rate,success]")
    assert re.search("success_rate +success", result.out)


def test_a_log_given_as_an_experiment_is_not_to_be_saved_as_text(whorf):
    run("guessing", games=5)
    assert "use -o whorf.db" in whorf("run", "whorf.db").err


def test_agents_and_steps_can_be_typed_as_they_are_printed(whorf):
    Path("friends.csv").write_text("source,target\nann,bob\nbob,cy\n")
    run("guessing", games=1200, network="friends.csv")
    for command in ("replay --step", "audit --to", "plot --from"):
        name, step = command.split()
        plain = whorf(name, "whorf.db", step, 1000, "--agent", 1, "--json")
        for typed in "1,000", "1e3":
            assert whorf(name, "whorf.db", step, typed, "--agent", "bob", "--json") == plain
        assert plain.code == 0
    steps = "diff", "whorf.db", "1@0", "1@900", "--agent"
    assert whorf(*steps, "cy") == whorf(*steps, 2) != whorf(*steps, 1)
    assert 'Did you mean "ann"?' in whorf("audit", "whorf.db", "--agent", "anne").err


def test_a_game_that_draws_behind_the_seeds_back_is_refused(whorf):
    game = new_plugin("game", "vowels")
    game.write_text(
        "import numpy\n" + game.read_text().replace("uniform(game.choices)", "numpy.random.rand()")
    )
    result = whorf("run", "vowels", "--plugin", game)
    assert result.code == 2
    assert "Vowels draws from `numpy.random`" in result.err


def test_a_rule_that_assigns_to_its_record_runs_as_python(capsys):
    @attrs.frozen
    class Decaying:
        def update(self, use):
            use.strength *= 0.9
            return use.strength + 0.2 * use.reinforce

    assert run("guessing", games=5, update=Decaying()).run().recipe.parts["update"].form == "python"
    assert "it assigns to its record" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("play = staticmethod(play)", "play = play", "Vowels.play needs @staticmethod"),
        ('value="height"),)', 'value="height"))', "declare its tables as a tuple"),
        ("@attrs.frozen(kw_only=True)\n", "", "put @attrs.frozen above it"),
    ],
)
def test_a_slip_in_a_games_class_is_named(whorf, old, new, said):
    game = new_plugin("game", "vowels")
    game.write_text(game.read_text().replace(old, new))
    assert said in whorf("run", "vowels", "--plugin", game).err


def test_a_subclass_does_not_play_with_its_parents_default():
    class Slow(RescorlaWagner):
        rate = 0.01

    with pytest.raises(BadInput, match=r"put @attrs\.frozen above it"):
        run("guessing", update=Slow)


def test_a_measure_is_checked_in_the_game_that_it_comes_with():
    game = new_plugin("game", "vowels")
    game.write_text(game.read_text() + MEASURE)
    report = check_plugin(game)
    assert report, report


MEASURE = """
@attrs.frozen
class Highest:
    def measure(self, state):
        return max(state.table("vowel")["height"])
"""
