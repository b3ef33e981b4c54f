"""The user's own network: an edge list, or a NetworkX graph."""

import functools
import math
import numbers
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, Literal

import attrs
import numpy as np

from ...kernel import BadInput, hookimpl, notice
from ..tables import FromTable, packed, unpacked
from .network import is_graph

_SOURCE, _TARGET = ("source", "from", "speaker"), ("target", "to", "hearer")


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Edges(FromTable):
    """Your own network: a table with a row for each edge, or a NetworkX graph as `data`."""

    directed: bool | None = None
    """Whether only the source speaks, to the target. Left out, true for a directed graph only."""
    weight: str | bool = True
    """The column or attribute with the weights, if it is not "weight". False ignores them."""
    duplicates: Literal["merge", "add"] = "merge"
    """Whether an edge that is listed again counts once, or adds to the weight."""
    edges: np.ndarray | None = attrs.field(default=None, repr=False)
    """Filled in from the file, so that the log holds it: rows of source, target and weight."""
    nodes: np.ndarray | None = attrs.field(default=None, repr=False)
    """Filled in likewise: the agents' labels."""
    weighed_by: str | bool = True
    """Filled in likewise: the `weight` with which the edges were read."""

    @functools.cached_property
    def population(self) -> list[str]:
        return unpacked(self.nodes)

    def loaded(self) -> "Edges":
        if self.edges is not None and self.data is None and self.weight == self.weighed_by:
            return self
        if self.edges is not None and self.data is None and not self.path:
            raise BadInput("weight cannot change unless the graph or frame is given again.")
        graph: Any = self.data
        as_graph = is_graph(graph) and not self.path
        nodes, sources, targets, weights = self._from_graph() if as_graph else self._from_table()
        labels = sorted(set(nodes), key=_natural)
        self._warn_of_lookalikes(labels)
        number = {label: agent for agent, label in enumerate(labels)}
        ends = ([number[label] for label in column] for column in (sources, targets))
        edges = np.column_stack((*ends, weights)).astype(float)
        directed = self.directed
        if as_graph and directed is None and graph.is_directed():
            directed = True
        elif as_graph and directed and not graph.is_directed():
            raise BadInput("directed is true, but the graph's edges have no direction.")
        return attrs.evolve(
            self, data=None, directed=directed, nodes=packed(labels), weighed_by=self.weight,
            edges=edges[np.lexsort(edges.T[::-1])],
        )  # fmt: skip

    def _warn_of_lookalikes(self, labels: Sequence[str]) -> None:
        seen = {}
        for label in labels:
            plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
            if (other := seen.setdefault(plain, label)) != label:
                notice(f'{self.source}: "{other}" and "{label}" look alike, but are two nodes.')
                return

    def _from_graph(self) -> tuple[Sequence[str], Sequence[str], Sequence[str], Any]:
        graph, seen = self.data, {}
        for node in graph:
            if seen.setdefault(str(node), node) is not node:
                raise BadInput(f'the graph has two nodes that are written "{node}". Rename one.')
        name = "weight" if self.weight is True else self.weight or None
        rows = [(a, b, more.get(name)) for a, b, more in graph.edges(data=True)]
        if not isinstance(self.weight, str) and all(weight is None for *_, weight in rows):
            rows = [(a, b, 1) for a, b, _ in rows]
        for a, b, weight in rows:
            if not isinstance(weight, numbers.Real) or not 0 <= float(weight) < math.inf:
                raise BadInput(
                    f'the edge from "{a}" to "{b}" has {name} = {weight!r}. Give every edge a'
                    " number from 0 up, or set `weight` to false."
                )
        if not rows:
            raise BadInput("the graph has no edges.")
        sources, targets, weights = zip(*rows, strict=True)
        return list(seen), [*map(str, sources)], [*map(str, targets)], weights

    def _from_table(self) -> tuple[Sequence[str], Sequence[str], Sequence[str], Any]:
        named = [self.weight] if isinstance(self.weight, str) else []
        table = self.read([*_SOURCE, *_TARGET, "weight", *named])
        headed = table.heading(*_SOURCE), table.heading(*_TARGET)
        weight = named[0] if named else table.heading("weight")
        if headed[0] and headed[1]:
            ends = [headed[0], headed[1]]
        elif any(headed) or (weight or "").casefold() in map(str.casefold, table.names[:2]):
            raise BadInput(f'{table.source} needs columns headed "source" and "target".')
        elif len(table.names) > 3:
            raise BadInput(
                f'{table.source} has {len(table.names)} columns, so head the two ends "source" and'
                ' "target". If it is an adjacency matrix, list its edges instead, one to a row.'
            )
        else:
            ends = [0, 1]
        sources, targets = map(table.text, ends)
        labels = {*sources, *targets}  # pandas writes 1 as 1.0 in a column that has held a gap
        for label in sorted(each for each in labels if each[-2:] == ".0" and each[:-2] in labels):
            raise BadInput(f'{table.source} has both "{label[:-2]}" and "{label}". Keep to one.')
        for row, (source, target) in enumerate(zip(sources, targets, strict=True)):
            if source.casefold() in _SOURCE and target.casefold() in _TARGET:
                raise BadInput(
                    f"{table.place(row)} looks like a header. Keep just one, at the top."
                )
        used = {(table.names[at] if isinstance(at, int) else at).casefold() for at in ends}
        used.add((weight or "").casefold())
        others = [name for name in table.names if name.casefold() not in used]
        if others == ["3"] and not weight:  # three columns and no header
            weight, others = "3", []
            if self.weight:
                notice(f"{table.source}: the columns are read as source, target and weight.")
        if others:
            hint = " If one holds the weights, name it as `weight`." * (not weight)
            listed = ", ".join(f'"{name}"' for name in others)
            notice(f"{table.source}: left out the column(s) {listed}.{hint}")
        weights = table.numbers([weight])[:, 0] if weight and self.weight else np.ones(len(table))
        for row in np.flatnonzero(weights < 0)[:1]:
            raise BadInput(f"{table.place(int(row), weight)} is negative, which no weight can be.")
        return [*sources, *targets], sources, targets, weights

    def make_edges(self, agents: int, rng: np.random.Generator) -> np.ndarray:
        return self._tidied

    @functools.cached_property
    def _tidied(self) -> np.ndarray:
        """Each edge once, and none that no game could use."""
        assert self.edges is not None
        edges = self._without(self.edges, self.edges[:, 2] == 0, "whose weight is 0")
        edges = self._without(edges, edges[:, 0] == edges[:, 1], "from a node to itself")
        alone = np.setdiff1d(np.arange(len(self.population)), edges[:, :2])
        for agent in alone[:1]:
            more = f" The same goes for {len(alone) - 1:,} more." * (len(alone) > 1)
            raise BadInput(
                f'{self.source}: the node "{self.population[agent]}" has no edge to another, so it'
                f" could never play. Link it, or remove it.{more}"
            )
        if not self.directed:
            edges[:, :2].sort(axis=1)
        return self._merged(edges[np.lexsort(edges.T[::-1])])

    def _without(self, edges: np.ndarray, unwanted: np.ndarray, which: str) -> np.ndarray:
        if unwanted.any():
            first = self._called(edges[unwanted.argmax()])
            notice(f"{self.source}: left out {unwanted.sum():,} edge(s) {which}, such as {first}.")
        return edges[~unwanted]

    def _merged(self, edges: np.ndarray) -> np.ndarray:
        again = np.r_[False, (edges[1:, :2] == edges[:-1, :2]).all(axis=1)]
        if self.duplicates == "add":
            return np.c_[edges[~again, :2], np.add.reduceat(edges[:, 2], np.flatnonzero(~again))]
        way_out = 'set `duplicates` to "add" to add up their weights'
        way_out += ", or `directed` to true if the order of the ends matters" * (not self.directed)
        for at in np.flatnonzero(again & (edges[:, 2] != np.roll(edges[:, 2], 1)))[:1]:
            raise BadInput(
                f"{self.source}: the edge {self._called(edges[at])} is listed with the weights"
                f" {edges[at - 1, 2]:g} and {edges[at, 2]:g}. Keep one, or {way_out}."
            )
        if again.any():
            notice(
                f"{self.source}: {again.sum():,} row(s) repeat an edge, such as"
                f" {self._called(edges[again.argmax()])}. Each edge counts once: {way_out}."
            )
        return edges[~again]

    def _called(self, edge: np.ndarray) -> str:
        return " to ".join(f'"{self.population[int(end)]}"' for end in edge[:2])


def _natural(label: str) -> tuple[list[Any], str]:
    """An order in which "a2" comes before "a10"."""
    parts = re.split(r"([0-9]{1,18})", label.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], label


@hookimpl
def register_networks() -> dict[str, type]:
    return {"edges": Edges}
