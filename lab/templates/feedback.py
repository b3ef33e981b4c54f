"""A feedback rule: which of its categories an agent picks to express a topic.

whorf plugins check my_part.py
whorf run guessing --plugin my_part.py --sweep feedback=modulated,my-part --set repeats=20
"""

import attrs

from whorf.kernel import hookimpl
from whorf.plugins.lexicon import Candidate


@attrs.frozen
class MyPart:
    """Let language count for more and more."""

    # Each field is a setting, such as `--set feedback.ramp=500`. The string describes it.
    ramp: float = 1000.0
    """The games over which λ rises from 0 to 1."""

    def score(self, category: Candidate) -> float:
        # `category` has ontological, lexical, step and age. The highest score is picked.
        weight = min(1.0, category.step / self.ramp)
        return category.ontological ** (1 - weight) * category.lexical**weight


@hookimpl
def register_feedback_rules() -> dict[str, type]:
    return {"my-part": MyPart}
