"""An inhibition rule: what becomes of the entries that compete with one that succeeded.

whorf plugins check my_part.py
whorf run guessing --plugin my_part.py --sweep inhibition=lateral,my-part --set repeats=20
"""

import attrs

from whorf.kernel import hookimpl
from whorf.plugins.lexicon import Rival


@attrs.frozen
class MyPart:
    """Take from each rival in proportion to the winner's strength."""

    # Each field is a setting, such as `--set inhibition.force=0.1`. The string describes it.
    force: float = 0.2
    """What a winner of strength 1 takes."""

    def inhibit(self, rival: Rival) -> float:
        # `rival` has strength, winner, is_synonym, weakened, is_speaker, step, age, random and
        # notes. Return its new strength. At 0 or less, it is forgotten.
        return rival.strength - self.force * rival.winner


@hookimpl
def register_inhibition_rules() -> dict[str, type]:
    return {"my-part": MyPart}
