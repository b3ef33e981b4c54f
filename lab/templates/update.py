"""An update rule: an entry's strength after it was used.

whorf plugins check my_part.py
whorf run guessing --plugin my_part.py --sweep update=rescorla-wagner,my-part --set repeats=20
"""

import attrs

from whorf.kernel import hookimpl
from whorf.plugins.lexicon import Use


@attrs.frozen
class MyPart:
    """Move a share of the way to 1, or lose a fixed amount."""

    # Each field is a setting, such as `--set update.rate=0.2`. The string under it describes it.
    rate: float = 0.3
    """The share of the way to 1 that a reinforcement goes."""
    loss: float = 0.15
    """What an inhibition takes."""

    def update(self, use: Use) -> float:
        # `use` has strength, reinforce, is_speaker, is_rival, step, age, random and notes.
        # Return the new strength. At 0 or less, the entry is forgotten.
        if use.reinforce:
            return use.strength + self.rate * (1 - use.strength)
        return use.strength - self.loss


@hookimpl
def register_update_rules() -> dict[str, type]:
    return {"my-part": MyPart}
