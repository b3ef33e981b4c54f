"""From layers of settings to one part. A later layer overrides an earlier one."""

import functools
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import attrs

from ..kernel import BadInput, Kind, notice, suggest
from ..kernel.errors import failure
from ..kernel.log.formats import Material
from .registry import Offer, Registry
from .values import coerce, logged, python_repr

_TOGETHER = "To set it there too, give it in the same table as that name."
_TOP_LEVEL = {"agents", "games", "repeats", "seed", "until", "keep", "measures", "measure_every"}
_T = TypeVar("_T")
_SIMPLE = {str, float, int, bool}


@attrs.frozen(eq=False)
class Choice:
    offer: Offer
    part: Any
    settings: dict[str, Any]
    """All of them, and `use`, as the log holds them."""
    materials: list[Material]


def as_table(value: Any, key: str) -> dict[str, Any]:
    """A name, a class or a part itself is short for a table."""
    if isinstance(value, Mapping):
        table = {str(name).rstrip("_"): item for name, item in value.items()}
        use = table.get("use")
        return as_table(use, key) | table | {"use": type(use)} if attrs.has(type(use)) else table
    if attrs.has(type(value)):
        fields = fields_of(type(value))
        return {"use": type(value)} | {name: getattr(value, f.name) for name, f in fields.items()}
    if isinstance(value, str | type):
        return {"use": value}
    own = type(value).__module__ != "builtins" or callable(value)
    hint = " A part is a class with a method, and @attrs.frozen above it." * own
    raise BadInput(f"{key} must be a name, a table or a part, not {value!r}.{hint}")


@functools.lru_cache(256)
def fields_of(part: type) -> dict[str, Any]:
    """By the names that experiments use: `lambda` for the field `lambda_`."""
    if not attrs.has(part) or _hides_settings(part):
        raise BadInput(f"{part.__name__} must be an attrs class: put @attrs.frozen above it.")
    return {field.alias.rstrip("_"): field for field in attrs.fields(part) if field.init}


def _hides_settings(part: type) -> bool:
    """In a subclass with no decorator of its own, attrs passes over `rate: float = 0.5`."""
    own = vars(part)
    typed = (n for n, kind in own.get("__annotations__", {}).items() if "ClassVar" not in str(kind))
    return "__attrs_attrs__" not in own and bool(
        {*typed} or own.keys() & attrs.fields_dict(part).keys()
    )


def type_of(part: type, field: Any) -> Any:
    if field.converter:
        return Any
    if field.type is None:
        return float if type(field.default) is float else Any
    try:
        return (
            typing.get_type_hints(part)[field.name] if isinstance(field.type, str) else field.type
        )
    except NameError:  # a quoted annotation of something that is local to a function
        return {"float": float, "int": int, "bool": bool, "str": str}.get(field.type, Any)


class Chooser:
    """Equal settings give the very same part, so that it is loaded and vetted once."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self._find = functools.cache(registry.find)
        self._remembered: dict[Any, tuple[Any, Any]] = {}

    def once(self, function: Callable[..., _T], *arguments: Any) -> _T:
        """What the function gave before for these arguments: a sweep's combinations share most."""
        same = function, *map(_identity, arguments)
        if (found := self._remembered.get(same)) is None:
            found = self._remembered[same] = function(*arguments), arguments  # keeps the ids taken
        return found[0]

    def choose(self, kind: Kind, key: str, layers: Iterable[Any], game: type | None) -> Choice:
        return self.once(Chooser._choose, self, kind, key, game, *layers)

    def _choose(self, kind: Kind, key: str, game: type | None, *layers: Any) -> Choice:
        offer, settings, loose = None, {}, set()  # loose: given without naming their part
        for layer in layers:
            table = as_table(kind.shorthand(layer) if kind.shorthand else layer, key)
            if "use" in table:
                use = table.pop("use")
                find = self._find if isinstance(use, str | type) else self.registry.find
                if offer != (chosen := find(kind, use, game)):  # another part: the old settings go
                    offer, settings = chosen, {}
            else:
                loose |= table.keys()
            if offer is None:
                raise BadInput(f"[{key}] needs `use`, to say which part it is.")
            known = fields_of(offer.part)
            for name in table.keys() - known.keys():
                hint = suggest(name, known) if known else f'"{offer.name}" has none.'
                hint = "Move it above the first [table]." if name in _TOP_LEVEL else hint
                raise BadInput(f'[{key}] has no setting "{name}". {hint}')
            settings |= table
        assert offer
        for name in sorted(loose & fields_of(offer.part).keys() - settings.keys()):
            self.once(notice, f'{key}.{name} does not carry over to "{offer.name}". {_TOGETHER}')
        same = offer, _identity(dict(sorted(settings.items())))
        if same not in self._remembered:
            self._remembered[same] = _make(offer, key, settings), settings
        return self._remembered[same][0]


def _identity(value: Any, outermost: bool = True) -> Any:
    """Numbers, names and a table's own items count by value. All else may be bulky."""
    if type(value) in _SIMPLE:
        return type(value), value
    if outermost and type(value) is dict:
        return tuple([(name, _identity(item, False)) for name, item in value.items()])
    return id(value)


def _make(offer: Offer, key: str, given: dict[str, Any]) -> Choice:
    fields, values = fields_of(offer.part), {}
    for name, field in fields.items():
        value = given.get(name, field.default)
        if isinstance(value, Mapping) and value.keys() == {"python"}:  # from a log
            default = field.default
            value = default.factory() if isinstance(default, attrs.Factory) else default  # pyright: ignore
            if python_repr(value) != given[name]["python"]:
                raise BadInput(f"{key}.{name} was a Python object, which a log cannot hold.")
        if value is attrs.NOTHING:
            raise BadInput(f'[{key}] needs a value for "{name}".')
        if name in given or type(value) is int:
            values[field.alias] = coerce(value, type_of(offer.part, field), f"{key}.{name}")
    try:
        part = offer.part(**values)
        _check_converters(part)
        part = part.loaded() if hasattr(part, "loaded") else part
    except ValueError as error:
        reason = str(error.args[0] if error.args else error)
        named = reason.partition(" ")[0] in fields
        raise BadInput(f"{key}.{reason}" if named else f"[{key}] {reason}") from error
    except Exception as error:
        raise BadInput(str(failure(f'[{key}] "{offer.name}"', error))) from error
    materials: list[Material] = []
    settings = {name: logged(getattr(part, f.name), materials) for name, f in fields.items()}
    return Choice(offer, part, {"use": offer.name} | settings, materials)


def _check_converters(part: Any) -> None:
    """A part is made again from its own fields: when it is given as an object, or from a log."""
    converted = {name: f.name for name, f in fields_of(type(part)).items() if f.converter}
    again = attrs.evolve(part) if converted else part
    for name, attribute in converted.items():
        first, second = getattr(part, attribute), getattr(again, attribute)
        if logged(first, []) != logged(second, []):
            raise BadInput(
                f"{name} has a converter that changes what it has already converted, from {first!r}"
                f" to {second!r}. Keep the setting as it is given, and convert it in a property."
            )
