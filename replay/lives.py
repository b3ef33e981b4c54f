"""Life stories: the changes that matter, in words. They rest on the logged `Story` alone."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ..kernel.story import Cause, fill
from .cells import listed
from .frames import brief, counted
from .states import profiled
from .trails import Trail

if TYPE_CHECKING:
    from .auditing import History
    from .run import LoggedRun

Record = dict[str, Any]

EVENTS_TOLD = 60
_GIVEN_NAMED, _HELD_SHOWN = 4, 30


@attrs.frozen
class Event:
    step: int
    agent: int
    kind: str
    """Its cause's."""
    text: str
    """What the agent did, such as "adopted bato for category 1 from agent 7"."""
    changes: list[Record]


def title(history: "History") -> str:
    run, agent, last = history.run, history.agent, history.last
    who = "All agents" if agent is None else f"A{run.call(agent, last)[1:]}"
    if agent is not None and len(run.recipe_at(last).groups) > 1:
        who += f", of group {run.group_of(agent, last)}"
    filters = {"word": [history.word], "table": history.tables, "cause": history.causes}
    only = "".join(f", {name} {' or '.join(v)}" for name, v in filters.items() if any(v))
    return f"{who}: run {run.number} ({run.recipe.game}), steps {history.first:,} to {last:,}{only}"


def every_change(history: "History") -> Iterator[str]:
    yield title(history)
    yield ""
    for trail in history.trails():
        yield from map(Teller(trail.run).line, trail.records())


def lines(history: "History", limit: int | None) -> Iterator[str]:
    run, agent, last = history.run, history.agent, history.last
    yield title(history)
    yield ""
    width, told, untold = len(f"{last:,}"), 0, None
    tally: Counter[tuple[str, str, str | None]] = Counter()
    for trail in history.context():
        tally += _tally(trail[_chosen(history, trail)])
        for event in events(history, trail) if untold is None else ():
            if told == limit:
                untold = event.step
                break
            subject = f"{run.call(event.agent, event.step)} " * (agent is None)
            yield f"step {event.step:>{width},}  {subject}{event.text}"
            told += 1
    if untold is not None:
        yield f"… and more from step {untold:,}: go on with --from {untold}, or use --all."
    if not told:
        yield "There were only routine adjustments." if tally else "No change matches."
    if tally:
        yield ""
        yield f"In all, {counted(tally.total(), 'change')}:"
        for (table, cause, rule), count in tally.most_common():
            yield f"  {count:>{len(f'{tally.total():,}')},}  {table}: {_reason(cause, rule)}"
    if agent is not None:
        yield from _holdings(history.held(last), last)


def _chosen(history: "History", trail: Trail) -> np.ndarray:
    return history.entries(trail.changes) & history.caused(trail)


def _tally(trail: Trail) -> Counter[tuple[str, str, str | None]]:
    rules, story, tally = trail.rules(), trail.story, Counter()
    kinds = rules.codes * len(story.tables) + trail.changes.table
    for _, at, count in zip(*np.unique(kinds, return_index=True, return_counts=True), strict=True):
        table, cause = story.tables[trail.changes.table[at]], story.causes[trail.changes.cause[at]]
        tally[table.name, cause.name, rules.values[int(rules.codes[at])]] += int(count)
    return tally


def _holdings(held: Trail, step: int) -> Iterator[str]:
    yield ""
    yield f"At step {step:,} it holds {counted(len(held), 'entry', 'entries')}" + ".:"[bool(held)]
    teller = Teller(held.run)
    for index, table in enumerate(held.story.tables):
        own, labels = held[held.changes.table == index], held.run.names_at(held.leg).labels
        keys, values = own.keys(), own.changes.value.tolist()
        names = [key.name for key in table.keys]
        whole = profiled(table, labels)
        items: dict[Any, list[Record]] = {}
        for value, *key in zip(values, *(listed(keys[name]) for name in names), strict=True):
            record = {
                "table": table.name,
                "key": dict(zip(names, key, strict=True)),
                "after": value,
            }
            items.setdefault(key[0] if whole else tuple(key), []).append(record)
        ranked = list(items) if whole else sorted(items, key=lambda k: -items[k][0]["after"])
        shown = set(ranked[:_HELD_SHOWN])
        for records in (records for key, records in items.items() if key in shown):
            if whole:
                named = f"{table.name}, {names[0]} {_told(records[0]['key'][names[0]])}"
                told = ", ".join(_labelled(r["key"][names[1]], brief(r["after"])) for r in records)
            else:
                named, told = teller.entry(records[0], True), brief(records[0]["after"])
            yield f"  {named}: {told}"
        if len(items) > len(shown):
            yield f"  … and {len(items) - len(shown):,} more in {table.name}"


def events(history: "History", trail: Trail) -> Iterator[Event]:
    changes, causes = trail.changes, trail.story.causes
    notable = [bool(c.sentence or c.kind != "adjust" or history.causes) for c in causes]
    keyed = np.array([bool(table.keys) for table in trail.story.tables])[changes.table]
    telling = np.array(notable, bool)[changes.cause] | (keyed & trail.makes_or_removes)
    wanted = _chosen(history, trail) & (telling | np.isnan(changes.value))
    # An event is told in the light of all else that its agent went through in that step.
    moment = (changes.step << 28) + changes.agent.astype(np.int64)
    near = np.isin(moment, moment[wanted])
    teller = Teller(trail.run)
    marked = zip(trail[near].records(), wanted[near].tolist(), strict=True)
    for _, of_step in itertools.groupby(marked, lambda pair: pair[0]["step"]):
        by_agent: dict[int, list[Record]] = {}
        chosen = set()
        for record, is_wanted in of_step:
            by_agent.setdefault(record["agent"], []).append(record)
            chosen |= {id(record)} if is_wanted else set()
        for records in by_agent.values():
            yield from teller.events(records, chosen)


class Teller:
    """Puts one leg's changes into words."""

    def __init__(self, run: "LoggedRun") -> None:
        self.run, self.story = run, run.story
        self.tables = {table.name: table for table in self.story.tables}
        self.causes = {cause.name: cause for cause in self.story.causes}

    def events(self, records: list[Record], chosen: set[int]) -> Iterator[Event]:
        """Of one agent in one step. An event is told if the `id` of a change in it is chosen."""
        for group in self._grouped(records):
            if own := [record for record in group if id(record) in chosen]:
                replaced = self.causes[group[-1]["cause"]].kind == "replace"
                lead = group[-1] if replaced else group[0]
                cause = self.causes[lead["cause"]]
                if cause.sentence:
                    text = self._sentence(cause, group, records)
                    text += "" if "{partner}" in cause.sentence else self._occasion(lead, False)
                elif replaced:
                    text = "left, and a newcomer took its place"
                elif cause.kind == "given":
                    text = self._given(own)
                else:
                    text = self._deed(own[0], cause.kind)
                yield Event(lead["step"], lead["agent"], cause.kind, text, group)

    def _grouped(self, records: list[Record]) -> list[list[Record]]:
        """The changes that make one event."""
        kinds = [self.causes[record["cause"]].kind for record in records]
        end = kinds.index("replace") if "replace" in kinds else -1
        groups: dict[Any, list[Record]] = {}
        for at, record in enumerate(records):
            cause, key = self.causes[record["cause"]], tuple(record["key"].items())
            if at == end or (at < end and cause.kind == "forget" and not cause.sentence):
                like = "replace"
            elif cause.sentence:
                like = cause.name, self._subject(cause, record, records)
            elif cause.kind == "given":
                like = cause.name
            else:  # an entry's notes change with it
                like = cause.name, key or record["table"]
            groups.setdefault(like, []).append(record)
        return list(groups.values())

    def _subject(self, cause: Cause, record: Record, records: list[Record]) -> Any:
        """The first key. A change that only holds evidence goes with the one that it is for."""
        firsts = [next(iter(r["key"].items()), None) for r in records if r["cause"] == cause.name]
        keyed = [first for first in firsts if first]
        subjects = [first for first in keyed if f"{{{first[0]}}}" in cause.sentence] or keyed
        own = next(iter(record["key"].items()), None)
        return own if own in subjects or not subjects else subjects[0]

    def _sentence(self, cause: Cause, group: list[Record], records: list[Record]) -> str:
        group = [record for record in group if record["cause"] == cause.name]
        alike = [record for record in records if record["cause"] == cause.name]
        told = {
            name: _new_values([r for r in group if r["table"] == name])
            or _new_values([r for r in alike if r["table"] == name][-1:])
            or "nothing"
            for name in self.tables
        }
        for record in reversed([*group, *alike]):
            told |= {name: _told(value) for name, value in record["key"].items()}
        lead = next((record for record in group if record["key"]), group[0])
        told |= {name: _told(lead[name]) for name in ("before", "after")}
        return fill(cause.sentence, told | {"partner": self._partner(lead)})

    def _given(self, records: list[Record]) -> str:
        named = [f"{self.entry(r)} at {_told(r['after'])}" for r in records[:_GIVEN_NAMED]]
        more = f", and {len(records) - len(named):,} more" * (len(records) > len(named))
        return f"was given {', '.join(named)}{more}"

    def _deed(self, record: Record, kind: str) -> str:
        entry, before, after = self.entry(record), record["before"], record["after"]
        why = f" by {_reason(record['cause'], record['rule'])}{self._occasion(record)}"
        if after is None:
            return f"gave up {entry}{why}{self._rival(record)}"
        if before is not None:
            return f"changed {entry} from {brief(before)} to {brief(after)}{why}"
        if kind == "adopt":
            return f"adopted {entry}" + f" from {self._partner(record)}" * bool(record["role"])
        if kind == "invent":
            return f"invented {entry}{self._occasion(record, outcome=False)}"
        return f"gained {entry} at {brief(after)}{why}"

    def _occasion(self, record: Record, outcome: bool = True) -> str:
        if not record["role"]:
            return ""
        doing = {"speaker": "speaking to", "hearer": "hearing", "bystander": "overhearing"}
        ending = f": {record['outcome'].replace('_', ' ')}" * outcome
        return f", {doing[record['role']]} {self._partner(record)}{ending}"

    def _rival(self, record: Record) -> str:
        """The word of the game, if it was another."""
        step, columns = record["step"], [c for c in self.story.columns if c.kind == "word"]
        if not (columns and record["role"]):
            return ""
        said = self.run.rows_at(np.array([step]))[columns[0].name]
        (word,) = listed(self.run.spell(self.run.leg_at(step), columns[0], said))
        return "" if word is None or word in record["key"].values() else f" with {word}"

    def _partner(self, record: Record) -> str:
        partner = record["partner"]
        return "nobody" if partner is None else self.run.call(partner, record["step"])

    def entry(self, record: Record, in_full: bool = False) -> str:
        """Such as "bato for category 1", or "category 1 in ontology"."""
        table, key = self.tables[record["table"]], record["key"]
        words = [_told(key[c.name]) for c in table.keys if c.kind == "word"]
        others = [f"{c.name} {_told(key[c.name])}" for c in table.keys if c.kind != "word"]
        named = " for ".join(filter(None, [" and ".join(words), ", ".join(others)]))
        if in_full or not named:
            return ", ".join(filter(None, [table.name, named]))
        return named if table == self.story.naming else f"{named} in {table.name}"

    def change(self, record: Record) -> str:
        """Any change, briefly."""
        values = f"{_told(record['before'])} → {_told(record['after'])}"
        return f"{self.entry(record, True)}: {values} by {_reason(record['cause'], record['rule'])}"

    def line(self, record: Record) -> str:
        """Any change, in full."""
        who = self.run.call(record["agent"], record["step"])
        return f"step {record['step']:,}  {who}  {self.change(record)}{self._occasion(record)}"


def _new_values(records: list[Record]) -> str:
    """Of one table. Several entries, such as a prototype's channels, go by their last keys."""
    values = {tuple(record["key"].values())[-1:]: _told(record["after"]) for record in records}
    return ", ".join(_labelled(key[0], v) if len(values) > 1 else v for key, v in values.items())


def _labelled(label: Any, value: str) -> str:
    """Such as "x 0.25". Two numbers need a sign between them."""
    return f"{label} {value}" if isinstance(label, str) else f"{_told(label)} = {value}"


def _reason(cause: str, rule: str | None) -> str:
    return cause if rule in (None, "none") else f"{cause} ({rule})"


def _told(value: Any) -> str:
    return "nothing" if value is None else brief(value)
