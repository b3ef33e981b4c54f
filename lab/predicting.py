"""`predict`: where an experiment's weights will settle, without playing it."""

from typing import Any

from ..kernel import BadInput
from ..plugins.labels import Prediction
from ..plugins.labels.forecast import predict_group
from .choosing import Chooser
from .experiment import gather
from .registry import Registry
from .resolving import resolve


def predict(
    experiment: Any = "weights", /, *, group: str | None = None, **settings: Any
) -> Prediction:
    """Predict the weights game from what `run` takes, or from a logged run's `settings`.

        predict("weights", world={"ranges": [[0.25, 0.75], [0, 0.5]]}, game={"reliability": 0.8})

    Where groups differ in their reliability or their rule, `group` names the listeners.
    """
    plan = gather(experiment, settings)
    (condition, layers), *others = plan.combinations()
    if others:
        raise BadInput(
            f"that is {len(others) + 1:,} combinations of settings, and a prediction is for one."
            " Give each swept setting a value, and leave out the conditions."
        )
    setup = resolve(Chooser(Registry(plan.plugins)), condition, layers).setup
    return predict_group(setup.groups, group)
