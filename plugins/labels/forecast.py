"""The predictor, put to a game as an experiment sets it up."""

from collections.abc import Sequence

import numpy as np

from ...kernel import BadInput, Group, suggest
from ..population import NETWORK, Complete
from .predictor import Prediction, predict
from .updates import WEIGHT_UPDATE, Altered, LewisLawry
from .weights import Weights
from .worlds import WORLD

_MODELS = {LewisLawry: "lewis-lawry", Altered: "altered"}


def predict_group(groups: Sequence[Group], name: str | None = None) -> Prediction:
    """Where the named group's weights settle. It needs no name if all groups are alike."""
    game = groups[0].game
    if type(game) is not Weights:
        raise BadInput(f"the predictor is for the weights game, not {type(game).__name__}.")
    if game.turnover_every:
        raise BadInput("with game.turnover_every, newcomers keep the weights from settling.")
    present = {group.name: group for group in groups if group.members}
    reliabilities = [getattr(group.game, "reliability") for group in present.values()]  # noqa: B009
    rules = [group.parts[WEIGHT_UPDATE.name] for group in present.values()]
    if len(set(reliabilities)) > 1 and not isinstance(groups[0].parts[NETWORK.name], Complete):
        raise BadInput(
            "on a network, each agent hears its own mix of reliabilities. Give an agent's mix to"
            " whorf.plugins.labels.predict as a list."
        )
    if name is None and (len(set(reliabilities)) > 1 or rules.count(rules[0]) < len(rules)):
        raise BadInput(f"the groups differ, so name one as `group`. {suggest('', present)}")
    if name is not None and name not in present:
        raise BadInput(f'there is no group "{name}" with agents. {suggest(name, present)}')
    own = list(present).index(name) if name else 0
    if type(rule := rules[own]) not in _MODELS:
        raise BadInput(
            f"the predictor knows the rules lewis-lawry and altered, not {type(rule).__name__}."
        )
    speakers = [sum(map(len, group.members)) for group in present.values()]
    speakers[own] -= 1  # nobody listens to itself
    world, heard = groups[0].parts[WORLD.name], np.repeat(reliabilities, speakers)
    return predict(world, heard, model=_MODELS[type(rule)], rate=rule.rate)
