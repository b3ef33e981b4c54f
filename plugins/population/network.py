"""Who can meet whom.

A network is a part with a method `make_edges(agents, rng)`, which returns rows of (source, target)
or (source, target, weight). If it sets `directed`, a source speaks to its target and not the
reverse. If it has a `population`, that is each agent's label, and so also its size.
"""

import os
from typing import Any

import attrs
import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured

from ...kernel import BadInput, Kind, Stage, Struct, below, hookimpl, uniform

MAX_EDGES = 25_000_000


def _shorthand(value: Any) -> Any:
    if isinstance(value, os.PathLike) or (isinstance(value, str) and "." in value):
        return {"use": "edges", "path": value, "data": None}
    return {"use": "edges", "path": None, "data": value} if is_graph(value) else value


def is_graph(value: Any) -> bool:
    return hasattr(value, "is_multigraph")  # without importing NetworkX


NETWORK = Kind("network", "register_networks", methods=("make_edges",), shorthand=_shorthand)


@attrs.frozen
class Complete:
    """Everyone meets everyone."""

    def make_edges(self, agents: int, rng: np.random.Generator) -> None:
        """There are too many to list."""


def build_network(stage: Stage, pairing: str) -> Struct:
    """Whoever is drawn first has its neighbours from `offsets[agent]` to `offsets[agent + 1]`.

    Every network has this layout, so that one compiled game serves them all.
    """
    part, agents = stage.setup.groups[0].parts.get(NETWORK.name, Complete()), stage.agents
    _label_agents(stage, getattr(part, "population", ()))
    network = Struct(
        complete=isinstance(part, Complete),
        starters=np.empty(0, np.int32),
        offsets=np.empty(0, np.int64),
        neighbours=np.empty(0, np.int32),
        shares=np.empty(0),
    )
    if network.complete:
        return network
    edges = stage.material("network", lambda rng: _checked(part.make_edges(agents, rng), agents))
    first, second = edges["source"], edges["target"]
    weights = edges["weight"] if "weight" in edges.dtype.names else np.ones(1)
    if not getattr(part, "directed", False):
        first, second, weights = np.r_[first, second], np.r_[second, first], np.r_[weights, weights]
    elif pairing == "hearer-first":
        first, second = second, first
    order = np.lexsort((second, first))  # so that the order of the edges does not matter
    degrees = np.bincount(first, minlength=agents)
    network.starters = np.flatnonzero(degrees).astype(np.int32)
    network.offsets = np.r_[0, np.cumsum(degrees)]
    network.neighbours = second[order].astype(np.int32, copy=False)
    if weights.min() < weights.max():
        if pairing == "round-robin":
            raise BadInput(
                "round-robin takes every edge in turn, so it cannot honour the network's weights."
                ' Remove them, or set game.pairing = "speaker-first".'
            )
        weights = weights / weights.max()
        shares = weights / np.bincount(first, weights)[first]
        network.shares = np.r_[0, np.cumsum(shares[order])]
    return network


def _label_agents(stage: Stage, population: Any) -> None:
    if population and len(population) != stage.agents:
        raise BadInput(
            f"the network has {len(population):,} nodes, but agents = {stage.agents:,}."
            " Leave out `agents`, and the network's size is used."
        )
    labels = [] if isinstance(population, range) else [str(label) for label in population]
    if "agents" not in stage.materials and all(label == str(at) for at, label in enumerate(labels)):
        return
    # Apart from the network's own material, so that agents keep their labels in a fork.
    kept = stage.material("agents", lambda _: labels)
    for new, old in (pair for pair in zip(labels, kept, strict=False) if pair[0] != pair[1]):
        raise BadInput(
            f'the new network must have the same nodes as the old: it has "{new}" for "{old}".'
        )
    stage.label("agent", kept)


def _checked(rows: Any, agents: int) -> np.ndarray:
    """As the log keeps them: with named columns."""
    edges = np.asarray(rows if isinstance(rows, np.ndarray) else list(rows))
    if not edges.dtype.names:
        if edges.ndim != 2 or edges.shape[1] not in (2, 3) or (edges[:, :2] % 1).any():
            raise BadInput("network: make_edges must return rows of two agents, and any weight.")
        columns = [("source", "i8"), ("target", "i8"), ("weight", "f8")][: edges.shape[1]]
        edges = unstructured_to_structured(edges, np.dtype(columns))
    ends = np.r_[edges["source"], edges["target"]]
    for agent in ends[(ends < 0) | (ends >= agents)][:1]:
        raise BadInput(f"network: there is no agent {agent}. They are numbered 0 to {agents - 1}.")
    for agent in edges["source"][edges["source"] == edges["target"]][:1]:
        raise BadInput(f"network: agent {agent} has an edge to itself.")
    for agent in np.flatnonzero(np.bincount(ends, minlength=agents) == 0)[:1]:
        raise BadInput(f"network: agent {agent} has no edge, so it could never play.")
    weights = edges["weight"] if "weight" in (edges.dtype.names or ()) else np.ones(1)
    if not (np.isfinite(weights) & (weights > 0)).all():
        raise BadInput("network: every weight must be a finite number above 0.")
    return edges


def draw_edge(network: Struct, stream: np.ndarray) -> tuple[int, int]:
    """Any agent that has neighbours, and one of them in proportion to the weights."""
    agent = int(network.starters[below(stream, len(network.starters))])
    first, last = network.offsets[agent], network.offsets[agent + 1]
    if len(network.shares):
        point = network.shares[first] + uniform(stream)
        at = _last_within(network.shares, first, last, point)
    else:
        at = first + below(stream, last - first)
    return agent, int(network.neighbours[at])


def edge_in_turn(network: Struct, turn: int) -> tuple[int, int]:
    at = turn % len(network.neighbours)
    agent = _last_within(network.offsets, 0, len(network.offsets) - 1, at)
    return agent, int(network.neighbours[at])


def chance_of_edge(game: Struct, agent: int, at: int) -> float:
    """The chance that a game is between the agent and `neighbours[at]`, up to a common factor."""
    network = game.network
    if game.round_robin:
        return 1.0
    if len(network.shares):
        return network.shares[at + 1] - network.shares[at]
    return 1 / (network.offsets[agent + 1] - network.offsets[agent])


def _last_within(rising: np.ndarray, low: int, high: int, limit: float) -> int:
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if rising[middle] <= limit else (low, middle)
    return low


@hookimpl
def register_networks() -> dict[str, type]:
    return {"complete": Complete}
