"""Counting over many agents' lexicons, for measures."""

import numpy as np

from ...kernel import Struct, entries

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def entry_offsets(game: Struct) -> np.ndarray:
    """Where each agent's entries begin, in a list of everyone's; and last, how many there are."""
    offsets = np.zeros(game.agents + 1, np.int64)
    for agent in range(game.agents):
        offsets[agent + 1] = offsets[agent] + len(entries(game.lexicon, agent))
    return offsets


def count_entries(game: Struct, members: np.ndarray) -> int:
    total = 0
    for agent in members:
        total += len(entries(game.lexicon, agent))
    return total


def count_words(game: Struct, members: np.ndarray) -> int:
    """How many different words the agents have between them."""
    # A word's number is the step of its invention, so most can simply be ticked off in a list.
    last = min(game.step, 16 * len(members))
    ticked, others = np.zeros(last + 2, np.uint8), np.uint64(last + 1)
    for agent in members:
        lexicon = entries(game.lexicon, agent)
        for index in range(len(lexicon)):
            ticked[min(np.int64(lexicon[index].subkey).view(np.uint64), others)] = 1
    distinct = 0
    for word in range(last + 1):
        distinct += int(ticked[word])
    return distinct + (_count_beyond(game, members, last) if ticked[others] else 0)


def _count_beyond(game: Struct, members: np.ndarray, last: int) -> int:
    """The different words that were named by the user, or whose numbers are above `last`."""
    words, count = np.empty(count_entries(game, members), np.int64), 0
    for agent in members:
        for entry in entries(game.lexicon, agent):
            words[count] = entry.subkey
            count += not 0 <= entry.subkey <= last
    return _renumber(words[:count])


def number_words(game: Struct, total: int) -> tuple[np.ndarray, int]:
    """Number the different words from 0. Returns each entry's number, and how many there are."""
    words, at = np.zeros(total, np.int64), 0
    for agent in range(game.agents):
        for entry in entries(game.lexicon, agent):
            words[at] = entry.subkey
            at += 1
    return words, _renumber(words)


def number_signs(game: Struct, total: int) -> tuple[np.ndarray, int]:
    """Likewise for the different pairs of a meaning and a word."""
    signs, words = number_words(game, total)
    at = 0
    for agent in range(game.agents):
        for entry in entries(game.lexicon, agent):
            signs[at] += 1 + entry.key * words
            at += 1
    return signs, _renumber(signs)


def chances_of_saying(game: Struct, offsets: np.ndarray) -> np.ndarray:
    """For each entry, the chance that its agent would express its meaning by it."""
    chances = np.zeros(offsets[game.agents])
    for agent in range(game.agents):
        lexicon, first = entries(game.lexicon, agent), 0
        while first < len(lexicon):
            last, top, ties = strongest(lexicon, first)
            for at in range(first, last):
                chances[offsets[agent] + at] = (lexicon[at].value == top) / ties
            first = last
    return chances


def strongest(lexicon: np.ndarray, first: int) -> tuple[int, float, int]:
    """Of the meaning whose entries begin at `first`: their end, top strength, and ties for it."""
    last, top, ties = first + 1, lexicon[first].value, 1
    while last < len(lexicon) and lexicon[last].key == lexicon[first].key:
        if lexicon[last].value > top:
            top, ties = lexicon[last].value, 0
        ties += lexicon[last].value == top
        last += 1
    return last, top, ties


def _renumber(values: np.ndarray) -> int:
    """Replace the values, none of them 0, by numbers from 0. Returns how many differ."""
    seen, distinct = np.zeros(_room_for(len(values)), np.int64), 0
    numbers = np.zeros(len(seen), np.int64)
    for at in range(len(values)):
        slot = _place(seen, values[at])
        if seen[slot] == 0:
            seen[slot], numbers[slot] = values[at], distinct
            distinct += 1
        values[at] = numbers[slot]
    return distinct


def _room_for(count: int) -> int:
    size = 8
    while size < 2 * count:
        size *= 2
    return size


def _place(seen: np.ndarray, value: int | np.int64) -> np.uint64:
    """Where the value is, or belongs, in an open-addressed set whose empty slots hold 0."""
    mask = np.uint64(len(seen) - 1)
    slot = (np.int64(value).view(np.uint64) * _GOLDEN >> np.uint64(32)) & mask
    while (seen[slot] != value) & (seen[slot] != 0):
        slot = (slot + np.uint64(1)) & mask
    return slot
