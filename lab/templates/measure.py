"""A measure: one number that sums up the population at a step.

whorf plugins check my_part.py
whorf run guessing --plugin my_part.py --set measures=my-part,success
"""

import attrs

from whorf.kernel import State, hookimpl


@attrs.frozen
class MyPart:
    """The mean strength of all the entries in all the lexicons."""

    def measure(self, state: State) -> float | None:
        # `state` has step, agents, table(name) and outcomes. Each of an agent's tables is a dict:
        # `agent.lexicon` maps (category, word) to a strength. Return None if it is undefined.
        strengths = [value for agent in state.agents for value in agent.lexicon.values()]
        return sum(strengths) / len(strengths) if strengths else None


@hookimpl
def register_measures() -> dict[str, type]:
    return {"my-part": MyPart}
