"""What every game must do, a stranger's too. A game that is registered is tested."""

import csv
import shutil

import pytest
from logs import OWN_GAME, digests, games, measures, state

from whorf.kernel.draws import derive
from whorf.kernel.parts import GAME
from whorf.lab import audit, export, fork, measure, open_log, resume, run
from whorf.lab.choosing import Chooser
from whorf.lab.preparing import Preparer
from whorf.lab.registry import Registry
from whorf.lab.resolving import resolve

GAMES, SEED = 1200, 5
QUIETLY = {"plugins": [OWN_GAME], "jobs": 1}


@pytest.fixture(scope="module", params=[each.name for each in Registry([OWN_GAME]).offers(GAME)])
def played(request, tmp_path_factory):
    return request.param, play(request.param, log=tmp_path_factory.mktemp("game") / "a.db").path


@pytest.fixture
def game(played):
    """Its name. Run 1 of whorf.db is an uninterrupted run of it."""
    name, log = played
    shutil.copy(log, "whorf.db")
    return name


def play(game, **settings):
    return run(game, **{"games": GAMES, "seed": SEED, **QUIETLY, **settings})


def test_replay_equals_the_live_state(game):
    chooser, preparer = Chooser(Registry([OWN_GAME])), Preparer()
    setup, _ = preparer.prepare(resolve(chooser, None, [{"game": game, "games": GAMES}]))
    live, logged = preparer.begin(setup, derive(SEED, 0)), open_log("whorf.db").run(1)
    for step in (0, 1, 37, 555, GAMES):
        live.advance(step)
        assert live.step == step
        for table in logged.story.tables:
            assert logged.state(step).table(table.name) == live.state().table(table.name)
    assert len(live.state().entries)


def test_a_run_that_is_stopped_and_resumed_equals_one_that_is_not(game):
    play(game, games=7)
    for total in (300, 733, GAMES):
        resume("whorf.db", 2, games=total, **QUIETLY)
    assert (games(2), state(2)) == (games(1), state(1))
    assert set(measures(1)) < set(measures(2))
    assert len(set(digests().values())) == 1


def test_an_unchanged_fork_equals_its_parent(game):
    for step in (0, 1, 555, GAMES):
        (number,) = fork("whorf.db", 1, step, **QUIETLY).numbers
        assert (games(number), state(number), measures(number)) == (games(1), state(1), measures(1))
    assert len(set(digests().values())) == 1


def test_a_fork_with_fresh_draws_shares_only_the_past_and_reruns(game):
    fork("whorf.db", 1, 555, seed=6, **QUIETLY)
    assert games(2)[:555] == games(1)[:555]
    assert state(2, 555) == state(1, 555)
    assert games(2)[555:] != games(1)[555:]
    assert len(set(digests(rerun=True, plugins=OWN_GAME).values())) == 2


def test_a_run_without_its_games_gets_them_back(game):
    play(game, keep="measures", games=733)
    resume("whorf.db", 2, games=GAMES, **QUIETLY)
    assert set(measures(1)) < set(measures(2))
    fork("whorf.db", 2, 0, keep="games", **QUIETLY)
    assert games(3) == games(1)
    found = digests(rerun=True, plugins=OWN_GAME)
    assert found[3] == found[1]


def test_a_measure_taken_afterwards_equals_one_taken_live(game):
    play(game, measures=[])
    usual = open_log("whorf.db").run(1).settings["measures"]
    for each in usual:
        measure("whorf.db", each, 2, plugins=OWN_GAME)
    assert measures(2) == measures(1) != []
    assert digests()


def test_folding_an_audit_gives_the_replayed_state(game):
    logged, held = open_log("whorf.db").run(1), {}
    for change in audit("whorf.db", 1, agent=3):
        entry = change["table"], *change["key"].values()
        assert held.pop(entry, None) == change["before"]
        if change["after"] is not None:
            held[entry] = change["after"]
    tables = logged.state().agent(3).tables()
    rows = ((name, *row.values()) for name, table in tables.items() for row in table.rows())
    assert held == {row[:-1]: row[-1] for row in rows} != {}


def test_it_exports(game):
    def exported(what):
        export("whorf.db", what, f"{what}.csv")
        with open(f"{what}.csv", encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    assert [(int(g["step"]), int(g["speaker"])) for g in exported("games")] == [
        row[:2] for row in games(1)
    ]
    logged = open_log("whorf.db").run(1)
    assert len(exported("changes")) == sum(map(len, logged.changes(0, GAMES)))
    assert len(exported("state")) == len(logged.state().entries)
    assert len(exported("measures")) == len(measures(1))
