"""Networks that are drawn for each run.

They are made as arrays, because a NetworkX graph of a million nodes takes a gigabyte by itself.
"""

import itertools
import math

import attrs
import numpy as np

from ...kernel import BadInput, between, hookimpl
from .network import MAX_EDGES
from .telling import Telling

Generator = np.random.Generator

_EDGE = np.dtype([("source", "<i4"), ("target", "<i4"), ("added", "?")])


@attrs.frozen(kw_only=True)
class Generated(Telling):
    """A network that is made connected, if it is drawn in pieces."""

    shuffle: bool = False
    """Place the agents at random. Otherwise a group's members are next to each other."""

    def draw(self, agents: int, rng: Generator) -> np.ndarray:
        """Rows of two different agents, with no pair twice."""
        raise NotImplementedError

    def wholes(self, agents: int) -> list[range]:
        """The sets of agents that must each be connected."""
        return [range(agents)]

    def make_edges(self, agents: int, rng: Generator) -> np.ndarray:
        drawn = self.draw(agents, rng).astype(np.int32)
        pieces = _pieces(drawn, agents)
        added = np.concatenate([_bridges(pieces, whole, rng) for whole in self.wholes(agents)])
        if len(added):
            self.tell_once(
                "joined",
                f"A network of {agents:,} agents was drawn in pieces, so {len(added):,} edge(s)"
                " were added: from a random agent of each smaller piece to one of the largest."
                " Every run is treated alike, and the log marks such edges as added.",
            )
        edges = np.zeros(len(drawn) + len(added), _EDGE)
        place = rng.permutation(agents) if self.shuffle else np.arange(agents)
        edges["source"], edges["target"] = place.astype(np.int32)[np.r_[drawn, added]].T
        edges["added"][len(drawn) :] = True
        return edges


def _pieces(pairs: np.ndarray, agents: int) -> np.ndarray:
    from scipy.sparse import coo_array, csgraph

    matrix = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(agents, agents))
    return csgraph.connected_components(matrix, directed=False)[1]


def _bridges(pieces: np.ndarray, whole: range, rng: Generator) -> np.ndarray:
    members = whole.start + rng.permutation(len(whole))
    found, first, sizes = np.unique(pieces[members], return_index=True, return_counts=True)
    largest = members[pieces[members] == found[sizes.argmax()]]
    strays = members[np.delete(first, sizes.argmax())]
    return np.c_[strays, rng.choice(largest, len(strays))].astype(np.int32)


def _check_size(edges: float) -> None:
    if edges > MAX_EDGES:
        raise BadInput(f"the network would have {edges:,.0f} edges. The limit is {MAX_EDGES:,}.")


def _check_degree(setting: str, degree: float, agents: int) -> None:
    if degree >= agents or math.ceil(degree) == agents:
        raise BadInput(
            f"network.{setting} is {degree:g}, but among {agents:,} agents each has only"
            f" {agents - 1:,} others."
        )
    _check_size(agents * degree / 2)


def _even(_part: object, field: attrs.Attribute, value: int) -> None:
    if value < 2 or value % 2:
        raise BadInput(f"{field.name} must be 2, 4, 6 or another even number, not {value}.")


@attrs.frozen(kw_only=True)
class Ring(Generated):
    """A circle, on which each agent meets those nearest to it."""

    degree: int = attrs.field(default=2, validator=_even)
    """Each agent's neighbours, half of them on either side."""

    def draw(self, agents: int, rng: Generator) -> np.ndarray:
        return _ring(agents, self.degree)


def _ring(agents: int, degree: int) -> np.ndarray:
    _check_degree("degree", degree, agents)
    reach, near = np.divmod(np.arange(agents * degree // 2), agents)
    return np.c_[near, (near + reach + 1) % agents]


@attrs.frozen(kw_only=True)
class Lattice(Generated):
    """A grid, on which each agent meets the next one in each direction."""

    shape: tuple[int, ...] = ()
    """The length of each side, such as [20, 30]. Left out, the grid is a square."""
    wraps: bool = True
    """Join the opposite borders, so that every agent has as many neighbours."""

    def __attrs_post_init__(self) -> None:
        if self.shape and (min(self.shape) < 1 or not 2 <= math.prod(self.shape) <= 10**7):
            raise BadInput(f"shape must hold from 2 to 10,000,000 agents, not {list(self.shape)}.")

    @property
    def population(self) -> range:
        return range(math.prod(self.shape) if self.shape else 0)

    def draw(self, agents: int, rng: Generator) -> np.ndarray:
        side = math.isqrt(agents)
        if not self.shape and side**2 != agents:
            raise BadInput(
                f"{agents:,} agents do not fill a square lattice, as {(side + 1) ** 2:,} would."
                " Change `agents`, or give the sides as network.shape = [rows, columns]."
            )
        grid, pairs = np.arange(agents).reshape(self.shape or (side, side)), []
        _check_size(agents * grid.ndim)
        for axis, length in enumerate(grid.shape):
            starts = np.arange(length if self.wraps and length > 2 else length - 1)
            ends = (grid.take(at, axis, mode="wrap").ravel() for at in (starts, starts + 1))
            pairs.append(np.column_stack(tuple(ends)))
        return np.concatenate(pairs)


@attrs.frozen(kw_only=True)
class Random(Generated):
    """A fixed number of edges, between pairs chosen evenly (Erdős and Rényi)."""

    degree: float = attrs.field(default=4.0, validator=between(0))
    """The mean number of neighbours."""

    def draw(self, agents: int, rng: Generator) -> np.ndarray:
        _check_degree("degree", self.degree, agents)
        return _pairs_within(agents, round(agents * self.degree / 2), rng)


def _sample(possible: int, count: int, rng: Generator) -> np.ndarray:
    """Different numbers below `possible`. For a large share, NumPy would list every one."""
    if possible <= 4 * MAX_EDGES or count <= possible // 50:
        return rng.choice(possible, count, replace=False)
    drawn = np.empty(0, np.int64)
    while len(drawn) < count:
        drawn = np.sort(np.r_[drawn, rng.integers(possible, size=count - len(drawn))])
        drawn = drawn[np.r_[True, drawn[1:] != drawn[:-1]]]
    return drawn


def _pairs_within(agents: int, count: int, rng: Generator) -> np.ndarray:
    """Every pair is an agent and a step of up to half way round a circle: number them so."""
    reach, near = np.divmod(_sample(math.comb(agents, 2), count, rng), agents)
    return np.c_[near, (near + reach + 1) % agents]


@attrs.frozen(kw_only=True)
class SmallWorld(Generated):
    """A ring with some of its edges moved at random (Watts and Strogatz)."""

    degree: int = attrs.field(default=4, validator=_even)
    """Each agent's neighbours on the ring."""
    rewiring: float = attrs.field(default=0.1, validator=between(0, 1))
    """The chance that an edge has its far end moved."""

    def draw(self, agents: int, rng: Generator) -> np.ndarray:
        pairs = _ring(agents, self.degree)
        moving = np.flatnonzero(rng.random(len(pairs)) < self.rewiring)
        for _ in range(100):  # an edge that finds no free place in so many tries stays
            if not len(moving):
                break
            near = pairs[moving, 0]
            moved = np.c_[near, (near + rng.integers(1, agents, len(moving))) % agents]
            wanted, first = np.unique(_codes(moved, agents), return_index=True)
            free = first[~np.isin(wanted, _codes(pairs, agents), assume_unique=True)]
            pairs[moving[free]] = moved[free]
            moving = np.delete(moving, free)
        return pairs


def _codes(pairs: np.ndarray, agents: int) -> np.ndarray:
    return np.minimum(*pairs.T) * agents + np.maximum(*pairs.T)


@attrs.frozen(kw_only=True)
class ScaleFree(Generated):
    """Grown by attaching each agent to others in proportion to degree (Barabási and Albert)."""

    links: int = attrs.field(default=2, validator=between(1))
    """The edges that each agent brings. The mean degree is about twice this."""
    shuffle: bool = True
    """Place the agents at random. Otherwise the lowest numbers, and so the groups, are the hubs."""

    def draw(self, agents: int, rng: Generator) -> np.ndarray:
        _check_degree("links", self.links, agents)
        _check_size(self.links * (agents - self.links))
        # An agent is listed once for each of its edges, so an even draw goes by degree.
        ends = [agent for other in range(1, self.links + 1) for agent in (0, other)]
        draws = itertools.chain.from_iterable(rng.random(1024).tolist() for _ in itertools.count())
        for agent in range(self.links + 1, agents):
            chosen = set()
            while len(chosen) < self.links:
                chosen.add(ends[int(next(draws) * len(ends))])
            for other in sorted(chosen):
                ends += agent, other
        return np.array(ends, np.int32).reshape(-1, 2)


@attrs.frozen(kw_only=True)
class Communities(Generated):
    """Blocks of agents that are closely linked inside, and loosely to each other."""

    count: int = attrs.field(default=2, validator=between(1, 1000))
    """How many communities there are. They take the agents in order."""
    shares: tuple[float, ...] = ()
    """Each one's share of the agents, such as [0.7, 0.3]. Left out, they are equal."""
    within: float = attrs.field(default=1.0, validator=between(0, 1))
    """The chance of an edge between two agents of one community."""
    between: float = attrs.field(default=0.01, validator=between(0, 1))
    """The chance of one between agents of two communities. With 0, they are kept apart."""

    def __attrs_post_init__(self) -> None:
        if self.shares and len(self.shares) != self.count:
            raise BadInput(f"shares has {len(self.shares)} items, but count is {self.count}.")
        if self.shares and (min(self.shares) <= 0 or not math.isclose(sum(self.shares), 1)):
            raise BadInput(f"shares must be above 0 and add up to 1, not {list(self.shares)}.")

    def blocks(self, agents: int) -> list[range]:
        """Rounded as the shares of groups are, so that the two line up."""
        totals = itertools.accumulate(self.shares or [1 / self.count] * self.count, initial=0)
        borders = (math.floor(total * agents + 0.5 + 1e-9) for total in totals)
        blocks = list(itertools.starmap(range, itertools.pairwise(borders)))
        if min(map(len, blocks)) < 2:
            raise BadInput(f"{agents:,} agents are too few for each community to have two.")
        return blocks

    def wholes(self, agents: int) -> list[range]:
        return [range(agents)] if self.between else self.blocks(agents)

    def draw(self, agents: int, rng: Generator) -> np.ndarray:
        blocks, pairs = self.blocks(agents), []
        inside = sum(math.comb(len(block), 2) for block in blocks)
        _check_size(self.within * inside + self.between * (math.comb(agents, 2) - inside))
        for block in blocks:  # first, so that a fork to another `between` draws the same ones
            count = int(rng.binomial(math.comb(len(block), 2), self.within))
            pairs.append(block.start + _pairs_within(len(block), count, rng))
        for block in blocks[:-1]:
            possible = len(block) * (agents - block.stop)
            drawn = _sample(possible, int(rng.binomial(possible, self.between)), rng)
            pairs.append(np.c_[block.start + drawn % len(block), block.stop + drawn // len(block)])
        return np.concatenate(pairs)


@hookimpl
def register_networks() -> dict[str, type]:
    return {
        "ring": Ring,
        "lattice": Lattice,
        "random": Random,
        "small-world": SmallWorld,
        "scale-free": ScaleFree,
        "communities": Communities,
    }
