"""What parts say of themselves: their docstrings, settings and defaults."""

import ast
import inspect
import itertools
import json
import textwrap
from collections.abc import Iterable
from typing import Any

import attrs

from ..kernel import Kind
from .choosing import fields_of
from .registry import Offer, Plugin, Registry
from .values import logged


def list_plugins(plugins: Iterable[Plugin] = ()) -> list[dict[str, Any]]:
    """Every part: its kind, name, origin, description, games and settings."""
    registry = Registry(plugins)
    games = registry.games()
    return [
        {
            "kind": kind.name,
            "name": offer.name,
            "origin": offer.origin,
            "description": summary_of(offer.part),
            "games": [g.name for g in games if registry.serves(kind, offer, g.part)],
            "settings": settings_of(offer.part) if attrs.has(offer.part) else [],
        }
        for kind, offer in _distinct(registry)
    ]


def _distinct(registry: Registry) -> Iterable[tuple[Kind, Offer]]:
    """Kinds that share a hook, such as the worlds of different games, may share a part."""
    found = {(k.name, offer): (k, offer) for k in registry.kinds() for offer in registry.offers(k)}
    order = list(dict.fromkeys(name for name, _ in found))
    return sorted(found.values(), key=lambda pair: order.index(pair[0].name))


def is_called(kind: str, typed: str) -> bool:
    """People type `measure` for the kind `measures`, and `weight-update` for `weight_update`."""
    return typed.replace("-", "_") in (kind, kind.removesuffix("s"))


def summary_of(thing: Any) -> str:
    return " ".join(inspect.cleandoc(thing.__doc__ or "").partition("\n\n")[0].split())


def settings_of(part: type) -> list[dict[str, Any]]:
    described = field_descriptions(part)
    return [
        {"name": name, "default": _default(field), "description": described.get(field.name, "")}
        for name, field in fields_of(part).items()
        if not described.get(field.name, "").startswith("Filled in")  # by the part, for the log
    ]


def _default(field: Any) -> Any:
    if isinstance(field.default, attrs.Factory):  # pyright: ignore[reportArgumentType]
        return None if field.default.takes_self else logged(field.default.factory(), [])
    return None if field.default is attrs.NOTHING else logged(field.default, [])


def field_descriptions(part: type) -> dict[str, str]:
    """The string under each field, which Python itself does not keep."""
    found = {}
    for base in reversed(part.__mro__[:-1]):
        try:
            (definition,) = ast.parse(textwrap.dedent(inspect.getsource(base))).body
        except (OSError, TypeError, SyntaxError):  # defined at a prompt
            continue
        for field, text in itertools.pairwise(getattr(definition, "body", ())):
            match field, text:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(description))):
                    found[name] = " ".join(description.split())
    return found


def as_toml(value: Any) -> str:
    """A default, as the user would write it."""
    return "unset" if value is None else json.dumps(value, ensure_ascii=False)
