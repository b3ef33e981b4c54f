"""From one combination of settings to the parts that will play it."""

import functools
import itertools
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import attrs

from ..kernel import BadInput, Game, Group, Kind, between, notice, suggest
from ..kernel.parts import GAME, MEASURE, Setup, Until
from .choosing import Choice, Chooser, as_table, fields_of
from .experiment import Layer
from .values import coerce, parse_list

REST = "rest"
"""The group of the agents that are in no other."""
MAX_GROUPS = 200
_SIZES = ("agents", "share", "members")
_DEFAULT_GAME, _DEFAULT_MEASURES = "guessing", {"measures": ["success_rate"]}


@attrs.frozen
class Plain:
    """An experiment's settings that belong to no part."""

    agents: int = attrs.field(default=10, validator=between(2, 10_000_000))
    """The size of the population."""
    games: int = attrs.field(default=5000, validator=between(0, 10_000_000_000))
    """How many games each run plays. With `until`, the most that it plays."""
    repeats: int = attrs.field(default=1, validator=between(1, 1_000_000))
    """Runs for each combination of settings."""
    seed: int = attrs.field(default=0, validator=between(0))
    """Left out, one is drawn, shown and stored."""
    measure_every: int | None = attrs.field(default=None, validator=between(1, 10_000_000_000))
    """Games between measures. Left out, they thin out as the run goes on."""
    until: str | None = None
    """Stop a run once this holds, such as "success >= 0.99"."""
    keep: Literal["games", "measures"] = "games"
    """Whether the log holds every game, or only the measures."""


@attrs.frozen(eq=False)
class Variant:
    """One combination, resolved. It holds little of its own, since a sweep keeps every one."""

    condition: str | None
    plain: Plain
    choices: dict[str, Choice]
    """By the key of each part's table."""
    members: dict[str, tuple[range, ...]]
    """Of each group, the rest first."""
    group_settings: Layer
    measures: "_Measures"

    @property
    def settings(self) -> dict[str, Any]:
        """By dotted key, as the log holds them. Resolved again, they give the same setup."""
        settings = attrs.asdict(self.plain, recurse=False)
        for key, choice in self.choices.items():
            if "." not in key:  # which is a group's part, or a measure
                settings |= {f"{key}.{name}": value for name, value in choice.settings.items()}
        return settings | self.group_settings | {"measures": self.measures.setting}

    @property
    def setup(self) -> Setup:
        plain, choices, groups = self.plain, self.choices, []
        common = {key: choice.part for key, choice in choices.items() if "." not in key}
        for name, members in self.members.items():
            own = (key for key in common if name != REST and f"groups.{name}.{key}" in choices)
            parts = common | {key: choices[f"groups.{name}.{key}"].part for key in own}
            groups.append(Group(name, members, parts.pop("game"), parts))
        return Setup(
            name=game_name(choices["game"].offer.name),
            groups=tuple(groups),
            agents=plain.agents,
            games=plain.games,
            measures=self.measures.parts,
            measure_every=plain.measure_every,
            until=self.measures.until,
            keep=plain.keep,
        )


@attrs.frozen(eq=False)
class _Measures:
    choices: dict[str, Choice]
    parts: dict[str, Any]
    """By name."""
    setting: list[Any]
    """As the log holds it."""
    until: Until | None


def resolve(chooser: Chooser, condition: str | None, layers: Sequence[Layer]) -> Variant:
    games = [_DEFAULT_GAME, *(layer["game"] for layer in layers if "game" in layer)]
    choices = {"game": chooser.choose(GAME, "game", games, None)}
    game = choices["game"].part
    if not isinstance(game, Game):
        raise BadInput(f"the game {type(game).__name__} must derive from whorf.kernel.Game.")
    given = _by_key([_DEFAULT_MEASURES, game.defaults, *layers])
    fields, kinds = fields_of(Plain), {kind.name: kind for kind in game.parts}
    _check_keys(given, [*fields, *kinds, "game", "measures", "groups"], "there is no setting", game)
    values = {name: found[-1] for name, found in given.items() if name in fields}
    plain = chooser.once(_plain, values)
    chains = {"game": games}
    for kind, default in game.parts.items():
        chain = chains[kind.name] = [default, *given.get(kind.name, ())]
        choices[kind.name] = chooser.choose(kind, kind.name, chain, type(game))
    # A part such as the user's own network may bring a population: the label of each agent.
    labels = next(filter(None, (getattr(c.part, "population", ()) for c in choices.values())), ())
    if labels and not any("agents" in layer for layer in layers):
        plain = chooser.once(_plain, values | {"agents": len(labels)})

    sizes, settings = {}, {}
    for name, tables in _group_tables(given.get("groups", [])).items():
        per_group = {"game": GAME} | {key: kind for key, kind in kinds.items() if kind.per_group}
        own = _by_key(tables)
        _check_keys(own, [*_SIZES, *per_group], f"[groups.{name}] has no setting", game)
        how, size = sizes[name] = _size(name, tables, labels)
        settings[f"groups.{name}.{how}"] = list(size) if how == "members" else size
        for part, kind in per_group.items():
            if changes := own.get(part):
                key, of = f"groups.{name}.{part}", None if kind is GAME else type(game)
                choices[key] = chooser.choose(kind, key, chains[part] + changes, of)
                settings |= _differences(kind, key, choices[part], choices[key], changes)
    members = _members(sizes, plain.agents) if sizes else _everyone(plain.agents)
    for name, (how, size) in sizes.items():
        if how == "share" and size and not members[name]:
            chooser.once(
                notice, f"groups.{name} is empty: {size:g} of {plain.agents:,} rounds to 0."
            )

    measures = chooser.once(_measures, chooser, given["measures"][-1], plain.until, type(game))
    return Variant(condition, plain, choices | measures.choices, members, settings, measures)


def _by_key(layers: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """What each layer gives for a key, in order."""
    given: dict[str, list[Any]] = {}
    for layer in layers:
        for key, value in layer.items():
            given.setdefault(key, []).append(value)
    return given


def _plain(given: Layer) -> Plain:
    fields = fields_of(Plain)
    values = given | {name: None for name in ("until", "measure_every") if _is_off(given.get(name))}
    return Plain(**{name: coerce(value, fields[name].type, name) for name, value in values.items()})


@functools.lru_cache(1024)
def _everyone(agents: int) -> dict[str, tuple[range, ...]]:
    return {REST: (range(agents),)}


def _is_off(value: Any) -> bool:
    return isinstance(value, str) and value in ("", "none")


@functools.lru_cache
def game_name(name: str) -> str:
    """It names the game's view in SQL, so a class's name such as `MyGame` becomes `my-game`."""
    return re.sub(r"[^a-z0-9]+", "-", re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name).lower())


def _check_keys(given: Layer, known: list[str], complaint: str, game: Game) -> None:
    for key in (key for key in given if key not in known):
        of_game = key in fields_of(type(game))
        hint = f'Did you mean "game.{key}"?' if of_game else suggest(key, known)
        raise BadInput(f'{complaint} "{key}". {hint}')


def _group_tables(layers: list[Any]) -> dict[str, list[Layer]]:
    found: dict[str, list[Layer]] = {}
    for layer in layers:
        if not isinstance(layer, Mapping) or not all(isinstance(t, dict) for t in layer.values()):
            raise BadInput("each group is a table of its own, such as [groups.sceptics].")
        for name, table in layer.items():
            found.setdefault(name, []).append(table)
    if REST in found:
        raise BadInput(f'a group cannot be called "{REST}": that is the agents in no group.')
    if len(found) > MAX_GROUPS:
        raise BadInput(f"there are too many groups: the limit is {MAX_GROUPS}.")
    return dict(sorted(found.items()))  # by name, so that the order in a file does not matter


def _size(name: str, tables: list[Layer], labels: Sequence[str]) -> tuple[str, Any]:
    stated = [keys for table in tables if (keys := [(k, table[k]) for k in _SIZES if k in table])]
    if not stated or len(stated[-1]) > 1:
        raise BadInput(f"[groups.{name}] needs just one of agents, share and members.")
    ((how, value),) = stated[-1]
    if how == "members" and labels and isinstance(value, list | tuple):
        numbers = {label: agent for agent, label in enumerate(labels)}
        for label in (each for each in value if isinstance(each, str) and each not in numbers):
            raise BadInput(f'groups.{name}.members: no agent has the label "{label}".')
        value = [numbers[each] if isinstance(each, str) else each for each in value]
    kind = {"agents": int, "share": float, "members": tuple[int, ...]}[how]
    value = coerce(value, kind, f"groups.{name}.{how}")
    if how != "members" and (value < 0 or (how == "share" and value > 1)):
        allowed = "from 0 to 1" if how == "share" else "at least 0"
        raise BadInput(f"groups.{name}.{how} must be {allowed}, not {value}.")
    return how, value


def _members(sizes: dict[str, tuple[str, Any]], agents: int) -> dict[str, tuple[range, ...]]:
    """Listed members first. The other groups then take the lowest numbers that are left."""
    members, listed = {}, set()
    for name, (how, value) in sizes.items():
        for agent in value if how == "members" else ():
            if not 0 <= agent < agents or agent in listed:
                problem = "is listed twice" if agent in listed else f"is not among the {agents}"
                raise BadInput(f"groups.{name}.members: agent {agent} {problem}.")
            listed.add(agent)
        members[name] = [range(a, a + 1) for a in sorted(value)] if how == "members" else []
    edges = [-1, *sorted(listed), agents]
    free = [range(low + 1, high) for low, high in itertools.pairwise(edges)]
    counts, shares = {}, 0.0
    for name, (how, value) in sizes.items():
        if how == "share":  # rounding the running total keeps two halves of 5 from making 6
            before, shares = shares, shares + value
            value = math.floor(shares * agents + 0.5 + 1e-9) - math.floor(
                before * agents + 0.5 + 1e-9
            )
        counts[name] = 0 if how == "members" else value
    if (total := len(listed) + sum(counts.values())) > agents:
        raise BadInput(f"the groups add up to {total:,} agents, but there are only {agents:,}.")
    for name, count in counts.items():
        for index, span in enumerate(free):
            members[name].append(span[:count])
            free[index], count = span[count:], max(0, count - len(span))
    return {name: tuple(filter(None, spans)) for name, spans in ({REST: free} | members).items()}


def _differences(kind: Kind, key: str, common: Choice, own: Choice, changes: list[Any]) -> Layer:
    """What a group sets for itself. In all else it follows the population, in a fork too."""
    changes = [*map(kind.shorthand, changes)] if kind.shorthand else changes
    names = {name for change in changes for name in as_table(change, key)}
    if kind is GAME:
        fields = fields_of(type(common.part))
        allowed = [name for name, field in fields.items() if field.metadata.get("per_group")]
        for name in names - set(allowed):
            raise BadInput(f"{key}.{name} cannot differ by group. {suggest('', allowed)}")
    differs = {name for name, value in own.settings.items() if common.settings.get(name) != value}
    shown = own.settings if "use" in names else names | differs
    return {f"{key}.{name}": own.settings[name] for name in sorted(shown)}


def _parse_until(text: str) -> Until:
    found = re.fullmatch(r"\s*(\w[\w.-]*(?:\(.*\))?)\s*(>=|<=|==|>|<)\s*(\S+)\s*", text)
    try:
        number = float(found[3]) if found else math.nan
    except ValueError:
        number = math.nan
    if not found or not math.isfinite(number):
        raise BadInput(
            f'until must compare one measure with a number, like "success >= 0.99", not "{text}".'
        )
    low, high = {
        ">=": (number, math.inf),
        ">": (math.nextafter(number, math.inf), math.inf),
        "<=": (-math.inf, number),
        "<": (-math.inf, math.nextafter(number, -math.inf)),
        "==": (number, number),
    }[found[2]]
    return Until(found[1], low, high)


def measure_name(choice: Choice, table: Mapping[str, Any], name: Any) -> str:
    """Unless it is given a name, a measure goes by its part's, with the settings that differ."""
    fields = fields_of(choice.offer.part)
    given = {key: choice.settings[key] for key in fields if key in table}
    stated = ", ".join(f"{k}={v}" for k, v in given.items() if v != fields[k].default)
    return coerce(name or choice.offer.name + f"({stated})" * bool(stated), str, "a measure's name")


def _measures(chooser: Chooser, listed: Any, goal: str | None, game: type) -> _Measures:
    """`until` adds its own measure, if that is missing."""
    until = _parse_until(goal) if goal else None
    if isinstance(listed, str):
        listed = parse_list(re.sub(r"^\[(.*)\]$", r"\1", listed))  # as a shell leaves ["a","b"]
    chosen, setting = {}, []

    def add(entry: Any) -> None:
        table = as_table(entry, "measures")
        name = table.pop("name", None)
        choice = chooser.choose(MEASURE, "measures", [table], game)
        name = measure_name(choice, table, name)
        if name in chosen:
            raise BadInput(f'two measures are called "{name}". Give one a `name` of its own.')
        chosen[name] = choice
        plain = name == choice.offer.name and not fields_of(choice.offer.part)
        setting.append(name if plain else {"name": name} | choice.settings)

    for entry in listed if isinstance(listed, list | tuple) else [listed]:
        add(entry)
    if until and until.measure not in chosen:
        known = {*chosen, *(offer.name for offer in chooser.registry.offers(MEASURE, game))}
        if until.measure not in known:
            hint = suggest(until.measure, known)
            raise BadInput(f'until: there is no measure "{until.measure}". {hint}')
        add(until.measure)
    choices = {f"measures.{name}": choice for name, choice in chosen.items()}
    return _Measures(choices, {name: each.part for name, each in chosen.items()}, setting, until)
