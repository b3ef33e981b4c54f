"""Playing one game on a state that a test makes up, through the game's own Python."""

import numpy as np

from whorf.kernel import put
from whorf.kernel.draws import restart
from whorf.kernel.run import Checkpoint, Run
from whorf.lab.choosing import Chooser
from whorf.lab.experiment import nest
from whorf.lab.preparing import Preparer
from whorf.lab.registry import Registry
from whorf.lab.resolving import resolve

WORDS = {name: -1 - index for index, name in enumerate("abcdef")}


def live_run(game, seed=1, start=None, plugins=(), **settings):
    preparer = Preparer()
    variant = resolve(Chooser(Registry(plugins)), None, [nest({"game": game, **settings})])
    return Run(preparer.prepare(variant)[0], seed, preparer.compiler, start)


def scene_for(**wanted):
    return lambda row: all(getattr(row, name) == value for name, value in wanted.items())


class Table:
    def __init__(self, game, **settings):
        self._new = lambda: live_run(game, start=Checkpoint(words=WORDS), **settings)
        self._given = []

    def give(self, agent, table, entries):
        self._given += [(agent, table, keys, value) for keys, value in entries.items()]

    def play(self, speaker, hearer, when):
        """At the first step whose draws give the encounter that `when` wants."""
        self._run = run = self._new()
        game, labels = run.game, run.state().names.labels["category"]
        for step in range(1, 100):
            for table in game.tables:
                table.shelves["held"] = 0
            for agent, table, keys, value in self._given:
                category, word = keys if isinstance(keys, tuple) else (keys, None)
                put(
                    getattr(game, table),
                    agent,
                    labels.index(category),
                    WORDS.get(word, 0),
                    value,
                    0,
                )
            game.step = step
            with np.errstate(over="ignore"):
                restart(game.streams, game.stream_keys, step)
                outcome = game.play(game, speaker, hearer)
            if when(game.row):
                return run.story.outcomes[outcome].name
        raise AssertionError("the encounter was never drawn")

    def state(self):
        return self._run.state()
