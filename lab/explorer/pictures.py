"""The pictures that plugins supply through `register_pictures`."""

import functools
import inspect
import io
import threading
from typing import Any

from ...kernel import BadInput, WhorfError, notice, suggest
from ...kernel.errors import failure
from ...replay import StateView
from ..registry import PICTURE, Offer, Registry, suits
from ..resolving import game_name

_INCHES, _DPI = (5.6, 2.3), 180
_drawing = threading.Lock()  # matplotlib's settings and fonts are shared by all threads


class Gallery:
    """A log only chooses among the plugins that are loaded, and never causes one to load."""

    def __init__(self, registry: Registry) -> None:
        self._offers = registry.offers(PICTURE)
        self._games = {game_name(offer.name): offer.part for offer in registry.games()}
        self._notice = functools.cache(notice)

    def showing(self, state: StateView) -> list[dict[str, str]]:
        """Those that suit this state, each with the first line of its docstring."""
        return [
            {"name": name, "caption": inspect.cleandoc(offer.part.__doc__ or "").partition("\n")[0]}
            for name, offer in self._suiting(state).items()
        ]

    def _suiting(self, state: StateView) -> dict[str, Offer]:
        game, found = self._games.get(state.run.recipe.game, object), {}
        for offer in self._offers:
            if hasattr(offer.part, "for_game") and not suits(offer.part, game):
                continue
            try:
                if not hasattr(offer.part, "shows") or offer.part().shows(state):
                    found[offer.name] = offer
            except Exception as error:
                self._notice(str(_failure(offer, error)))
        return found

    def draw(self, name: str, state: StateView, agent: int | None) -> bytes:
        """As a PNG, in which no name from a log can be more than pixels."""
        from matplotlib.figure import Figure

        from ..plots import charts

        if name not in (offers := self._suiting(state)):
            raise BadInput(f'this run has no picture "{name}". {suggest(name, offers)}')
        agent = None if agent is None else state.run.check_agent(agent)
        with _drawing, charts.style():
            figure, file = Figure(_INCHES, layout="constrained"), io.BytesIO()
            try:
                offers[name].part().draw(figure.subplots(), state, agent)
                figure.savefig(file, format="png", dpi=_DPI, pil_kwargs={"compress_level": 1})
            except WhorfError:
                raise
            except Exception as error:
                raise _failure(offers[name], error) from error
        return file.getvalue()


def _failure(offer: Offer, error: Exception) -> Any:
    return failure(f'the picture "{offer.name}" ({offer.origin})', error)
