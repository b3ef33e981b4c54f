"""A weight update rule: a listener's weight on one dimension, after a dialogue.

whorf plugins check my_part.py
whorf run weights --plugin my_part.py --sweep weight_update=lewis-lawry,my-part --set games=9000
"""

import attrs

from whorf.kernel import hookimpl
from whorf.plugins.labels.updates import Dialogue


@attrs.frozen
class MyPart:
    """Copy the speaker's weights a little, if the speaker is reliable enough."""

    # Each field is a setting, such as `--set weight_update.rate=0.1`. The string describes it.
    rate: float = 0.01
    """The share of the way to a wholly reliable speaker that one dialogue goes."""

    def reweigh(self, dialogue: Dialogue) -> float:
        # `dialogue` has weight, fit, rating, reliability, speaker_weight, step, random and more.
        # It is asked once for each dimension, and the game scales the answers to sum to 1.
        pull = self.rate * dialogue.reliability
        return dialogue.weight + pull * (dialogue.speaker_weight - dialogue.weight)


@hookimpl
def register_weight_update_rules() -> dict[str, type]:
    return {"my-part": MyPart}
