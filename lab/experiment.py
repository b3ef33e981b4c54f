"""An experiment as the user gives it: a file, overrides, conditions and a sweep."""

import collections
import itertools
import math
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import attrs

from ..kernel import BadInput, notice
from .choosing import as_table
from .experiment_file import read
from .registry import Plugin
from .values import FileText

Layer = dict[str, Any]

MAX_COMBINATIONS = 100_000
HEADLINE = {
    "game": "guessing",
    "repeats": 50,
    "sweep": {"feedback.lambda": [0.0, 1.0]},
}
"""De Beule & De Vylder's Figure 5: populations without feedback, and with it."""


@attrs.frozen
class Experiment:
    file: Path | None
    layers: tuple[Layer, ...]
    conditions: dict[str | None, Layer]
    sweep: dict[str, list[Any]]
    plugins: tuple[Plugin, ...]

    def combinations(self) -> Iterator[tuple[str | None, list[Layer]]]:
        """In the order of their runs: by condition, and then with the last swept key fastest."""
        for condition, layer in self.conditions.items():
            for values in itertools.product(*self.sweep.values()):
                yield (
                    condition,
                    [*self.layers, layer, nest(dict(zip(self.sweep, values, strict=True)))],
                )


def gather(source: str | os.PathLike[str] | Mapping[str, Any] | Any, given: Layer) -> Experiment:
    """`source` is a file, a table, or a game. `given` overrides it, and may add to its sweep."""
    file = None
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _names_a_file(source)):
        source = read(file := Path(source))
    try:
        return _combine(file, source, given)
    except BadInput as error:
        raise BadInput(f"{file}: {error}") if file else error from None


def _combine(file: Path | None, source: Any, given: Layer) -> Experiment:
    tables = [dict(source) if isinstance(source, Mapping) else {"game": source}, dict(given)]
    conditions: dict[str | None, Layer] = {}
    sweep: dict[str, list[Any]] = {}
    plugins: list[Plugin] = []
    layers = []
    for table in tables:
        plugins += _plugins(table.pop("plugins", ()))
        named = _table(table.pop("conditions", {}), "conditions")
        swept = flatten(_table(table.pop("sweep", {}), "sweep"))
        layers.append(layer := nest(table))
        for name, overrides in [*named.items(), *layer.pop("conditions", {}).items()]:
            added = nest(_table(overrides, f"conditions.{name}"))
            conditions[str(name)] = _merge(conditions.get(str(name), {}), added)
        # A later --set ends an earlier sweep, and a later sweep replaces it, however it is spelled.
        fixed, spelled = set(map(_setting, flatten(layer))), {_setting(key): key for key in swept}
        if len(spelled) < len(swept):
            raise BadInput(f"{min(swept.keys() - spelled.values())} is swept twice. Drop one.")
        sweep = {
            spelled.get(_setting(k), k): v for k, v in sweep.items() if _setting(k) not in fixed
        }
        sweep |= {key: _values(key, values) for key, values in swept.items()}
    _check_conditions(conditions, layers[-1], sweep)
    if math.prod(map(len, sweep.values())) * max(1, len(conditions)) > MAX_COMBINATIONS:
        raise BadInput(f"the sweep is too large: the limit is {MAX_COMBINATIONS:,} combinations.")
    return Experiment(file, tuple(layers), conditions or {None: {}}, sweep, tuple(plugins))


def _names_a_file(text: str) -> bool:
    return not re.fullmatch(r"[\w-]+", text)


def nest(table: Mapping[str, Any]) -> Layer:
    """{"update.rate": 0.2} as {"update": {"rate": 0.2}}."""
    nested: Layer = {}
    for key, value in table.items():
        *path, last = str(key).split(".")
        if isinstance(value, Mapping) and (path or [last])[0] == "groups" and len(path) < 2:
            value = {n: nest(t) if isinstance(t, Mapping) else t for n, t in nest(value).items()}
        branch = {last: value}
        for name in reversed(path):
            branch = {name: branch}
        nested = _merge(nested, branch)
    return nested


def _merge(first: Layer, second: Layer) -> Layer:
    merged = dict(first)
    for key, value in second.items():
        if key in first and (isinstance(value, Mapping) or isinstance(first[key], Mapping)):
            both = (
                each if isinstance(each, dict) else as_table(each, key)
                for each in (first[key], value)
            )
            value = _merge(*both)
        merged[key] = value
    return merged


def flatten(table: Mapping[str, Any]) -> Layer:
    flat = {}
    for key, value in table.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{name}": item for name, item in flatten(value).items()}
        else:
            flat[key] = value
    return flat


def _setting(key: str) -> str:
    return key.removesuffix(".use").rstrip("_")


def _table(value: Any, key: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise BadInput(f"{key} must be a table, not {value!r}.")
    return value


def _values(key: str, values: Any) -> list[Any]:
    if not isinstance(values, list | tuple | range) and not getattr(values, "shape", ()):
        raise BadInput(f"[sweep] {key} must be a list of values, not {values!r}.")
    if not 0 < len(values) <= MAX_COMBINATIONS:
        raise BadInput(
            f"[sweep] {key} must have from 1 to {MAX_COMBINATIONS:,} values, not {len(values):,}."
        )
    plain = [value for value in values if isinstance(value, int | float | str)]
    for value, count in collections.Counter(plain).most_common(1):
        if count > 1:  # pooled, such copies would pass for further repeats
            notice(f"[sweep] {key} repeats the value {value}, which gives the very same runs.")
    return list(values)


def _plugins(value: Any) -> list[Plugin]:
    listed = value if isinstance(value, list | tuple) else [value]
    for plugin in listed:
        if not isinstance(plugin, str | os.PathLike | ModuleType | type):
            raise BadInput(f"plugins must be a list of files, not {plugin!r}.")
    return [each.folder / each if isinstance(each, FileText) else each for each in listed]


def _check_conditions(conditions: Mapping[Any, Layer], given: Layer, sweep: Layer) -> None:
    """Refuse a setting that could have no effect, rather than pass over it."""
    fixed = {name: set(map(_setting, flatten(layer))) for name, layer in conditions.items()}
    for name, keys in fixed.items():
        for key in keys & set(map(_setting, sweep)):
            raise BadInput(f'{key} is swept, and also set by the condition "{name}". Drop one.')
    for key in map(_setting, flatten(given)):
        if fixed and all(key in keys for keys in fixed.values()):
            raise BadInput(f"every condition sets {key}. Change it as conditions.NAME.{key}.")
