"""A stranger's rule: what it can see, that it means what its Python means, and how it fails."""

import math
import random
import sqlite3
from collections import Counter
from pathlib import Path

import attrs
import numpy as np
import pytest

from whorf.kernel import BadInput, Notes
from whorf.lab import RunsFailed, check_plugin, run
from whorf.lab.own_code import load_file
from whorf.lab.registry import Registry
from whorf.plugins.lexicon import (
    FEEDBACK,
    INHIBITION,
    UPDATE,
    Bayesian,
    Candidate,
    Frequency,
    Linear,
    Use,
)

examples = load_file(Path(__file__).parents[2] / "docs/examples/rules.py")


def play(**settings):
    return run("guessing", **{"seed": 1, "games": 600} | settings).run()


def history(logged):
    return dict(logged.played()), dict(logged.state().table("lexicon"))


def form(logged, kind="update"):
    return logged.recipe.parts[kind].form


def uses(logged):
    """The reinforcements and inhibitions of entries that were used."""
    return [
        change
        for cause in ("reinforce", "inhibit")
        for change in logged.audit(table="lexicon", cause=cause)
    ]


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("update", name)
        for name in ("ByRole", "Practised", "Ageing", "Inattentive", "Fading", "Wary", "Shaped")
    ]
    + [("inhibition", "Proportional"), ("feedback", "Ramp")],
)
def test_each_example_runs_compiled_and_as_its_python_does(kind, name):
    rule = {kind: getattr(examples, name)()}
    compiled, python = play(**rule), play(**rule, compiled=False)
    assert (form(compiled, kind), form(python, kind)) == ("compiled", "python")
    assert compiled.played() == python.played()
    assert history(compiled)[1]["strength"] == pytest.approx(history(python)[1]["strength"])
    assert history(compiled) != history(play())


@pytest.mark.parametrize(
    "rule", [o.part for kind in (UPDATE, INHIBITION, FEEDBACK) for o in Registry().offers(kind)]
)
def test_the_built_in_rules_pass_the_check_that_strangers_get(rule):
    report = check_plugin(rule, timed=False)
    assert report, report
    assert report.trials[0].compiled


def test_a_rule_is_told_the_agents_role():
    changes = uses(play(update=examples.ByRole(speaker=0.1, hearer=0.4)))
    rates = {"speaker": set(), "hearer": set()}
    for c in (c for c in changes if c["after"] is not None):
        target = c["cause"] == "reinforce"
        rates[c["role"]].add(round((c["after"] - c["before"]) / (target - c["before"]), 6))
    assert rates == {"speaker": {0.1}, "hearer": {0.4}}


def test_notes_are_logged_tables_that_go_with_their_entry():
    logged, counted = play(update=examples.Practised(), games=1500), Counter()
    for change in logged.audit(table="lexicon"):
        entry = change["agent"], *change["key"].values()
        counted[entry] += change["cause"] in ("reinforce", "inhibit")
        if change["after"] is None:
            del counted[entry]
    agents = logged.state().agents
    assert {(a.number, *key): n for a in agents for key, n in a.uses.items()} == dict(counted)
    assert all(agent.uses.keys() == agent.lexicon.keys() for agent in agents)


def test_age_is_kept_only_for_a_rule_that_reads_it():
    logged = play(update=examples.Ageing())
    met = Counter(logged.played()["speaker"] + logged.played()["hearer"])
    assert {agent.number: agent.age for agent in logged.state().agents} == met
    assert "age" not in [table.name for table in play().story.tables]


def test_a_rules_draws_are_uniform_and_disturb_no_encounter():
    logged = play(update=examples.Inattentive(chance=0.3), games=800, inhibition="none")
    successes = logged.played()["outcome"].count("success")
    reinforced = sum(change["cause"] == "reinforce" for change in uses(logged))
    assert reinforced == pytest.approx(0.3 * successes, abs=4 * math.sqrt(successes * 0.21))
    assert logged.played()["topic"] == play(games=800).played()["topic"]


def test_initial_sets_the_strength_of_new_entries():
    logged = play(update=examples.Wary())
    born = {(c["cause"], c["after"]) for c in logged.audit(table="lexicon") if c["before"] is None}
    assert born == {("invent", 0.6), ("adopt", 0.3)}


def test_rules_can_be_called_with_a_made_up_record():
    assert Frequency().update(Use(strength=3.0)) == 4
    assert Linear(0.25).score(Candidate(ontological=4.0, lexical=0.8)) == pytest.approx(3.2)
    use = Use(notes=Notes(observations=0.0))
    for use.reinforce in (True, True, False, True):
        use.strength = Bayesian().update(use)
    assert use.strength == pytest.approx((3 + 1) / (4 + 2))  # Laplace's rule of succession


@attrs.frozen
class Halving:
    n: int = 2
    mode: str = "naïve"

    def update(self, use):
        rate = 2**-self.n if self.mode == "naïve" else 1 / self.n
        return use.strength + rate * (use.reinforce - use.strength)


@attrs.frozen
class LooksUp:
    def update(self, use):
        return use.strength + 0.25 * (TARGETS[use.reinforce] - use.strength)


TARGETS = {True: 1.0, False: 0.0}


def test_powers_strings_and_dicts_mean_what_they_do_in_python(capsys):
    expected = history(play(update={"rate": 0.25, "forget_at": 0}))
    for rule in (Halving(), Halving(4, "other"), LooksUp()):
        logged = play(update=rule)
        assert history(logged) == expected
        assert form(logged) == ("python" if rule == LooksUp() else "compiled")
    (line,) = (line for line in capsys.readouterr().err.splitlines() if "slower" in line)
    assert "TARGETS[use.reinforce]" in line


def test_a_sweep_over_a_rules_settings_compiles_it_once():
    from whorf.kernel.compiler import compiling

    play(update=Halving())
    before = len(compiling._compiled)
    run(
        "guessing",
        games=10,
        update=Halving(),
        sweep={"update.n": [1, 3], "update.mode": ["a", "bc"]},
    )
    assert len(compiling._compiled) == before


@attrs.frozen
class Overflows:
    def update(self, use):
        big = int(use.step) * 2**62 * 4
        return 0.5 if big > 0 else 0.4


def test_where_the_two_forms_differ_python_is_used(capsys):
    logged = play(update=Overflows())
    assert (form(logged), set(history(logged)[1]["strength"])) == ("python", {0.5})
    assert "where Python gives 0.5" in capsys.readouterr().err


@attrs.frozen
class Breaks:
    how: int

    def update(self, use):
        zero = 0.0 * use.strength
        if use.step < 300:
            return use.strength
        if self.how == 0:
            return max(0.1, math.log(zero))
        if self.how == 1:
            return min(1.0, 1 / zero)
        if self.how == 2:
            return min(1.0, zero**-1)
        if self.how == 3:
            return math.nan
        if self.how == 4:
            return math.inf
        if self.how == 5:
            raise KeyError("my own")
        return None


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("how", "said"),
    [
        *enumerate(
            [
                "math.log(zero)",
                "1 / zero",
                "zero**-1",
                "returned nan",
                "returned inf",
                "my own",
                "`return` missing",
            ]
        )
    ],
)
def test_a_rule_that_fails_stops_the_run_at_that_game(how, said, compiled):
    with pytest.raises(RunsFailed) as failed:
        play(update=Breaks(how), compiled=compiled)
    logged, sound = failed.value.log.run(), play(update="none")
    assert form(logged) == ("compiled" if compiled else "python")
    assert (logged.status, 299 <= logged.games < 320) == ("failed", True)
    for word in (said, "Breaks", f"at step {logged.games + 1}", "for agent", "Use(strength=0.5"):
        assert word in str(failed.value)
    assert "kernel" not in str(failed.value)
    assert logged.played() == sound.played(1, logged.games)
    assert logged.state().table("ontology") == sound.state(logged.games).table("ontology")
    with sqlite3.connect("whorf.db") as db:
        assert db.execute("SELECT max(step) FROM guessing_games WHERE run = 1").fetchone() == (
            logged.games,
        )


@attrs.frozen
class FailsAhead:
    def score(self, category):
        return 1 / (101 - category.step)


def test_a_rule_that_fails_inside_a_measure_is_the_one_named():
    with pytest.raises(RunsFailed, match=r"(?s)step 100, the rule FailsAhead.*ZeroDivision"):
        play(feedback=FailsAhead())


@attrs.frozen
class Forgetful:
    def update(self, use):
        use.notes.count = 1.0
        return use.strength


def test_a_note_that_was_not_declared_is_not_dropped_in_silence():
    with pytest.raises(RunsFailed, match="declared it in `notes`"):
        play(update=Forgetful())


CALLS, generator = [0], np.random.default_rng(0)


@attrs.frozen
class Rarely:
    def update(self, use):
        return random.random() if use.step == 4321 else use.strength


@attrs.frozen
class Noisy:
    def update(self, use):
        return use.strength + 0 * np.random.normal()


@attrs.frozen
class Generates:
    def update(self, use):
        return generator.random()


@attrs.frozen
class Counts:
    def update(self, use):
        CALLS[0] += 1
        return 0.5 if CALLS[0] < 10**6 else 0.6


@attrs.define
class Remembers:
    last: float = 0.5

    def update(self, use):
        answer, self.last = self.last, use.strength
        return answer


@pytest.mark.parametrize("rule", [Rarely, Noisy, Generates, Counts, Remembers])
def test_a_rule_that_could_not_be_repeated_is_refused(rule):
    with pytest.raises(BadInput, match=f"{rule.__name__} .* `random`.* `notes`"):
        play(update=rule())
    assert not Path("whorf.db").exists()


def test_a_changed_global_helper_or_class_takes_effect_as_in_a_notebook():
    notebook = {"attrs": attrs, "__name__": "__notebook__"}
    rule = "@attrs.frozen\nclass Rule:\n    def update(self, use): return {}"
    cells = {
        "LEVEL = 0.7\ndef level(): return LEVEL\n" + rule.format("level()"): 0.7,
        "LEVEL = 0.8": 0.8,
        "def level(): return LEVEL + 0.125": 0.925,
        rule.format("0.6"): 0.6,
    }
    for cell, level in cells.items():
        exec(cell, notebook)
        logged = play(update=notebook["Rule"](), games=50)
        assert (form(logged), max(history(logged)[1]["strength"])) == ("compiled", level)


@attrs.frozen
class Debugged:
    def update(self, use):
        print("at", use.step)
        breakpoint()
        return use.strength


def test_uncompiled_a_rule_can_print_and_break_in_real_games_only(monkeypatch, capsys):
    stops = []
    monkeypatch.setattr("sys.breakpointhook", lambda: stops.append(1))
    play(update=Debugged(), compiled=False, games=40)
    steps = [float(line.split()[1]) for line in capsys.readouterr().out.splitlines()]
    assert len(stops) == len(steps) > 0
    assert steps == sorted(steps)


@attrs.frozen
class Clashes:
    notes = {"lexicon": 0.0}

    def update(self, use):
        return use.strength


def test_a_note_cannot_take_a_tables_name():
    with pytest.raises(BadInput, match='another table called "lexicon"'):
        play(update=Clashes(), compiled=False)
