"""The ways in for a plugin, and the `plugins` command."""

import os
import shlex
from pathlib import Path

import attrs
import pytest

from whorf.kernel import BadInput
from whorf.lab import RunsFailed, check_plugin, open_log, plugin_checking, run
from whorf.lab.own_code import load_file
from whorf.lab.scaffolding import kinds

RULE = """
import attrs
from whorf.kernel import hookimpl

@attrs.frozen
class Mine:
    "Go to one level."

    level: float = 0.75
    "That level."

    def update(self, use):
        return {}

@hookimpl
def register_update_rules():
    return {{"mine": Mine}}
"""
SAME = "--set", "seed=1", "--set", "games=200", "--set", "update=mine"


def write(path, answer="self.level if use.reinforce else 0.0"):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(RULE.format(answer))


@pytest.fixture(autouse=True)
def _brief_timing(monkeypatch):
    monkeypatch.setattr(plugin_checking, "_TIMED", 0.001)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lay out a package as pip would."""
    monkeypatch.delenv("WHORF_IGNORE_INSTALLED")
    (site := tmp_path / "site").mkdir()

    def install(name, text):
        (site / f"{name}.py").write_text(text)
        (info := site / f"{name}-1.0.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[whorf]\n{name} = {name}\n")
        monkeypatch.syspath_prepend(site)

    return install


def test_the_four_ways_in_give_the_same_games(whorf, install):
    write("study/mine.py")
    Path("study/study.toml").write_text('plugins = ["mine.py"]')
    run("guessing", seed=1, games=200, update=load_file(Path("study/mine.py")).Mine())
    assert whorf("run", "guessing", "--plugin", "study/mine.py", *SAME).code == 0
    assert whorf("run", "study/study.toml", *SAME).code == 0
    install("whorf_mine", Path("study/mine.py").read_text())
    assert whorf("run", "guessing", *SAME).code == 0
    log = open_log("whorf.db")
    first, *others = ((r.played(), r.state().table("lexicon")) for r in map(log.run, log.numbers))
    assert others == [first] * 3
    assert 0.75 in first[1]["strength"]
    assert (
        "self.level if use.reinforce"
        in log.store.material(log.run().recipe.parts["update"].text).value
    )


def test_an_edit_to_a_plugin_or_to_its_neighbour_takes_effect_at_once():
    def strongest():
        state = run("guessing", seed=1, games=100, update="mine", plugins=["mine.py"]).run().state()
        return max(state.table("lexicon")["strength"])

    for level in (0.8, 0.9):
        write("mine.py", level)
        os.utime("mine.py", (0, 0))
        assert strongest() == level
    Path("mine.py").write_text("import shared\n" + RULE.format("shared.level()"))
    for level in (0.6, 0.7):
        Path("shared.py").write_text(f"def level(): return {level}")
        os.utime("shared.py", (0, 0))
        assert strongest() == level


def test_a_broken_installed_plugin_stops_only_the_runs_that_need_it(whorf, install):
    install("whorf_broken", "import absent_library")
    fine, needy = whorf("run", "guessing", "--set", "games=10"), whorf("run", "guessing", *SAME)
    assert (fine.code, needy.code) == (0, 2)
    assert "whorf_broken" in fine.err
    assert "absent_library" in fine.err
    assert "whorf_broken" in needy.err.partition("Error:")[2]


def test_two_plugins_that_claim_one_name_are_both_named(whorf):
    write("a/first.py")
    write("b/second.py")
    result = whorf("run", "guessing", "--plugin", "a/first.py", "--plugin", "b/second.py", *SAME)
    assert result.code == 2
    assert "first.py" in result.err
    assert "second.py" in result.err


def test_a_plugin_file_with_a_mistake_gets_its_own_line(whorf):
    Path("mine.py").write_text("x = 1\ny = undefined\n")
    result = whorf("run", "guessing", "--plugin", "mine.py")
    assert result.code == 2
    assert "y = undefined" in result.err
    assert "registry" not in result.err


def test_a_misspelt_hook_is_pointed_out(whorf):
    Path("mine.py").write_text(RULE.format(0.5).replace("update_rules", "update_rule"))
    assert '"register_update_rules"?' in whorf("run", "guessing", "--plugin", "mine.py", *SAME).err


def test_a_failing_rule_gives_exit_status_1_and_the_other_runs_finish(whorf):
    write("mine.py", "1 / (self.level - 1) if use.step > 50 else 0.5")
    result = whorf("run", "guessing", "--plugin", "mine.py", *SAME, "--sweep", "update.level=1,3")
    assert result.code == 1
    assert 'mine.py", line 13' in result.err
    assert open_log("whorf.db").runs()["status"] == ["failed", "finished"]


@pytest.mark.parametrize("kind", kinds())
def test_a_new_plugin_passes_the_commands_in_its_own_docstring(whorf, kind):
    assert whorf("plugins", "new", kind, "first-try").code == 0
    commands = [
        line for line in Path("first_try.py").read_text().splitlines() if line[:6] == "whorf "
    ]
    assert len(commands) >= 2
    for command in commands:
        result = whorf(*shlex.split(command.replace("repeats=20", "repeats=1"))[1:])
        assert result.code == 0, result.out + result.err
    assert whorf("plugins", "new", kind, "first-try").code == 2


def test_list_shows_origin_settings_defaults_and_descriptions(whorf):
    write("mine.py")
    parts = whorf("plugins", "list", "--plugin", "mine.py", "--json").json["parts"]
    (mine,) = (part for part in parts if part["name"] == "mine")
    assert (mine["kind"], mine["origin"], mine["description"]) == (
        "update",
        "mine.py",
        "Go to one level.",
    )
    assert mine["settings"] == [{"name": "level", "default": 0.75, "description": "That level."}]
    assert all(p["description"] and all(s["description"] for s in p["settings"]) for p in parts)
    assert "level = 0.75" in whorf("plugins", "list", "update", "--plugin", "mine.py").out


@pytest.mark.parametrize(
    ("answer", "code", "said"),
    [
        ("{True: 0.6, False: 0.1}.get(use.reinforce, str(self))", 0, "mine.py, line 13"),
        ("1 / (1 - use.strength)", 1, "ZeroDivisionError"),
        ("__import__('time').perf_counter() % 1", 1, "repeatable  no"),
    ],
)
def test_check_says_what_is_wrong(whorf, answer, code, said):
    write("mine.py", answer)
    result = whorf("plugins", "check", "mine.py")
    assert (result.code, said in result.out) == (code, True), result.out
    assert bool(check_plugin("mine.py", timed=False)) == (code == 0)


@attrs.frozen
class Entries:
    fails_at: int = -1

    def measure(self, state):
        assert state.step != self.fails_at
        return sum(len(agent.lexicon) for agent in state.agents) / state.size


@attrs.frozen
class Wins:
    windowed = True

    def measure(self, state):
        return state.outcomes["success"] / 10 if state.step else None


def test_a_measure_can_be_plain_python_over_the_state():
    measures = ["lexicon_size", "success_rate", Entries(), Wins()]
    found = run("guessing", seed=1, games=500, measures=measures).run().measures()
    assert (found["Entries"], found["Wins"]) == (found["lexicon_size"], found["success_rate"])


def test_a_measure_that_fails_ends_the_run_there():
    with pytest.raises(RunsFailed, match=r"(?s)step 30, the measure.*assert state.step") as failed:
        run("guessing", measures=[Entries(fails_at=30)])
    assert failed.value.log.run().games == 30


def test_a_strangers_game_that_goes_out_of_bounds_or_will_not_compile_gets_its_line(whorf):
    whorf("plugins", "new", "game", "vowels")
    text, line = Path("vowels.py").read_text(), "    own = get(game.vowel, hearer, 0, 0, 0.0)"
    Path("vowels.py").write_text(
        text.replace(line, line.replace("hearer", "hearer + (game.step > 40)"))
    )
    with pytest.raises(RunsFailed, match=r"(?s)hearer \+ \(game.step.*IndexError") as failed:
        run("vowels", plugins=["vowels.py"])
    assert failed.value.log.run().state().step >= 40
    Path("vowels.py").write_text(text.replace(line, line.replace("vowel", "vowl")))
    with pytest.raises(BadInput, match=r"vowels.py, line \d+: own = get\(game.vowl"):
        run("vowels", plugins=["vowels.py"])
