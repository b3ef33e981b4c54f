"""`export`: tidy CSV and Parquet, written as the log is read."""

import contextlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ..kernel.errors import BadInput, DamagedLog, WhorfError, notice, suggest
from .cells import Cells, Coded
from .frames import column_name, counted, guarded
from .log import Log, open_log
from .run import LoggedRun
from .tidy import HEAD, SHEETS, Batch, Steps, Types

if TYPE_CHECKING:
    import pyarrow as pa

_ROWS_IN_A_GROUP = 2**17
_BATCHES_IN_A_GROUP = 1024


@attrs.frozen
class Exported:
    path: Path
    rows: int
    runs: list[int]
    columns: list[str]


def export(
    log: str | os.PathLike[str] | Log,
    what: str,
    output: str | os.PathLike[str],
    *,
    runs: int | Iterable[int] | None = None,
    first: int = 0,
    last: int | None = None,
    step: int | Iterable[int] = (),
    every: int | None = None,
    force: bool = False,
) -> Exported:
    """Write the "games", "changes", "measures" or "state" to a .csv or .parquet file.

    By default that is all the runs and all their steps, or for "state" the last step of each.
    The file appears whole or not at all, and replaces another only with `force`.

        export(open_log("whorf.db").where("success < 0.9"), "state", "stuck.csv", every=500)
    """
    if what not in SHEETS:
        raise BadInput(f'cannot export "{what}". {suggest(what, SHEETS)}')
    steps = Steps(first, last, every, _several(step))
    if every and what != "state":
        raise BadInput("`every` spaces out states. The other tables have all the chosen steps.")
    if what == "state" and first and not every:
        raise BadInput("a range of states needs `every`, the number of steps between them.")
    log, path, sheet = open_log(log), Path(output), SHEETS[what]
    _check_output(path, log, force)
    log = log if runs is None else log.only(_several(runs))
    records = log.records()
    own: Types = {}
    usable = []
    for run in _usable(log, records, what, steps):
        usable.append(run.number)
        own = _merged(own, sheet.types(run))
    labels = {column_name(k, {*own, "run", "game"}): c for k, c in log.labels(records).items()}
    labels = {name: [record[name] for record in records] for name in HEAD[:3]} | labels
    types = {name: set(map(type, column)) for name, column in labels.items()} | own
    written = 0
    with _opened(path, types, force) as out:
        wanted = set(usable)
        for at, record in enumerate(records):
            if record["run"] in wanted:
                head = {name: column[at] for name, column in labels.items()}
                for batch in sheet.batches(LoggedRun(log.store, record), steps):
                    written += out.add(head, batch)
    return Exported(path, written, usable, list(types))


def _several(numbers: int | Iterable[int] | None) -> list[int]:
    return [
        int(n) for n in (numbers if isinstance(numbers, Iterable) else [numbers]) if n is not None
    ]


def _usable(
    log: Log, records: list[dict[str, Any]], what: str, steps: Steps
) -> Iterator[LoggedRun]:
    """A run that has nothing to give is left out with a notice, unless all are such."""
    reasons, short = [], 0
    for run in (LoggedRun(log.store, record) for record in records):
        try:
            if what != "measures":
                run.step(None)
            if not (ranges := steps.ranges(run)):
                raise BadInput(f"run {run.number} ends at step {run.games}, before those chosen.")
        except DamagedLog:
            raise
        except BadInput as error:
            reasons.append(error)
        else:
            short += len(ranges) < len(set(steps.chosen))
            yield run
    if len(reasons) == len(records):
        raise reasons[0] if reasons else BadInput("no run matches, so there is nothing to export.")
    if reasons:
        notice(f"Left out {counted(len(reasons), 'run')}. For one, {reasons[0]}")
    if short:
        notice(f"{counted(short, 'run')} ended before some of the chosen steps.")


def _merged(types: Types, more: Types) -> Types:
    """A new column goes before the one that follows it in its own run."""
    names, at = list(types), len(types)
    for name in reversed(more):
        if name in types:
            at = names.index(name)
        else:
            names.insert(at, name)
    return {name: types.get(name, set()) | more.get(name, set()) for name in names}


def _check_output(path: Path, log: Log, force: bool) -> None:
    if os.path.exists(path) and path.samefile(log.path):
        raise BadInput(f"{path} is the log itself. Choose another file.")
    if path.suffix.lower() not in (".csv", ".parquet", ".pq"):
        raise BadInput(f"{path} must end in .csv or .parquet, which chooses the format.")
    if os.path.isdir(path):
        raise BadInput(f"{path} is a folder.")
    if not os.path.isdir(path.parent):
        raise BadInput(f"cannot write {path}: there is no folder {path.parent}.")
    _check_free(path, force)


def _check_free(path: Path, force: bool) -> None:
    if os.path.lexists(path) and not force:
        raise BadInput(f"{path} exists. Choose another name, or replace it with --force.")


@contextlib.contextmanager
def _opened(path: Path, types: Types, force: bool) -> Iterator["_Output"]:
    try:
        with tempfile.TemporaryDirectory(prefix=".whorf-", dir=path.parent) as folder:
            draft = Path(folder, path.name)
            with draft.open("wb") as file:
                out = _Output(file, types, path.suffix.lower() == ".csv")
                with out.writer:
                    yield out
                    out.flush()
            _check_free(path, force)
            draft.replace(path)
    except OSError as error:
        fault = BadInput if isinstance(error, PermissionError) else WhorfError
        raise fault(f"cannot write {path}: {error.strerror or error}.") from error


class _Output:
    """Gathers batches into large groups of rows, however short the runs."""

    def __init__(self, file: Any, types: Types, as_csv: bool) -> None:
        import pyarrow as pa
        from pyarrow import csv, parquet

        self.as_csv, self.pending, self.rows = as_csv, [], 0
        self.schema = pa.schema({name: _arrow_type(kinds) for name, kinds in types.items()})
        if as_csv:
            self.writer = csv.CSVWriter(file, self.schema)
        else:
            repeating = [name for name in types if name not in ("step", "before", "after", "value")]
            self.writer = parquet.ParquetWriter(
                file, self.schema, use_dictionary=repeating,  # pyright: ignore[reportArgumentType]
                column_encoding={"step": "DELTA_BINARY_PACKED"},
            )  # fmt: skip

    def add(self, head: dict[str, Any], batch: Batch) -> int:
        """`head` holds what is the same in every row."""
        import pyarrow as pa

        count = len(np.asarray(batch["step"]))
        columns = [
            self._array(batch[field.name], field.type)
            if field.name in batch
            else pa.repeat(self._values([head.get(field.name)], field.type)[0], count)
            for field in self.schema
        ]
        self.pending.append(pa.record_batch(columns, schema=self.schema))
        self.rows += count
        if self.rows >= _ROWS_IN_A_GROUP or len(self.pending) >= _BATCHES_IN_A_GROUP:
            self.flush()
        return count

    def flush(self) -> None:
        import pyarrow as pa

        if self.rows:
            self.writer.write_table(pa.Table.from_batches(self.pending))
        self.pending, self.rows = [], 0

    def _array(self, cells: Cells, kind: "pa.DataType") -> "pa.Array":
        import pyarrow as pa

        if isinstance(cells, Coded):
            return self._values(cells.values, kind).take(cells.codes)
        return pa.array(cells, from_pandas=True).cast(kind)  # NaN becomes an empty cell

    def _values(self, values: Iterable[Any], kind: "pa.DataType") -> "pa.Array":
        import pyarrow as pa

        return pa.array(list(map(self._text, values)) if kind == pa.string() else values, kind)

    def _text(self, value: Any) -> str | None:
        if not isinstance(value, str):
            return None if value is None else json.dumps(value)
        return guarded(value) if self.as_csv else value


def _arrow_type(types: set[type]) -> "pa.DataType":
    import pyarrow as pa

    types = types - {type(None)}
    for allowed, kind in (({bool}, pa.bool_()), ({int}, pa.int64()), ({int, float}, pa.float64())):
        if types and types <= allowed:
            return kind
    return pa.string()
