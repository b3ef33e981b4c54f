"""The pictures of the grounded games, as the explorer shows them."""

from typing import TYPE_CHECKING

from ...kernel import State, hookimpl
from . import pictures

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Chart:
    """The colour chart, painted by an agent's words."""

    shows = staticmethod(pictures.has_chart)

    def draw(self, ax: "Axes", state: State, agent: int | None) -> None:
        ax.figure.set_size_inches(5.6, 2.0)  # pyright: ignore[reportAttributeAccessIssue]
        pictures.draw_chart(ax, state, agent or 0)
        ax.set_title(f"Agent {agent or 0}. A chip is blank if it has no word for it.")


class Trees:
    """An agent's discrimination trees."""

    shows = staticmethod(pictures.has_trees)

    def draw(self, ax: "Axes", state: State, agent: int | None) -> None:
        ax.figure.set_size_inches(5.6, 3.2)  # pyright: ignore[reportAttributeAccessIssue]
        pictures.draw_trees(ax, state, agent or 0)
        ax.set_title(f"Agent {agent or 0}. The darker a category, the stronger its word.")


@hookimpl
def register_pictures() -> dict[str, type]:
    return {"chart": Chart, "trees": Trees}
