"""Counting over the whole population's lexicon, for measures."""

import numpy as np

from ...kernel import NO_WORD, Struct, entries, mix


def entry_offsets(game: Struct) -> np.ndarray:
    """Where each agent's entries begin, in a list of everyone's; and last, how many there are."""
    offsets = np.zeros(game.agents + 1, np.int64)
    for agent in range(game.agents):
        offsets[agent + 1] = offsets[agent] + len(entries(game.lexicon, agent))
    return offsets


def number_words(game: Struct, total: int) -> tuple[np.ndarray, int]:
    """Number the different words from 0. Returns each entry's number, and how many there are."""
    size = 8
    while size < 2 * total:
        size *= 2
    seen = np.zeros((size, 2), np.int64)  # an open-addressed map from word to number
    numbers, at, distinct = np.zeros(total, np.int64), 0, 0
    for agent in range(game.agents):
        for entry in entries(game.lexicon, agent):
            slot = np.int64(mix(np.uint64(entry.subkey)) >> np.uint64(1)) & (size - 1)
            while seen[slot, 0] != entry.subkey and seen[slot, 0] != NO_WORD:
                slot = (slot + 1) & (size - 1)
            if seen[slot, 0] == NO_WORD:
                seen[slot, 0], seen[slot, 1] = entry.subkey, distinct
                distinct += 1
            numbers[at] = seen[slot, 1]
            at += 1
    return numbers, distinct
