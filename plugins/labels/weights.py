"""The weights game of Lewis & Lawry (2013), in any number of dimensions.

A speaker describes an element by a conjunction of labels, one for each dimension. The hearer rates
that assertion by its own weights, and shifts them if the rating falls short of its trust in the
speaker.
"""

import math
from typing import Any, ClassVar, Literal

import attrs
import numpy as np

from ...kernel import (
    PER_GROUP,
    BadInput,
    Cause,
    Column,
    Outcome,
    RunFailed,
    Stage,
    Struct,
    Table,
    ask,
    between,
    get,
    hookimpl,
    put,
    uniform,
)
from ..population import PopulationGame
from ..population.starting import check_entries
from .updates import WEIGHT_UPDATE
from .worlds import WORLD, build_world, draw_element

DIMENSION = Column("dimension")
_WEIGHTS = Table("weights", (DIMENSION,), "weight")


def draw_weights(game: Struct, agent: int) -> None:
    """Exponential draws, once scaled to sum to 1, are uniform on the simplex."""
    for dimension in range(len(game.proposed)):
        game.proposed[dimension] = -math.log(1 - uniform(game.births))
    set_weights(game, agent, game.cause.start)


def play(game: Struct, speaker: int, hearer: int) -> int:
    converse(game, speaker, hearer)
    accepted = game.row.rating > game.reliability[speaker]
    return game.outcome.accepted if accepted else game.outcome.doubted


def converse(game: Struct, speaker: int, hearer: int) -> None:
    draw_element(game.world, game.encounters, game.element)
    for dimension in range(len(game.element)):
        game.numbers[game.first_x + dimension] = game.element[dimension]
    rate_assertion(game, hearer)
    reweigh(game, speaker, hearer)


def fit_of(attribute: float) -> float:
    """The speaker asserts whichever fits better: the label, with μ = x, or its negation."""
    return max(attribute, 1 - attribute)


def rate_assertion(game: Struct, hearer: int) -> None:
    """Fill in all that the dimensions of the dialogue have in common."""
    dialogue, element = game.reweigh.record, game.element
    rating = total = best = second_best = 0.0
    worst = second_worst = 2.0
    for dimension in range(len(game.held)):
        fit = fit_of(element[dimension])
        weight = game.held[dimension] = get(game.weights, hearer, dimension, 0, 0.0)
        rating, total = rating + weight * fit, total + weight
        best, second_best = max(best, fit), max(second_best, min(best, fit))
        worst, second_worst = min(worst, fit), min(second_worst, max(worst, fit))
    if abs(total - 1) > 1e-6:
        raise RunFailed("a listener's weights on the world's dimensions do not sum to 1.")
    dialogue.best_fit, dialogue.best_is_tied = best, best == second_best
    dialogue.worst_fit, dialogue.worst_is_tied = worst, worst == second_worst
    dialogue.rating = game.row.rating = rating


def reweigh(game: Struct, speaker: int, hearer: int) -> None:
    rule, dialogue, moved = game.reweigh, game.reweigh.record, False
    dialogue.reliability, dialogue.random = game.reliability[speaker], uniform(rule.draws)
    dialogue.step, dialogue.dimensions = game.step, len(game.held)
    for dimension in range(len(game.held)):
        dialogue.dimension, dialogue.weight = dimension + 1, game.held[dimension]
        dialogue.fit = fit_of(game.element[dimension])
        if game.shows_speaker:
            dialogue.speaker_weight = get(game.weights, speaker, dimension, 0, 0.0)
        weight = game.proposed[dimension] = max(0.0, consult(game, hearer, dimension))
        moved |= weight != game.held[dimension]
    if moved:  # or scaling would stir the last bit of weights that are at rest
        set_weights(game, hearer, game.cause.reweigh)


def consult(game: Struct, agent: int, dimension: int) -> float:
    """Ask the agent's rule, and keep its notes."""
    rule, tables = game.reweigh, game.note_tables
    for note in range(len(tables)):
        default = game.note_defaults[note]
        rule.noted[note] = get(game.tables[tables[note]], agent, dimension, 0, default)
    weight = ask(rule, agent)
    for note in range(len(tables)):
        put(game.tables[tables[note]], agent, dimension, 0, rule.notes[note], game.cause.reweigh)
    return weight


def set_weights(game: Struct, agent: int, cause: int) -> None:
    """To `game.proposed`, scaled to sum to 1."""
    total = 0.0
    for weight in game.proposed:
        total += weight
    if total == 0:
        raise RunFailed("the weight_update rule left a listener with no weight above 0.")
    for dimension in range(len(game.proposed)):
        put(game.weights, agent, dimension, 0, game.proposed[dimension] / total, cause)


_RATES = "{speaker} describes an element. {hearer} rates the assertion {rating}, "


@attrs.frozen(kw_only=True)
class Weights(PopulationGame):
    """Agree on how much each dimension of a conjunction counts (Lewis & Lawry 2013)."""

    reliability: float = attrs.field(default=1.0, validator=between(0, 1), metadata=PER_GROUP)
    """How well listeners expect this agent's assertions to fit: the paper's w."""
    pairing: Literal["speaker-first", "hearer-first", "round-robin"] = "round-robin"
    """Who is drawn first. Round-robin takes every ordered pair in turn, which is a timestep."""

    tables: ClassVar = (_WEIGHTS,)
    columns: ClassVar = (Column("rating", "number"),)
    outcomes: ClassVar = (
        Outcome("doubted", _RATES + "which is no more than the speaker's reliability."),
        Outcome("accepted", _RATES + "which is above the speaker's reliability.", success=True),
    )
    causes: ClassVar = (*PopulationGame.causes, Cause("reweigh", rule="weight_update"))
    parts: ClassVar = {**PopulationGame.parts, WORLD: "uniform", WEIGHT_UPDATE: "lewis-lawry"}
    defaults: ClassVar = {"games": 180_000, "measures": ["weight_mean", "weight_sd"]}

    born = staticmethod(draw_weights)
    play = staticmethod(play)

    def asserted(self, dimensions: int) -> int:
        """How many of the world's dimensions an assertion covers, and agents have weights for."""
        return dimensions

    def build(self, stage: Stage) -> dict[str, Any]:
        world, notes = build_world(stage), stage.setup.notes
        check_entries(stage.agents * self.asserted(world.dimensions), "agents × dimensions")
        xs = [stage.add_column(Column(f"x{at + 1}", "number")) for at in range(world.dimensions)]
        note_tables = [stage.add_table(Table(name, (DIMENSION,))) for name in notes]
        return super().build(stage) | {
            "world": world,
            "element": np.zeros(world.dimensions),
            "first_x": xs[0],
            "held": np.zeros(self.asserted(world.dimensions)),
            "proposed": np.zeros(self.asserted(world.dimensions)),
            "births": stage.stream("births"),
            "shows_speaker": stage.mentioned("speaker_weight"),
            "note_tables": np.array(note_tables, int),
            "note_defaults": np.array(list(notes.values()), float),
        }

    def populate(self, stage: Stage) -> dict[str, Any]:
        fields = super().populate(stage)
        _scale_given(stage, fields["starting"], self.asserted(stage.part(WORLD).dimensions))
        return fields


def _scale_given(stage: Stage, starting: Struct, dimensions: int) -> None:
    """The weights of a starting state are relative, as a conjunction's are."""
    table = stage.story().tables.index(_WEIGHTS)
    agents = np.flatnonzero(starting.replaces[stage.group_of, table])
    for agent in agents:
        given = starting.entries[slice(*starting.spans[agent])]
        own = given["table"] == table
        weights, whose = given["value"][own], f"start: agent {agent} has"
        if (given["key"][own] >= dimensions).any():
            raise BadInput(
                f"{whose} a weight beyond the {dimensions} dimensions that are asserted."
            )
        if (weights < 0).any():
            raise BadInput(f"{whose} a negative weight, {weights.min():g}.")
        if not weights.any():
            raise BadInput(f"{whose} no weight above 0.")
        if not math.isclose(weights.sum(), 1):  # an exported state stays as it is, to the last bit
            given["value"][own] /= weights.sum()


@hookimpl
def register_games() -> dict[str, type]:
    return {"weights": Weights}
