"""A second reader, written from docs/log-format.md with nothing of whorf's."""

import contextlib
import hashlib
import json
import sqlite3
import struct
import zlib

import numpy as np
import pytest
import zstandard
from logs import OWN_GAME

from whorf import lab

TYPES = {"B": "<u1", "H": "<u2", "I": "<u4", "q": "<i8", "d": "<f8"}


def as_json(value):
    return json.dumps(value, separators=(",", ":")).encode()


def seal(*values):
    return hashlib.sha256(as_json(values)).hexdigest()


def unpack(blob):
    return zstandard.ZstdDecompressor().decompressobj().decompress(blob)


def decode(data):
    first, count, codes = struct.unpack_from("<qq8s", data)
    columns, offset = [], 24
    for code in codes.decode():
        columns.append(np.frombuffer(data, TYPES[code], count, offset))
        offset += columns[-1].nbytes
    columns[0] = first + np.cumsum(columns[0], dtype=np.int64)
    return list(zip(*(column.tolist() for column in columns), strict=True))


def narrowest(column):
    widths = {"B": 8, "H": 16, "I": 32}.items()
    return next((code for code, bits in widths if all((column >= 0) & (column < 2**bits))), "q")


def encode(changes, first):
    *integers, values = map(np.array, zip(*changes, strict=True) if changes else [()] * 8)
    integers[0] = np.diff(integers[0], prepend=first)
    codes = "".join(map(narrowest, integers)) + "d"
    columns = (
        x.astype(TYPES[c]).tobytes() for x, c in zip([*integers, values], codes, strict=True)
    )
    return struct.pack("<qq8s", first, len(changes), codes.encode()) + b"".join(columns)


def numbers(codes, rows):
    cells = ([np.nan if cell is None else cell for cell in row] for row in rows)
    return b"".join(struct.pack("<" + codes, *row) for row in cells)


class Reader:
    def __init__(self, db, run):
        self.run, self.all = run, lambda sql, *more: db.execute(sql, more).fetchall()
        self.legs = self.all("SELECT leg, setup, first, seed FROM legs WHERE run = ?", run)
        setup = self.legs[-1][1]
        ((story, self.table),) = self.all(
            "SELECT story, row_table FROM setups WHERE setup = ?", setup
        )
        ((data,),) = self.all("SELECT data FROM materials WHERE digest = ?", story)
        self.story, self.keeps = json.loads(unpack(data)), self.settings(setup)["keep"] == "games"
        self.blocks = self.all("SELECT last, state, digest, changes FROM blocks WHERE run = ?", run)
        self.changes = [c for *_, blob in self.blocks if blob for c in decode(unpack(blob))]

    def settings(self, setup):
        read = {"boolean": bool, "json": json.loads, "plain": lambda value: value}
        rows = self.all("SELECT key, value, type FROM setup_settings WHERE setup = ?", setup)
        return {key: read[kind](value) for key, value, kind in rows}

    def state(self, until):
        last = {(t, a, k, s): v for step, a, t, k, s, _, _, v in self.changes if step <= until}
        return {entry: value for entry, value in sorted(last.items()) if value == value}

    def scheduled(self, step):
        setup = [setup for _, setup, first, _ in self.legs if first <= step][-1]
        return (
            step % (self.settings(setup)["measure_every"] or 10 ** max(1, len(str(step)) - 2)) == 0
        )

    def link(self, base, first, last, state, final):
        where = "WHERE run = ? AND step BETWEEN ? AND ?", self.run, first, last
        later = self.all("SELECT name, first, last FROM later_measures WHERE run = ?", self.run)
        measures = {}
        for name, step, value in self.all(
            f"SELECT name, step, value FROM measures {where[0]} ORDER BY 1, 2", *where[1:]
        ):
            added = any(name == own and low <= step <= high for own, low, high in later)
            if not added and (self.scheduled(step) or (final and step == last)):
                measures.setdefault(name, []).append((step, value))
        words = self.all("SELECT word, name FROM words WHERE run = ? ORDER BY word", self.run)
        words = [word for word in words if first <= max(word[0], 0) % 2**34 <= last]
        sizes = [(name, len(rows)) for name, rows in measures.items()]
        data = as_json([base, first, last, words, sizes, state if final else None])
        data += b"".join(numbers("dd", rows) for rows in measures.values())
        if self.keeps:
            codes = "".join("d" if c["kind"] == "number" else "q" for c in self.story["columns"])
            rows = self.all(f"SELECT * FROM {self.table} {where[0]}", *where[1:])
            data += numbers(codes, (row[2:] for row in rows))
            data += encode([change for change in self.changes if first <= change[0] <= last], first)
        return hashlib.sha256(data).hexdigest()

    def chain(self):
        base, first = "", 0
        for last, state, _, _ in self.blocks:
            yield self.link(base, first, last, state, final=True)
            if last and last % (2**13 if self.keeps else 2**17) == 0:
                base, first = self.link(base, first, last, state, final=False), last + 1

    def sums(self, first, last):
        later = self.all("SELECT name, first, last FROM later_measures WHERE run = ?", self.run)
        where = "WHERE run = ? AND step BETWEEN ? AND ?"
        for start in (first, last):
            rows = self.all(
                "SELECT step, id, value, name FROM measure_values JOIN measure_names USING (id)"
                f" {where} ORDER BY step, id", self.run, start, last,
            )  # fmt: skip
            own = (
                r[:3] for r in rows if not any(r[3] == n and a <= r[0] <= b for n, a, b in later)
            )
            yield zlib.crc32(struct.pack("<qqq", self.run, start, last) + numbers("ddd", own))
        codes = "".join("d" if c["kind"] == "number" else "q" for c in self.story["columns"])
        rows, sums = self.all(f"SELECT * FROM {self.table} {where}", self.run, first, last), b""
        weights = [pow(0x9E3779B97F4A7C15, n + 1, 2**64) for n in range(8 * len(codes))]
        for at in range(0, len(rows), 8):
            cells = struct.iter_unpack("<Q", numbers(codes, (row[2:] for row in rows[at : at + 8])))
            total = sum(cell * weight for (cell,), weight in zip(cells, weights, strict=False))
            sums += struct.pack("<I", total % 2**64 >> 32)
        yield sums if self.keeps else None

    def digest(self):
        course = []
        for leg, setup, first, seed in self.legs:
            settings = sorted(
                (key, value)
                for key, value in self.settings(setup).items()
                if key not in ("games", "repeats") and not key.endswith((".path", "_path"))
            )
            ((parts,),) = self.all("SELECT parts FROM setups WHERE setup = ?", setup)
            sources = sorted((key, part["text"]) for key, part in json.loads(parts).items())
            used = "SELECT name, digest FROM leg_materials WHERE run = ? AND leg = ? ORDER BY name"
            described = [seed, settings, sources, self.all(used, self.run, leg)]
            if not course or course[-1][1] != described:
                course.append([first, described])
        return seal(self.blocks[-1][2], course)


@pytest.fixture
def db():
    options = {"seed": 1, "jobs": 1, "plugins": [OWN_GAME]}
    lab.run("guessing", games=8192, **options, **{"feedback.lambda": 0.0})
    lab.resume("whorf.db", games=9005)
    lab.measure("whorf.db", "success_rate")
    lab.fork("whorf.db", 1, 4321, update="bayesian", measure_every=1000)
    lab.run("drift", games=55, **options)
    lab.run("guessing", games=55, keep="measures", **options)
    lab.resume("whorf.db", 4, games=131_100)
    with contextlib.closing(sqlite3.connect("whorf.db")) as connection:
        yield connection


def test_another_reader_finds_the_same_states_chains_and_digest(db):
    readers = [Reader(db, run) for run in (1, 2, 3, 4)]
    for reader in readers:
        assert list(reader.chain()) == [digest for _, _, digest, _ in reader.blocks]
    assert seal(*(reader.digest() for reader in readers)) == lab.verify("whorf.db").digest
    for reader, step in zip(readers, (8500, 9005, 20), strict=False):
        entries = lab.open_log("whorf.db").run(reader.run).state(step).entries
        keys = zip(entries.table, entries.agent, entries.key, entries.subkey, strict=True)
        assert reader.state(step) == dict(zip(keys, entries.value, strict=True)) != {}
    ((snapshot,),) = db.execute("SELECT state FROM snapshots WHERE run = 2 AND step = 8192")
    assert {(t, a, k, s): v for _, a, t, k, s, _, _, v in decode(unpack(snapshot))} == readers[
        1
    ].state(8192)


def test_another_reader_finds_the_same_checksums_and_seals(db):
    readers = {run: Reader(db, run) for run in (1, 2, 3, 4)}
    blocks = db.execute("SELECT run, first, last, measures_sum, last_sum, game_sums FROM blocks")
    for run, first, last, *sums in blocks.fetchall():
        assert list(readers[run].sums(first, last)) == sums
    for table in ("experiments", "measure_names"):
        assert {seal(*row[:-1]) == row[-1] for row in db.execute(f"SELECT * FROM {table}")} == {
            True
        }
    ends = "SELECT ends.*, digest FROM ends JOIN blocks ON blocks.run = ends.run AND ended = leg"
    assert [seal(*row, digest) == sealed for *row, sealed, digest in db.execute(ends)] == [True] * 6
    later = db.execute("SELECT * FROM later_measures").fetchall()
    assert [row[2:4] for row in later] == [(0, 8192), (8200, 9005)]
    for *row, whole, closing in later:
        chosen = "run = ? AND name = ? AND step BETWEEN ? AND ? ORDER BY step"
        points = db.execute(f"SELECT step, value FROM measures WHERE {chosen}", row[:4]).fetchall()
        for own, sealed in ((points, whole), (points[-1:], closing)):
            assert seal(*row, hashlib.sha256(numbers("dd", own)).hexdigest()) == sealed
