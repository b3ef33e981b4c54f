"""One guessing game, two categorisers: discrimination trees (A) and prototypes (B).

Usage: plain_grounded.py [name=value ...]   e.g.  plain_grounded.py world=wcs feedback=alone
The protocol is described in models/grounded.md. Here the hearer ranks by the entry's strength,
which gives the same figures.
"""

from __future__ import annotations

import csv
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, permutations
from math import dist
from pathlib import Path
from random import Random
from statistics import mean, stdev

Point = Sequence[float]
Matches = dict[int, list[int]]  # category -> positions in the scene of the objects it matches
INITIAL, FORGET, RATE, WINDOW = 0.5, 0.25, 0.3, 500
CHECKPOINTS = (2_000, 10_000, 50_000)


@dataclass(frozen=True)
class Config:
    world: str = "uniform"  # uniform uses trees, wcs uses prototypes
    channels: int = 5
    agents: int = 10
    min_objects: int = 2
    max_objects: int = 4
    min_distance: float = 0.0
    max_tries: int = 10_000
    lam: float = 1.0
    grow_below: float = 0.95
    average_rate: float = 0.02
    max_idle: int = 500
    max_depth: int = 6
    shift_rate: float = 0.05
    merge_distance: float = 25.0
    feedback: str = "language"  # or "alone"
    seeds: int = 20


@dataclass
class Agent:
    lexicon: dict[tuple[int, int], float] = field(default_factory=dict)
    score: dict[int, float] = field(default_factory=dict)
    last_used: dict[int, int] = field(default_factory=dict)
    position: dict[int, Point] = field(default_factory=dict)
    age: int = 0
    discrimination: float = 0.0

    def add(self, cat: int) -> None:
        self.score[cat], self.last_used[cat] = 1.0, self.age

    def remove(self, cat: int) -> None:
        del self.score[cat], self.last_used[cat]
        self.position.pop(cat, None)
        self.lexicon = {k: s for k, s in self.lexicon.items() if k[0] != cat}

    def words(self, cat: int) -> dict[int, float]:
        return {w: s for (c, w), s in self.lexicon.items() if c == cat}

    def inhibit(self, key: tuple[int, int]) -> None:
        self.lexicon[key] -= RATE * self.lexicon[key]
        if self.lexicon[key] <= FORGET:
            del self.lexicon[key]

    def inhibit_competitors(self, cat: int, word: int) -> None:
        for key in [k for k in self.lexicon if (k[0] == cat) != (k[1] == word)]:
            self.inhibit(key)


@dataclass
class Trees:
    """Category id = heap index * channels + channel; the roots (index 1) are not stored."""

    cfg: Config
    channels: int

    def node(self, value: float, depth: int) -> int:
        width = 1 << depth
        return width + min(int(value * width), width - 1)

    def match(self, agent: Agent, scene: list[Point]) -> Matches:
        found: Matches = {}
        for i, obj in enumerate(scene):
            for channel, value in enumerate(obj):
                deepest = self.node(value, self.cfg.max_depth)
                for up in range(self.cfg.max_depth - 1, -1, -1):
                    cat = (deepest >> up) * self.channels + channel
                    if cat not in agent.score:
                        break
                    found.setdefault(cat, []).append(i)
        return found

    def grow(self, agent: Agent, topic: Point, step: int, rng: Random) -> None:
        channel = rng.randrange(self.channels)
        for depth in range(1, self.cfg.max_depth + 1):
            h = self.node(topic[channel], depth)
            if h * self.channels + channel not in agent.score:
                for half in (h, h ^ 1):
                    if half * self.channels + channel not in agent.score:
                        agent.add(half * self.channels + channel)
                return

    def adapt(self, agent: Agent, cat: int, topic: Point) -> None:
        """Intervals neither move nor merge."""

    def removable(self, agent: Agent, cat: int) -> bool:
        h, channel = divmod(cat, self.channels)
        return all(k * self.channels + channel not in agent.score for k in (2 * h, 2 * h + 1))


@dataclass
class Prototypes:
    """Category id = step of creation."""

    cfg: Config

    def match(self, agent: Agent, scene: list[Point]) -> Matches:
        found: Matches = {}
        if agent.position:
            for i, obj in enumerate(scene):
                _, cat = min([(dist(p, obj), c) for c, p in agent.position.items()])
                found.setdefault(cat, []).append(i)
        return found

    def grow(self, agent: Agent, topic: Point, step: int, rng: Random) -> None:
        agent.add(step)
        agent.position[step] = topic

    def adapt(self, agent: Agent, cat: int, topic: Point) -> None:
        at = agent.position
        at[cat] = tuple(p + self.cfg.shift_rate * (t - p) for p, t in zip(at[cat], topic))
        others = [(dist(p, at[cat]), c) for c, p in at.items() if c != cat]
        if not others or min(others)[0] >= self.cfg.merge_distance:
            return
        keep, gone = sorted((cat, min(others)[1]))
        at[keep] = tuple((p + q) / 2 for p, q in zip(at[keep], at[gone]))
        agent.score[keep] += agent.score[gone]
        agent.last_used[keep] = agent.age
        for word, s in agent.words(gone).items():
            agent.lexicon[keep, word] = max(s, agent.lexicon.get((keep, word), 0.0))
        agent.remove(gone)

    def removable(self, agent: Agent, cat: int) -> bool:
        return True


def load_rows(world: str) -> list[Point]:
    if world == "uniform":
        return []
    lines = (Path(__file__).parents[1] / "data/wcs-chips.tsv").read_text().splitlines()[1:]
    return [tuple(map(float, row[6:9])) for row in csv.reader(lines, delimiter="\t")]


class Game:
    def __init__(self, cfg: Config, rows: list[Point], seed: int) -> None:
        if rows and len(rows) < cfg.max_objects:
            raise ValueError(f"{len(rows)} rows cannot fill a scene of {cfg.max_objects} objects")
        self.cfg, self.rows, self.rng = cfg, rows, Random(seed)
        self.agents = [Agent() for _ in range(cfg.agents)]
        channels = len(rows[0]) if rows else cfg.channels
        self.categoriser = Prototypes(cfg) if cfg.world == "wcs" else Trees(cfg, channels)

    def best(self, values: dict[int, float]) -> int | None:
        if not values:
            return None
        top = max(values.values())
        return self.rng.choice([k for k, v in values.items() if v == top])

    def draw_scene(self) -> list[Point]:
        cfg, rng = self.cfg, self.rng
        n = rng.randint(cfg.min_objects, cfg.max_objects)
        for _ in range(cfg.max_tries):
            scene = (
                rng.sample(self.rows, n)
                if self.rows
                else [[rng.random() for _ in range(cfg.channels)] for _ in range(n)]
            )
            if all(dist(a, b) >= cfg.min_distance for a, b in combinations(scene, 2)):
                return scene
        raise ValueError(
            f"no {n} objects at least {cfg.min_distance} apart in {cfg.max_tries} tries"
        )

    def conceptualise(
        self, agent: Agent, matches: Matches, scene: list[Point], topic: int, step: int
    ) -> int | None:
        cfg, values = self.cfg, {}
        for cat, objects in matches.items():
            if objects == [topic]:
                agent.score[cat] += 1
                lexical = max(agent.words(cat).values(), default=0.0)
                values[cat] = agent.score[cat] ** (1 - cfg.lam) * lexical**cfg.lam
        agent.discrimination += cfg.average_rate * (bool(values) - agent.discrimination)
        chosen = self.best(values)
        if chosen is not None:
            agent.last_used[chosen] = agent.age
        elif agent.discrimination < cfg.grow_below:
            self.categoriser.grow(agent, scene[topic], step, self.rng)
        return chosen

    def talk(
        self, speaker: Agent, hearer: Agent, cat: int, scene: list[Point], topic: int, step: int
    ) -> bool:
        word = self.best(speaker.words(cat))
        if word is None:
            word = step
            speaker.lexicon[cat, word] = INITIAL
        matches = self.categoriser.match(hearer, scene)
        heard = self.best(
            {
                c: s
                for (c, w), s in hearer.lexicon.items()
                if w == word and len(matches.get(c, ())) == 1
            }
        )
        if heard is None:
            own = self.conceptualise(hearer, matches, scene, topic, step)
            if own is not None:
                hearer.lexicon[own, word] = INITIAL
            return False
        hearer.last_used[heard] = hearer.age
        if matches[heard] != [topic]:
            speaker.inhibit((cat, word))
            hearer.inhibit((heard, word))
            return False
        hearer.lexicon[heard, word] += RATE * (1 - hearer.lexicon[heard, word])
        for agent, used in ((speaker, cat), (hearer, heard)):
            agent.inhibit_competitors(used, word)
            if self.cfg.feedback == "language":
                self.categoriser.adapt(agent, used, scene[topic])
        return True

    def play(self, step: int) -> tuple[bool, bool]:
        """Returns (communicative success, the speaker's discriminative success)."""
        speaker, hearer = self.rng.sample(self.agents, 2)
        speaker.age += 1
        hearer.age += 1
        scene = self.draw_scene()
        topic = self.rng.randrange(len(scene))
        cat = self.conceptualise(
            speaker, self.categoriser.match(speaker, scene), scene, topic, step
        )
        success = cat is not None and self.talk(speaker, hearer, cat, scene, topic, step)
        if cat is not None and self.cfg.feedback == "alone":
            self.categoriser.adapt(speaker, cat, scene[topic])
        for agent in (speaker, hearer):
            oldest = agent.age - self.cfg.max_idle
            for idle in [
                c
                for c, t in agent.last_used.items()
                if t < oldest and self.categoriser.removable(agent, c)
            ]:
                agent.remove(idle)
        return success, cat is not None

    def prototype_distance(self) -> float:
        sets = [list(a.position.values()) for a in self.agents if a.position]
        pairs = [mean(min(dist(p, q) for q in b) for p in a) for a, b in permutations(sets, 2)]
        return mean(pairs) if pairs else 0.0

    def run(self) -> list[tuple[float, ...]]:
        log, figures = [], []
        for step in range(1, CHECKPOINTS[-1] + 1):
            log.append(self.play(step))
            if step in CHECKPOINTS:
                success, discriminated = (sum(col) / WINDOW for col in zip(*log[-WINDOW:]))
                categories = mean(len(a.score) for a in self.agents)
                entries = mean(len(a.lexicon) for a in self.agents)
                figures.append(
                    (success, discriminated, categories, entries, self.prototype_distance())
                )
        return figures


def main(argv: list[str]) -> None:
    given = dict(arg.split("=") for arg in argv)
    cfg = Config(min_objects=4, min_distance=50.0) if given.get("world") == "wcs" else Config()
    cfg = replace(cfg, **{k: type(getattr(cfg, k))(v) for k, v in given.items()})
    rows, start = load_rows(cfg.world), time.process_time()
    runs = [Game(cfg, rows, seed).run() for seed in range(cfg.seeds)]
    print(*argv, f"[{cfg.seeds * CHECKPOINTS[-1] / (time.process_time() - start):.0f} games/s]")
    for step, at_step in zip(CHECKPOINTS, zip(*runs)):
        cells = [
            f"{mean(c):.{d}f} ({stdev(c):.{d}f})" for c, d in zip(zip(*at_step), (3, 3, 1, 1, 1))
        ]
        print(f"| {step:,} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
