"""Choosing runs by their settings, status and last measures."""

import json
import operator
import re
from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from ..kernel.errors import BadInput, suggest

STATUSES = ("finished", "failed", "unfinished")

_FACTS = (
    "run", "experiment", "game", "condition", "repeat", "games", "status", "stopped_by", "parent",
    "forked_at",
)  # fmt: skip
_ORDERS: dict[str, Any] = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@attrs.frozen
class Comparison:
    key: str
    sign: str
    text: str

    @classmethod
    def parse(cls, text: str) -> "Comparison":
        found = re.fullmatch(r"\s*([^=!<>(]+?(?:\(.*\))?)\s*(==|!=|<=|>=|=|<|>)\s*(\S.*?)\s*", text)
        if not found:
            raise BadInput(f'a filter is like "success < 0.9" or "update=additive", not "{text}".')
        made = cls(*found.groups())
        if made.sign in _ORDERS and not _is_number(made.value):
            raise BadInput(f'"{text}" compares by size, and "{made.text}" is not a number.')
        return made

    @property
    def value(self) -> Any:
        for read in (int, float, json.loads):
            try:
                return read(self.text)
            except (ValueError, RecursionError):
                continue
        return {"True": True, "False": False}.get(self.text, self.text.strip("'"))

    def select(self, runs: Sequence[dict[str, Any]]) -> list[bool]:
        """`runs` are as `_facts` gives them. One with no such value meets only `!=`."""
        known = {key for run in runs for key in run}
        spellings = (self.key, f"{self.key}.use", self.key.rstrip("_"))
        if (key := next((each for each in spellings if each in known), None)) is None:
            raise BadInput(
                f'no run has a setting or measure "{self.key}". {suggest(self.key, known)}'
            )
        found, value = [run.get(key) for run in runs], self.value
        if key == "status" and value not in STATUSES:
            raise BadInput(f'there is no status "{self.text}". {suggest(self.text, STATUSES)}')
        given = [each for each in found if each is not None]
        numeric = [_is_number(each) for each in given]
        if given and self.sign in _ORDERS and not any(numeric):
            raise BadInput(f"{key} is not a number, so it cannot be compared by size.")
        if given and all(numeric) and value is not None and not _is_number(value):
            raise BadInput(f'{key} is a number, and "{self.text}" is not.')
        if given and all(isinstance(each, bool) for each in given) and value not in (0, 1, None):
            raise BadInput(f'{key} is true or false, not "{self.text}".')
        if order := _ORDERS.get(self.sign):
            return [_is_number(each) and order(each, value) for each in found]
        return [(each in (value, self.text)) != (self.sign == "!=") for each in found]


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and value == value


def _facts(run: dict[str, Any]) -> dict[str, Any]:
    """The names are those of `Log.runs`: `games` is how many were played."""
    capped = {f"settings.{key}": value for key, value in run["settings"].items() if key in _FACTS}
    return run["settings"] | capped | run["measures"] | {name: run[name] for name in _FACTS}


def matching(runs: Sequence[dict[str, Any]], filters: Iterable[str]) -> list[int]:
    """The numbers of the runs that meet every filter. They are as `Log.describe` gives them."""
    facts, comparisons = list(map(_facts, runs)), list(map(Comparison.parse, filters))
    verdicts = [comparison.select(facts) for comparison in comparisons] if runs else []
    return [run["run"] for run, *met in zip(runs, *verdicts, strict=True) if all(met)]
