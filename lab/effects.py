"""`effect`: De Beule & De Vylder's way of comparing two populations, for any two conditions."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from ..kernel import BadInput, notice
from ..replay import Frame, Log, open_log
from ..replay.frames import brief
from ..replay.log import cell
from ..replay.summary import Estimate, estimate
from .selecting import facts, history, select

Runs = str | Mapping[str, Any]
"""A condition's name, or the settings that pick runs out."""
Run = dict[str, Any]


@attrs.frozen(eq=False, repr=False)
class Effect:
    pairs: Frame
    """A row for each pair of runs: its `step` and `difference` are NaN if neither got there."""

    @property
    def differences(self) -> np.ndarray:
        """In the order of the treatment's runs."""
        return np.array(self.pairs["difference"], float)

    @property
    def reached(self) -> np.ndarray:
        return np.isfinite(self.pairs["step"])

    @property
    def estimate(self) -> Estimate:
        """The mean and its 95% interval, over the pairs that reached the cutoff."""
        return estimate(self.differences.tolist())

    def __repr__(self) -> str:
        found = self.estimate
        count = f"{self.reached.sum():,} of {self.pairs.height:,} pairs reached the cutoff"
        interval = f" [{brief(found.low)}, {brief(found.high)}]" * (found.n > 1)
        return f"Effect {brief(found.mean) or 'undefined'}{interval}: {count}"


def effect(
    log: str | os.PathLike[str] | Log,
    treatment: Runs,
    control: Runs,
    *,
    cutoff: float = 0.99,
    measure: str = "success",
) -> Effect:
    """The treatment's measure less the control's, when the first of the two rises to the cutoff.

        effect(log, {"feedback.lambda": 1}, {"feedback.lambda": 0}).estimate

    Runs are paired by repeat and by the other swept settings. With one seed, a pair has the same
    world and the same encounters. If one run took no measure at the step where the other got
    there, its value is interpolated between its nearest two; `measure_every` avoids that.
    """
    if not math.isfinite(cutoff):
        raise BadInput(f"the cutoff must be a number, not {cutoff}.")
    log = open_log(log)
    treated, controls = (
        (select(log, side) if isinstance(side, str) else select(log, where=side)).describe()
        for side in (treatment, control)
    )
    if both := {run["run"] for run in treated} & {run["run"] for run in controls}:
        raise BadInput(f"run {min(both)} is in both the treatment and the control.")
    keys = sorted(_varying(treated) & _varying(controls))
    firsts, seconds = _by_place(treated, keys), _by_place(controls, keys)
    pairs = [(place, run, seconds[place]) for place, run in firsts.items() if place in seconds]
    if not pairs:
        raise BadInput("no finished run of the treatment has a like run in the control.")
    if left := len(treated) + len(controls) - 2 * len(pairs):
        notice(f"{left:,} runs are left out: they did not finish, or have no partner that did.")
    if any(a["settings"]["seed"] != b["settings"]["seed"] for _, a, b in pairs):
        notice("The two sides have different seeds, so a pair does not share a random world.")
    rows = [
        dict(zip(("repeat", *keys), place, strict=True))
        | {"treatment_run": first["run"], "control_run": second["run"]}
        | _race(log, first, second, measure, cutoff)
        for place, first, second in pairs
    ]
    return Effect(Frame.of(rows))


def _varying(runs: Sequence[Run]) -> set[str]:
    setups = [facts(run) for run in {run["setup"]: run for run in runs}.values()]
    keys = {key for each in setups for key in each} - {"experiment", "repeats"}
    return {key for key in keys if any(each.get(key) != setups[0].get(key) for each in setups)}


def _by_place(runs: Sequence[Run], keys: Sequence[str]) -> dict[tuple[Any, ...], Run]:
    placed: dict[tuple[Any, ...], Run] = {}
    for run in (run for run in runs if run["status"] == "finished"):
        own = facts(run)
        other = placed.setdefault((run["repeat"], *(cell(own.get(key)) for key in keys)), run)
        if other is not run:
            differing = (key for key, value in facts(other).items() if own.get(key) != value)
            key = max(differing, key=lambda key: key != "experiment", default="experiment")
            raise BadInput(
                f"runs {other['run']} and {run['run']} would have the same partner."
                f" Say which {key} you mean."
            )
    return placed


def _race(log: Log, first: Run, second: Run, measure: str, cutoff: float) -> dict[str, float]:
    curves = [history(log, run["run"], measure) for run in (first, second)]
    step = min(steps[values >= cutoff].min(initial=np.inf) for steps, values in curves)
    ended = min(first, second, key=lambda run: (run["games"], run["stopped_by"] != "until"))
    if step <= ended["games"]:
        a, b = (float(np.interp(step, *curve)) for curve in curves)
        return {"step": float(step), "treatment": a, "control": b, "difference": a - b}
    if ended["stopped_by"] == "until":
        raise BadInput(
            f"run {ended['run']} was stopped by {ended['settings']['until']} before {measure}"
            f" reached {cutoff:g}. Lower the cutoff, or play on for longer."
        )
    return dict.fromkeys(("step", "treatment", "control", "difference"), math.nan)
