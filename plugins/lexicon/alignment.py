"""Changing the lexicon. This is where the update and inhibition rules are asked."""

import math

import numpy as np

from ...kernel import Struct, ask, entries, get, put, remove, uniform

FORGOTTEN = 1e-9  # in floats, 1 less five times 0.2 is not quite 0


def age_of(game: Struct, agent: int) -> float:
    if game.age_table < 0:
        return math.nan
    return get(game.tables[game.age_table], agent, 0, 0, 0.0)


def grow_older(game: Struct, speaker: int, hearer: int) -> None:
    if game.age_table >= 0:
        for agent in (speaker, hearer):
            put(game.tables[game.age_table], agent, 0, 0, age_of(game, agent) + 1, game.cause.age)


def learn(game: Struct, agent: int, meaning: int, word: int, adopted: bool) -> None:
    """Store a word that the agent has invented or adopted."""
    if game.learns[agent]:
        game.initial.record.adopted = adopted
        strength = consult(game, game.initial, agent, meaning, word)
        cause = game.cause.adopt if adopted else game.cause.invent
        revise(game, game.initial, agent, meaning, word, strength, cause)


def update(game: Struct, agent: int, meaning: int, word: int, reinforce: bool, spoke: bool) -> None:
    """Reinforce or inhibit the entry that was used."""
    use = game.update.record
    use.strength = get(game.lexicon, agent, meaning, word, 0.0)
    if game.learns[agent] and use.strength > 0:
        use.reinforce, use.is_speaker, use.is_rival = reinforce, spoke, False
        strength = consult(game, game.update, agent, meaning, word)
        cause = game.cause.reinforce if reinforce else game.cause.inhibit
        revise(game, game.update, agent, meaning, word, strength, cause)


def inhibit_rivals(game: Struct, agent: int, meaning: int, word: int, spoke: bool) -> None:
    """Lateral inhibition: of other words for this meaning, and other meanings for this word."""
    use, rival = game.update.record, game.inhibit.record
    lexicon, winner = entries(game.lexicon, agent), 0.0
    if not (game.learns[agent] and has_rivals(lexicon, meaning, word)):
        return
    # Backwards, so that forgetting an entry moves none that is still to come.
    for index in range(len(lexicon) - 1, -1, -1):
        key, subkey, strength = lexicon[index].key, lexicon[index].subkey, lexicon[index].value
        if (key == meaning) != (subkey == word):
            rival.weakened = math.nan
            if game.wants_weakened:
                use.strength, use.reinforce = strength, False
                use.is_speaker, use.is_rival = spoke, True
                rival.weakened = consult(game, game.update, agent, key, subkey)
            rival.strength, rival.is_synonym, rival.is_speaker = strength, key == meaning, spoke
            rival.winner = winner = winner or get(game.lexicon, agent, meaning, word, 0.0)
            strength = consult(game, game.inhibit, agent, key, subkey)
            if strength == rival.weakened:  # the update rule's answer stands, and so do its notes
                for note in range(len(game.note_tables)):
                    if game.inhibit.notes[note] == game.inhibit.noted[note]:
                        game.inhibit.notes[note] = game.update.notes[note]
            revise(game, game.inhibit, agent, key, subkey, strength, game.cause.compete)


def has_rivals(lexicon: np.ndarray, meaning: int, word: int) -> bool:
    """Usually it has none, and this finds that out without a branch."""
    found = False
    for index in range(len(lexicon)):
        found |= (lexicon[index].key == meaning) != (lexicon[index].subkey == word)
    return found


def align(
    game: Struct, speaker: int, meant: int, hearer: int, understood: int, word: int, success: bool
) -> None:
    """After the hearer has pointed, rightly or wrongly."""
    if success and game.beta < 1 and uniform(game.accidents) >= game.beta:
        return
    for turn in range(2):
        spoke = turn == 0
        agent, meaning = (speaker, meant) if spoke else (hearer, understood)
        if not (success and spoke) or game.speaker_reinforces:
            update(game, agent, meaning, word, success, spoke)
        if success:
            inhibit_rivals(game, agent, meaning, word, spoke)


def forget(game: Struct, agent: int, meaning: int, word: int, cause: int) -> None:
    remove(game.lexicon, agent, meaning, word, cause)
    for table in game.note_tables:
        remove(game.tables[table], agent, meaning, word, cause)


def consult(game: Struct, rule: Struct, agent: int, meaning: int, word: int) -> float:
    """Fill in what all three records have, and ask."""
    record = rule.record
    record.step, record.age, record.random = game.step, age_of(game, agent), uniform(rule.draws)
    for note in range(len(game.note_tables)):
        table = game.tables[game.note_tables[note]]
        rule.noted[note] = get(table, agent, meaning, word, game.note_defaults[note])
    return ask(rule, agent)


def revise(
    game: Struct, rule: Struct, agent: int, meaning: int, word: int, strength: float, cause: int
) -> None:
    """Keep a rule's answer and its notes."""
    if strength <= FORGOTTEN:
        forget(game, agent, meaning, word, cause)
        return
    put(game.lexicon, agent, meaning, word, strength, cause)
    for note in range(len(game.note_tables)):
        put(game.tables[game.note_tables[note]], agent, meaning, word, rule.notes[note], cause)
