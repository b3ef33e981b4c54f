"""The explorer's picture of the weights drawing together."""

import functools
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ...kernel import hookimpl
from .weights import Weights

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_AGENTS, _DIMENSIONS = 40, 4


class Convergence:
    """Each agent's weights, drawing together."""

    for_game: ClassVar = Weights

    def draw(self, ax: "Axes", state: Any, agent: int | None) -> None:
        steps, weights = _course(state.run)
        now, names = _weights(state), state.names.labels["dimension"]
        sample = np.linspace(0, state.size - 1, min(state.size, _AGENTS)).astype(int)
        # Two weights sum to 1, so the second would only mirror the first.
        shown = 1 if now.shape[1] == 2 else min(now.shape[1], _DIMENSIONS)
        past = steps < state.step
        for at in range(shown):
            so_far = [*steps[past], state.step], np.vstack([weights[past, :, at], now[:, at]])
            ax.plot(steps, weights[:, sample, at], color=f"C{at}", linewidth=0.7, alpha=0.15)
            first, *_ = ax.plot(so_far[0], so_far[1][:, sample], color=f"C{at}", linewidth=0.8)
            first.set_label(f"dimension {names[at]}".replace("$", r"\$"))
            if agent is not None:
                own = f"agent {agent}" if at == shown - 1 else None
                ax.plot(so_far[0], so_far[1][:, agent], color="black", linewidth=1.6, label=own)
        ax.axvline(state.step, color="#D55E00", linewidth=1, clip_on=False)
        ax.set(xlim=(0, max(steps[-1], 1)), ylim=(0, 1), ylabel="Weight")
        of = f", for {len(sample)} of {state.size:,} agents" * (len(sample) < state.size)
        ax.set_xlabel(f"Games played{of}")
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.locator_params(axis="x", nbins=5, integer=True)
        ax.legend(loc="upper right", ncols=3, handlelength=1.2)


def _weights(state: Any) -> np.ndarray:
    """[agent, dimension], where an entry that a starting state left out is 0."""
    held = state.entries
    held = held[held.table == [table.name for table in state.story.tables].index("weights")]
    found = np.zeros((state.size, int(held.key.max()) + 1))
    found[held.agent, held.key] = held.value
    return found


@functools.lru_cache(2)
def _course(run: Any) -> tuple[np.ndarray, np.ndarray]:
    """Some steps, closer together near the start, and the weights at each."""
    points = 60 if run.settings["agents"] <= 1000 else 16
    steps = np.unique((np.linspace(0, 1, points) ** 2 * run.games).round().astype(int))
    found = [_weights(state) for state in run.states(steps.tolist())]
    width = max(each.shape[1] for each in found)
    return steps, np.array([np.pad(each, [(0, 0), (0, width - each.shape[1])]) for each in found])


@hookimpl
def register_pictures() -> dict[str, type]:
    return {"weights": Convergence}
