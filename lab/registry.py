"""Finding parts: built-in and installed plugins, and the files that the user names."""

import importlib
import importlib.metadata
import os
import pkgutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import attrs
import pluggy

from .. import plugins as built_in
from ..kernel import BadInput, Game, Kind, notice, suggest
from ..kernel.errors import failure
from ..kernel.parts import GAME, MEASURE
from .own_code import load_file

BUILT_IN = "built in"
PICTURE = Kind("picture", "register_pictures", methods=("draw",))
"""The explorer's. It is no part of an experiment, so it is not among the registry's `kinds`."""
Plugin = str | os.PathLike[str] | ModuleType | type


@attrs.frozen
class Offer:
    name: str
    part: type
    origin: str


class Registry:
    """Reads plugin files afresh, so make a new one for each command.

    A plugin is a file, a module, or a part's class, which then goes by its own name.
    """

    def __init__(self, plugins: Iterable[Plugin] = ()) -> None:
        self._manager = pluggy.PluginManager("whorf")
        self._origins: dict[int, str] = {}
        self._classes: list[type] = []
        self._offers: dict[str, list[Offer]] = {}
        self.broken: list[str] = []
        self.files: list[ModuleType] = []
        for found in pkgutil.walk_packages(built_in.__path__, f"{built_in.__name__}."):
            if hasattr(module := importlib.import_module(found.name), "hookimpl"):
                self._add(module, BUILT_IN)
        if not os.environ.get("WHORF_IGNORE_INSTALLED"):
            self._add_installed()
        files: set[Path] = set()
        for plugin in plugins:
            if isinstance(plugin, type):
                self._classes.append(plugin)
            elif isinstance(plugin, ModuleType):
                self._add(plugin, plugin.__name__)
            elif (path := Path(plugin).resolve()) not in files:
                files.add(path)
                self.files.append(load_file(Path(plugin)))
                self._add(self.files[-1], str(plugin))
        self._warn_of_unknown_hooks()

    def _add(self, plugin: Any, origin: str) -> None:
        if not self._manager.is_registered(plugin):
            self._manager.register(plugin, name=str(id(plugin)))
            self._origins[id(plugin)] = origin

    def _add_installed(self) -> None:
        for point in importlib.metadata.entry_points(group="whorf"):
            origin = point.dist.name if point.dist else point.name
            try:
                self._add(point.load(), origin)
            except (Exception, SystemExit) as error:
                self.broken.append(origin)
                notice(f'The installed plugin "{origin}" failed to load: {error!r}')

    def _warn_of_unknown_hooks(self) -> None:
        known = {kind.hook for kind in (*self.kinds(), PICTURE)}
        for hook, caller in vars(self._manager.hook).items():
            for each in caller.get_hookimpls() if hook not in known else ():
                origin = self._origins[id(each.plugin)]
                notice(f'{origin}: no game has a hook "{hook}". {suggest(hook, known)}')

    def games(self) -> list[Offer]:
        """The guessing game first, as it is the default."""
        found = (offer for offer in self.offers(GAME) if issubclass(offer.part, Game))
        return sorted(found, key=lambda offer: offer.name != "guessing")

    def kinds(self) -> list[Kind]:
        declared = (kind for game in self.games() for kind in game.part.parts)
        return list(dict.fromkeys([GAME, *declared, MEASURE]))

    def serves(self, kind: Kind, offer: Offer, game: type) -> bool:
        """Whether the game can use this part, under the name of this kind."""
        kinds = [each for each in (*game.parts, MEASURE) if each.name == kind.name]
        return any(each.accepts(offer.part) for each in kinds) and suits(offer.part, game)

    def offers(self, kind: Kind, game: type | None = None) -> list[Offer]:
        """The parts of this kind, or those of them that suit the game."""
        if kind.hook not in self._offers:
            self._offers[kind.hook] = list(self._call(kind.hook))
        own = [Offer(part.__name__, part, part.__module__) for part in self._classes]
        return [
            offer
            for offer in self._offers[kind.hook] + own
            if kind.accepts(offer.part) and (game is None or suits(offer.part, game))
        ]

    def _call(self, hook: str) -> Iterable[Offer]:
        # One plugin at a time, to know whose each part is.
        caller = getattr(self._manager.hook, hook, None)
        for each in caller.get_hookimpls() if caller else ():
            origin = self._origins[id(each.plugin)]
            try:
                parts: Any = each.function()
                pairs = parts.items() if isinstance(parts, Mapping) else [(None, None)]
                if not all(isinstance(n, str) and isinstance(p, type) for n, p in pairs):
                    raise TypeError(f"{hook} must return {{name: class}}, not {parts!r}")
            except Exception as error:
                self.broken.append(origin)
                notice(str(failure(f"{origin}: {hook}", error)))
            else:
                yield from (Offer(name, part, origin) for name, part in parts.items())

    def find(self, kind: Kind, use: Any, game: type | None = None) -> Offer:
        """`use` is a part's name or its class."""
        offers = self.offers(kind, game)
        if isinstance(use, type):
            own = Offer(use.__name__, use, use.__module__)
            if not kind.accepts(use) or not (game is None or suits(use, game)):
                raise BadInput(self._unfit(kind, own))
            return next((offer for offer in offers if offer.part is use), own)
        if not isinstance(use, str):
            raise BadInput(f"{kind.name} must name a part, not {use!r}.")
        named = list({offer.part: offer for offer in offers if offer.name == use}.values())
        if len(named) > 1:
            first, second, *_ = (offer.origin for offer in named)
            raise BadInput(
                f'two plugins claim the name "{use}" for {kind.name}: {first}, and {second}.'
                " Rename one."
            )
        if named:
            return named[0]
        for offer in self._offers[kind.hook]:
            if offer.name == use:
                raise BadInput(self._unfit(kind, offer))
        hint = suggest(use, {offer.name for offer in offers})
        if hint.startswith("Choose") and not self.files:
            hint += " For one of your own, name its file with --plugin."
        broken = f" It may be in {' or '.join(self.broken)}, which failed." * bool(self.broken)
        raise BadInput(f'there is no {kind.name.removesuffix("s")} "{use}". {hint}{broken}')

    def _unfit(self, kind: Kind, offer: Offer) -> str:
        if kind.accepts(offer.part):
            return f'{kind.name}: "{offer.name}" is for another game.'
        needs = " or ".join(kind.needs)
        return f'{kind.name}: "{offer.name}" does not suit this game, which needs a method {needs}.'


def suits(part: type, game: type) -> bool:
    return issubclass(game, getattr(part, "for_game", Game))
