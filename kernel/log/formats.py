"""What writers and readers of a log agree on: blocks, materials and the hash chain."""

import hashlib
import io
import json
import operator
import struct
from collections.abc import Iterable, Sequence
from typing import Any

import attrs
import numpy as np
import zstandard

from ..errors import DamagedLog

SPAN = {"games": 2**13, "measures": 2**17}
"""Blocks end at multiples of this many steps, by what the run keeps."""

_JSON = json.JSONEncoder(separators=(",", ":"), allow_nan=False)
_HEADER = struct.Struct("<qq8s")
_WIDTHS = {code: np.dtype(f"<{code}") for code in "BHIqd"}


@attrs.frozen(eq=False)
class Changes:
    """Changes to the state, as columns. A NaN `value` removes the entry."""

    step: np.ndarray
    agent: np.ndarray
    table: np.ndarray
    key: np.ndarray
    subkey: np.ndarray
    cause: np.ndarray
    playing: np.ndarray
    """1 for a change made in the step's game, 0 for one made before it."""
    value: np.ndarray

    @property
    def columns(self) -> tuple[np.ndarray, ...]:
        return _columns_of(self)

    def __len__(self) -> int:
        return len(self.step)

    def __getitem__(self, which: Any) -> "Changes":
        return Changes(*(column[which] for column in self.columns))

    @classmethod
    def join(cls, parts: Iterable["Changes"]) -> "Changes":
        return cls(*map(np.concatenate, zip(*(part.columns for part in parts), strict=True)))

    def latest(self) -> "Changes":
        """The state that these changes leave, in order: the last write wins."""
        keys = (self.subkey, self.key, self.agent, self.table)
        order = np.lexsort(keys)
        last = np.ones(len(order), bool)
        last[:-1] = np.logical_or.reduce([key[1:] != key[:-1] for key in (k[order] for k in keys)])
        order = order[last]
        order = order[~np.isnan(self.value[order])]
        nothing = np.zeros(len(order), np.uint8)
        return attrs.evolve(self[order], step=nothing, cause=nothing, playing=nothing)

    def encode(self, first: int) -> bytes:
        """A header, then each column in the narrowest type that holds it, steps as differences."""
        columns = list(self.columns)
        columns[0] = np.diff(self.step.astype(np.int64, copy=False), prepend=first)
        codes = "".join(map(_narrowest, columns[:-1])) + "d"
        data = [
            np.ascontiguousarray(c, _WIDTHS[code]) for c, code in zip(columns, codes, strict=True)
        ]
        return b"".join([_HEADER.pack(first, len(self), codes.encode()), *(c.data for c in data)])

    @classmethod
    def decode(cls, data: bytes, first: int) -> "Changes":
        try:
            stated, count, codes = _HEADER.unpack_from(data)
            columns, offset = [], _HEADER.size
            for code in codes.decode():
                columns.append(np.frombuffer(data, _WIDTHS[code], count, offset))
                offset += columns[-1].nbytes
        except (struct.error, ValueError, KeyError, OverflowError) as error:
            raise DamagedLog("a block of changes is not the size that it says") from error
        if stated != first or offset != len(data) or count < 0:
            raise DamagedLog("a block of changes is not the one that belongs here")
        return cls(first + np.cumsum(columns[0], dtype=np.int64), *columns[1:])


_columns_of = operator.attrgetter(*attrs.fields_dict(Changes))  # far quicker than `astuple`


def _narrowest(column: np.ndarray) -> str:
    if column.dtype == np.uint8 or not len(column):
        return "B"
    bits = int(np.bitwise_or.reduce(column))  # one pass finds both the sign and the width
    return "q" if bits < 0 or bits >> 32 else "I" if bits >> 16 else "H" if bits >> 8 else "B"


def compress(data: bytes) -> bytes:
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(data)


def expand(blob: bytes) -> bytes:
    reader = zstandard.ZstdDecompressor().decompressobj()  # trusts no stated size
    try:
        data = reader.decompress(blob)
    except (zstandard.ZstdError, TypeError) as error:
        raise DamagedLog("compressed data fails its checksum") from error
    if not reader.eof:
        raise DamagedLog("compressed data is cut off")
    return data


def to_json(value: Any) -> str:
    return _JSON.encode(value)


def seal(*values: Any) -> str:
    return hashlib.sha256(to_json(values).encode()).hexdigest()


def snapshot_of(state: Changes, step: int) -> bytes:
    """As it is before compression."""
    return attrs.evolve(state, step=np.full(len(state), step)).encode(step)


def snapshot_seal(block_digest: str, snapshot: bytes) -> str:
    """Ties a snapshot to the history that it sums up."""
    return hashlib.sha256(block_digest.encode() + snapshot).hexdigest()


@attrs.frozen
class Material:
    """Something that explains a run, such as its world, stored once under its digest."""

    data: bytes = attrs.field(repr=False)
    digest: str = attrs.field(init=False)

    @digest.default  # pyright: ignore[reportAttributeAccessIssue]
    def _digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @classmethod
    def of(cls, value: Any) -> "Material":
        """An array is kept as .npy, and anything else as JSON."""
        if not isinstance(value, np.ndarray):
            return cls(to_json(value).encode())
        np.save(file := io.BytesIO(), np.ascontiguousarray(value), allow_pickle=False)
        return cls(file.getvalue())

    @property
    def value(self) -> Any:
        if self.data.startswith(np.lib.format.MAGIC_PREFIX):
            return np.load(io.BytesIO(self.data), allow_pickle=False)
        return json.loads(self.data)


@attrs.frozen(eq=False)
class Span:
    """All that happened from step `first` to step `last`, inclusive."""

    first: int
    last: int
    rows: np.ndarray | None
    """One for each game, in `Story.row`'s form. None, like `changes`, if only measures are kept."""
    changes: Changes | None
    words: Sequence[tuple[int, str]]
    measures: dict[str, np.ndarray]
    """For each measure, its rows of (step, value)."""
    state: str | None = None
    """The digest of the final state, in the last span of a run that keeps only measures."""

    def then(self, later: "Span") -> "Span":
        kept = self.rows is not None and self.changes is not None
        measures = {
            name: np.concatenate([s.measures[name] for s in (self, later) if name in s.measures])
            for name in {*self.measures, *later.measures}
        }
        rows = np.concatenate([self.rows, later.rows]) if kept else None  # pyright: ignore
        changes = Changes.join([self.changes, later.changes]) if kept else None  # pyright: ignore
        words = [*self.words, *later.words]
        return Span(self.first, later.last, rows, changes, words, measures, later.state)


def canonical(numbers: np.ndarray) -> np.ndarray:
    """As SQLite gives floats back: it has one NaN (NULL), and no negative zero."""
    return np.where(np.isnan(numbers), np.nan, numbers + 0.0)


@attrs.define
class Chain:
    """A run's hash chain. Each link covers a whole span, however many blocks that was written in,
    so a run that was stopped, extended or forked has the digest of one that was not."""

    base: str = ""
    open: Span | None = None

    def add(self, span: Span, encoded: bytes | None = None) -> str:
        """The digest up to the end of the span. `encoded` saves encoding its changes again."""
        if self.open:
            span, encoded = self.open.then(span), None
        measures = sorted((name, rows) for name, rows in span.measures.items() if len(rows))
        sizes = [(name, len(rows)) for name, rows in measures]
        head = self.base, span.first, span.last, sorted(span.words), sizes, span.state
        link = hashlib.sha256(to_json(head).encode())
        for _, rows in measures:
            link.update(canonical(rows).astype("<f8", order="C").data)
        if span.rows is not None and span.changes is not None:
            link.update(span.rows.view(np.uint8).data)
            link.update(encoded or span.changes.encode(span.first))
        size = SPAN["measures" if span.rows is None else "games"]
        if span.last % size or not span.last:
            self.open = span
        else:
            self.base, self.open = link.hexdigest(), None
        return link.hexdigest()
