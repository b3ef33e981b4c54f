"""The base of every game whose population can have a structure, and a turnover."""

from typing import Any, ClassVar, Literal

import attrs
import numpy as np

from ...kernel import (
    Cause,
    Game,
    Stage,
    Struct,
    Table,
    below,
    between,
    draw_pair,
    entries,
    get,
    put,
    remove,
)
from .network import NETWORK, build_network, draw_edge, edge_in_turn
from .starting import START, build_start, endow

GENERATION = Table("generation", (), "generation")


def start(game: Struct) -> None:
    for agent in range(game.agents):
        game.born(game, agent)
        endow(game, agent)


def turn_over(game: Struct) -> None:
    """After every `turnover_every` games, a newcomer takes a random agent's place."""
    if game.turnover_every and game.step > 1 and (game.step - 1) % game.turnover_every == 0:
        agent = below(game.departures, game.agents)
        generations = game.tables[game.generation_table]
        for index in range(len(game.tables)):
            if index != game.generation_table:
                forget_all(game, game.tables[index], agent)
        earlier = get(generations, agent, 0, 0, 1.0)
        put(generations, agent, 0, 0, earlier + 1, game.cause.arrive)
        game.born(game, agent)
        if game.inherits[game.group_of[agent]]:
            endow(game, agent)


def forget_all(game: Struct, table: Struct, agent: int) -> None:
    held = entries(table, agent)
    for index in range(len(held) - 1, -1, -1):
        remove(table, agent, held[index].key, held[index].subkey, game.cause.leave)


def meet(game: Struct) -> tuple[int, int]:
    if not game.network.complete:
        if game.round_robin:
            return edge_in_turn(game.network, game.step - 1)
        first, second = draw_edge(game.network, game.encounters)
    elif game.round_robin:
        turn = (game.step - 1) % (game.agents * (game.agents - 1))
        speaker, other = turn // (game.agents - 1), turn % (game.agents - 1)
        return speaker, other + (other >= speaker)
    else:
        first, second = draw_pair(game.encounters, game.agents)
    return (second, first) if game.hearer_first else (first, second)


@attrs.frozen(kw_only=True)
class PopulationGame(Game):
    pairing: Literal["speaker-first", "hearer-first", "round-robin"] = "speaker-first"
    """Who is drawn first. Round-robin takes every ordered pair in turn."""
    turnover_every: int = attrs.field(default=0, validator=between(0))
    """Replace a random agent by a newcomer after every so many games. 0 is never."""

    parts: ClassVar = {NETWORK: "complete", START: "empty"}
    causes: ClassVar = (
        Cause("start", "given"),
        Cause("leave", "forget"),
        Cause("arrive", "replace"),
    )

    start = staticmethod(start)
    between = staticmethod(turn_over)
    meet = staticmethod(meet)

    @staticmethod
    def born(game: Struct, agent: int) -> None:
        """Give a founder or a newcomer whatever every agent begins with."""

    def inherits(self) -> bool:
        """Whether a newcomer in this game's group gets its predecessor's starting state."""
        return False

    def build(self, stage: Stage) -> dict[str, Any]:
        return {
            "born": self.born,
            "round_robin": self.pairing == "round-robin",
            "hearer_first": self.pairing == "hearer-first",
            "departures": stage.stream("departures"),
            "generation_table": stage.add_table(GENERATION) if self.turnover_every else -1,
        }

    def populate(self, stage: Stage) -> dict[str, Any]:
        games: list[Any] = [group.game for group in stage.setup.groups]
        return {
            "network": build_network(stage, self.pairing),
            "starting": build_start(stage),
            "inherits": np.array([game.inherits() for game in games]),
        }
