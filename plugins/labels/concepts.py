"""What an agent makes of the elements that it remembers: emergent attributes, and concepts.

A composite is one of the four conjunctions ±L1 ∧ ±L2. Its exemplars are the remembered elements
for which it is the best assertion.
"""

import math

import numpy as np

from ...kernel import Column, RunFailed, Struct, entries, entries_for, get, put

COMPOSITE = Column("composite", "choice", ("L1 ∧ L2", "L1 ∧ ¬L2", "¬L1 ∧ L2", "¬L1 ∧ ¬L2"))
COMPOSITES = len(COMPOSITE.choices)
ASSERTED = 2  # the dimensions that composites are made of
FEWEST_TO_FIT = 5
_NOT_FIRST, _NOT_SECOND = 2, 1  # the bits of a composite's number


def composite_of(first: float, second: float) -> int:
    return _NOT_FIRST * (first < 0.5) + _NOT_SECOND * (second < 0.5)


def signed(composite: int, dimension: int, value: float) -> float:
    """The μ of the composite's own signed label on one of its two dimensions."""
    return 1 - value if composite & (_NOT_SECOND if dimension else _NOT_FIRST) else value


def clear_memory(game: Struct, agent: int) -> None:
    """Every slot is there from birth, so that filling one is no event in the agent's story."""
    put(game.heard, agent, 0, 0, 0.0, game.cause.start)
    for slot in range(game.memory_size):
        for dimension in range(len(game.element)):
            put(game.memory, agent, slot, dimension, 0.0, game.cause.start)


def remember(game: Struct, agent: int) -> None:
    """The element takes the place of the oldest."""
    if len(entries(game.memory, agent)) != game.recalled.size:
        raise RunFailed("game.memory_size and the world's dimensions cannot change during a run.")
    heard = get(game.heard, agent, 0, 0, 0.0)
    slot = int(heard) % game.memory_size
    for dimension in range(len(game.element)):
        put(game.memory, agent, slot, dimension, game.element[dimension], game.cause.remember)
    put(game.heard, agent, 0, 0, heard + 1, game.cause.remember)


def recall(game: Struct, agent: int) -> np.ndarray:
    """The agent's elements, a row for each, until the next call."""
    memory, dimensions = entries(game.memory, agent), len(game.element)
    count = min(int(get(game.heard, agent, 0, 0, 0.0)), game.memory_size)
    for slot in range(count):
        for dimension in range(dimensions):
            game.recalled[slot, dimension] = memory[slot * dimensions + dimension].value
    return game.recalled[:count]


def find_emergence(game: Struct, elements: np.ndarray, composite: int, tested: bool) -> bool:
    """Leave the most emergent attribute in `game.finding`. If `tested`, it must be large, too."""
    finding = game.finding
    finding.emergence = 0.0
    for dimension in range(ASSERTED, len(game.element)):
        count, mean, error = _describe(elements, dimension, composite, _NOT_FIRST | _NOT_SECOND)
        if count < game.min_exemplars:
            return False
        first = _describe(elements, dimension, composite, _NOT_FIRST)[1]
        second = _describe(elements, dimension, composite, _NOT_SECOND)[1]
        emergence = mean - min(max(mean, min(first, second)), max(first, second))
        needed = max(game.min_emergence, game.standard_errors * error) if tested else 0.0
        if abs(emergence) >= needed and abs(emergence) > abs(finding.emergence):
            finding.dimension, finding.emergence = dimension, emergence
            finding.exemplars, finding.standard_error = count, error
    return finding.emergence != 0


def _describe(
    elements: np.ndarray, dimension: int, composite: int, signs: int
) -> tuple[int, float, float]:
    """Count, mean and its standard error, over the elements with these of the composite's signs."""
    count, total, squares = 0, 0.0, 0.0
    for at in range(len(elements)):
        if not (composite_of(elements[at, 0], elements[at, 1]) ^ composite) & signs:
            value = elements[at, dimension]
            count, total, squares = count + 1, total + value, squares + value * value
    if count < 2:
        return count, total, 0.0
    mean = total / count
    return count, mean, math.sqrt(max(0.0, squares / count - mean * mean) / (count - 1))


def count_exemplars(elements: np.ndarray, composite: int) -> int:
    return _describe(elements, 0, composite, _NOT_FIRST | _NOT_SECOND)[0]


def has_attribute(value: float, emergence: float) -> bool:
    """The sign of the emergence is the side of 0.5 that the concept is on."""
    return (value >= 0.5) == (emergence > 0)


def fit_concept(game: Struct, elements: np.ndarray, composite: int) -> bool:
    """Add a prototype and a threshold to `game.finding`, if enough exemplars have its attribute."""
    finding, count = game.finding, 0
    third, first_sum, second_sum, third_sum = finding.dimension, 0.0, 0.0, 0.0
    for at in range(len(elements)):
        if _is_instance(finding, elements[at], composite):
            count, first_sum = count + 1, first_sum + elements[at, 0]
            second_sum, third_sum = second_sum + elements[at, 1], third_sum + elements[at, third]
    if count < FEWEST_TO_FIT:
        return False
    finding.first, finding.second = first_sum / count, second_sum / count
    finding.third, total = third_sum / count, 0.0
    for at in range(len(elements)):
        if _is_instance(finding, elements[at], composite):
            total += _distance(elements[at], third, finding.first, finding.second, finding.third)
    finding.threshold = game.breadth * total / count
    return True


def _is_instance(finding: Struct, element: np.ndarray, composite: int) -> bool:
    is_exemplar = composite_of(element[0], element[1]) == composite
    return is_exemplar and has_attribute(float(element[finding.dimension]), finding.emergence)


def _distance(
    element: np.ndarray, dimension: int, first: float, second: float, third: float
) -> float:
    across, up, deep = element[0] - first, element[1] - second, element[dimension] - third
    return math.sqrt(across * across + up * up + deep * deep)


def keep_fit(game: Struct, agent: int, composite: int, cause: int) -> None:
    finding = game.finding
    put(game.prototype, agent, composite, 0, finding.first, cause)
    put(game.prototype, agent, composite, 1, finding.second, cause)
    put(game.prototype, agent, composite, finding.dimension, finding.third, cause)
    put(game.threshold, agent, composite, 0, finding.threshold, cause)


def keep_concept(game: Struct, agent: int, composite: int, word: int, cause: int) -> None:
    """A new concept, with its word and the evidence for it."""
    finding = game.finding
    put(game.lexicon, agent, composite, word, 1.0, cause)
    keep_fit(game, agent, composite, cause)
    put(game.attribute, agent, composite, 0, finding.dimension + 1, cause)
    put(game.emergence, agent, composite, 0, finding.emergence, cause)
    put(game.standard_error, agent, composite, 0, finding.standard_error, cause)
    put(game.exemplars, agent, composite, 0, finding.exemplars, cause)


def has_concept(game: Struct, agent: int, composite: int) -> bool:
    return len(entries_for(game.prototype, agent, composite)) > 0


def recall_concept(game: Struct, agent: int, composite: int) -> None:
    """Leave the concept's attribute and side in `game.finding`."""
    game.finding.dimension = int(get(game.attribute, agent, composite, 0, 0.0)) - 1
    game.finding.emergence = get(game.emergence, agent, composite, 0, 0.0)


def membership(game: Struct, agent: int, composite: int, element: np.ndarray) -> float:
    """The μ of the agent's concept for this composite."""
    centre = entries_for(game.prototype, agent, composite)
    if len(centre) != 3:
        raise RunFailed("an agent started with a word, but with no prototype of 3 dimensions.")
    away = _distance(element, centre[2].subkey, centre[0].value, centre[1].value, centre[2].value)
    threshold = get(game.threshold, agent, composite, 0, 0.0)
    # The threshold is 0 if every instance was the same row of a table.
    return 1 - away / threshold if away < threshold else 1.0 * (away == 0)
