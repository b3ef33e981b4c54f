"""The story of a word, and of the words that compete for a meaning."""

import html
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ..kernel.errors import BadInput, suggest
from ..kernel.log.formats import Changes
from ..kernel.story import Table
from .frames import Frame, brief, counted
from .lives import EVENTS_TOLD
from .trails import changes_to_word, trails

if TYPE_CHECKING:
    from .run import LoggedRun

_TEACHERS_NAMED = 5


@attrs.define
class Spell:
    """An unbroken time in which one agent knew the word, with whatever meanings."""

    agent: int
    step: int
    cause: str
    kind: str
    meaning: Any
    """The first that it had."""
    source: int | None
    """The agent that it was adopted from."""
    parent: int | None
    """The source's own spell, by its place in the list: the edge of a family tree."""
    lost: int | None = None
    lost_by: str | None = None


@attrs.frozen(eq=False, repr=False)
class WordStory:
    """It covers the word's whole life up to step `last`. Passings are told from step `first`."""

    run: "LoggedRun"
    word: str
    table: Table
    first: int
    last: int
    spells: list[Spell]
    holders: Frame
    """`step` and `holders`: how many agents knew it after each step that changed that."""

    @property
    def origin(self) -> Spell | None:
        """None if no agent ever stored it."""
        return self.spells[0] if self.spells else None

    @property
    def peak(self) -> dict[str, int] | None:
        """The most holders, and the step at which it first had them."""
        return max(self.holders.rows(), key=lambda row: row["holders"], default=None)

    @property
    def death(self) -> int | None:
        """The step at which its last holder lost it. None while it lives."""
        lost = [spell.lost for spell in self.spells if spell.lost is not None]
        return max(lost) if lost and len(lost) == len(self.spells) else None

    def tree(self) -> Frame:
        """A row for each spell. `parent` is the `spell` that it came from."""
        rows = [{"spell": at, **attrs.asdict(spell)} for at, spell in enumerate(self.spells)]
        return Frame.of(rows, ["spell", *attrs.fields_dict(Spell)])

    def to_json(self) -> dict[str, Any]:
        tree = self.tree().rows()
        return {
            "run": self.run.number, "word": self.word, "origin": tree[0] if tree else None,
            "peak": self.peak, "death": self.death, "tree": tree, "holders": self.holders.rows(),
        }  # fmt: skip

    def lines(self, limit: int | None = None) -> Iterator[str]:
        run, origin, peak, death = self.run, self.origin, self.peak, self.death
        yield f"The word {self.word}: run {run.number} ({run.recipe.game}), to step {self.last:,}"
        yield ""
        if origin is None or peak is None:
            yield "No agent had stored it by then."
            return
        yield f"Origin: at step {origin.step:,}, {self._tell(origin)}."
        if any(cause.name == origin.cause and cause.sentence for cause in run.story.causes):
            then = run.audit(origin.agent, cause=origin.cause, first=origin.step, last=origin.step)
            yield from (f"  It {e.text}." for e in then.events() if self.word in e.text)
        size = run.settings["agents"]
        yield f"Peak: {peak['holders']:,} of {size:,} agents knew it at step {peak['step']:,}."
        if death is None:
            yield f"Alive: {self.holders['holders'][-1]:,} knew it at step {self.last:,}."
        else:
            end = [spell for spell in self.spells if spell.lost == death][-1]
            who = run.call(end.agent, death)
            yield f"Death: at step {death:,}, {who} was the last to lose it, by {end.lost_by}."
        taught = Counter(spell.source for spell in self.spells if spell.source is not None)
        if taught:
            most = taught.most_common(_TEACHERS_NAMED)
            named = ", ".join(f"{count:,} by {run.call(who, self.last)}" for who, count in most)
            rest = ", …" if len(taught) > len(most) else "."
            yield f"Passed on {counted(taught.total(), 'time')}: {named}{rest}"
        spells = [spell for spell in self.spells if spell.step >= self.first]
        yield ""
        for spell in spells[:limit]:
            end = "" if spell.lost is None else f"; lost at step {spell.lost:,} by {spell.lost_by}"
            yield f"step {spell.step:>{len(f'{self.last:,}')},}  {self._tell(spell)}{end}"
        if limit is not None and (untold := spells[limit:]):
            yield f"… and {len(untold):,} more: go on with --from {untold[0].step}, or use --all."

    def _tell(self, spell: Spell) -> str:
        who, meaning = self.run.call(spell.agent, spell.step), _meaning(self.table)
        sense = f" for {meaning} {brief(spell.meaning)}" if meaning else ""
        if spell.source is not None:
            return f"{self.run.call(spell.source, spell.step)} passed it to {who}{sense}"
        verbs = {"invent": "coined it", "given": "was given it"}
        return f"{who} {verbs.get(spell.kind, f'gained it by {spell.cause}')}{sense}"

    def __repr__(self) -> str:
        return "\n".join(self.lines(EVENTS_TOLD))

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def _meaning(table: Table) -> str | None:
    return next((key.name for key in table.keys if key.kind != "word"), None)


def word_story(run: "LoggedRun", word: str, first: int = 0, last: int | None = None) -> WordStory:
    (first, last), number = run.steps(first, last), run.word_called(word)
    worded = (t for t in run.story.tables if any(key.kind == "word" for key in t.keys))
    if (table := run.story.naming or next(worded, None)) is None:
        raise BadInput(f"the agents of run {run.number} store no words.")

    def entries(changes: Changes) -> np.ndarray:
        own = changes.table == run.story.tables.index(table)
        return own & changes_to_word(run.story, changes, number)

    kinds = {cause.name: cause.kind for cause in run.story.causes}
    spells: list[Spell] = []
    latest: dict[int, int] = {}
    meanings: Counter[int] = Counter()
    holders, count = {}, 0
    for trail in trails(run, 0, last, entries):
        for change in trail[trail.makes_or_removes].records():
            agent, step, cause = change["agent"], change["step"], change["cause"]
            gained = change["before"] is None
            meanings[agent] += 1 if gained else -1
            if gained and meanings[agent] == 1:
                source = change["partner"] if kinds[cause] == "adopt" else None
                meaning, parent = change["key"].get(_meaning(table)), latest.get(source)  # pyright: ignore
                latest[agent] = len(spells)
                spells.append(Spell(agent, step, cause, kinds[cause], meaning, source, parent))
                holders[step] = count = count + 1
            elif not meanings[agent]:
                spells[latest[agent]].lost, spells[latest[agent]].lost_by = step, cause
                holders[step] = count = count - 1
    curve = Frame(step=list(holders), holders=list(holders.values()))
    return WordStory(run, word, table, first, last, spells, curve)


def competition(
    run: "LoggedRun", meaning: Any, first: int, last: int | None, points: int, words: int | None
) -> Frame:
    if (table := run.story.naming) is None:
        raise BadInput(f"the agents of run {run.number} have no words for meanings.")
    (first, last), (sense, said) = run.steps(first, last), (key.name for key in table.keys)
    # Words rise and fall fastest at the start, so half of the points crowd there.
    half = max(points // 2, 2)
    offsets = [np.linspace(0, last - first, half), np.geomspace(1, last - first + 1, half) - 1]
    steps = (first + np.unique(np.concatenate(offsets).round().astype(int))).tolist()
    shares: dict[Any, dict[str, dict[int, float]]] = {}
    for state in run.states(steps):
        for of, word, share in zip(*state.language().values(), strict=True):
            shares.setdefault(of, {}).setdefault(word, {})[state.step] = share
    if meaning is not None:
        known = {str(of): of for of in shares}
        if str(meaning) not in known:
            raise BadInput(f"no word is seen for {sense} {meaning}. {suggest(str(meaning), known)}")
        shares = {known[str(meaning)]: shares[known[str(meaning)]]}
    rows = [
        {"step": step, sense: of, said: word, "share": rivals[word].get(step, 0.0)}
        for of, rivals in shares.items()
        for word in sorted(rivals, key=lambda word: -max(rivals[word].values()))[:words]
        for step in steps
    ]
    return Frame.of(rows, ["step", sense, said, "share"])
