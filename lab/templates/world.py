"""A world for the guessing game.

whorf plugins check my_part.py
whorf run guessing --plugin my_part.py --set world=my-part
"""

import attrs
import numpy as np

from whorf.kernel import hookimpl


@attrs.frozen
class MyPart:
    """Scenes of two objects, which divide the categories between them at random."""

    # Each field is a setting, such as `--set world.scenes=8`. The string describes it.
    scenes: int = 4
    """How many scenes there are."""
    each: int = 2
    """How many categories discriminate each object."""

    def make_scenes(self, rng: np.random.Generator) -> list[list[list[int]]]:
        # Return scenes of objects, each the list of the categories that discriminate it.
        # Draw only from `rng`: then repeat k meets the same world under every rule.
        orders = (rng.permutation(2 * self.each) + 1 for _ in range(self.scenes))
        return [order.reshape(2, -1).tolist() for order in orders]


@hookimpl
def register_worlds() -> dict[str, type]:
    return {"my-part": MyPart}
