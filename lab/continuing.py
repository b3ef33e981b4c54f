"""Taking runs from wherever the log has them to their ends. `resume` and `fork` both do this."""

import attrs

from ..kernel.log.writer import Writer
from ..kernel.run import Checkpoint
from ..replay import Log, LoggedRun
from ..replay.spans import Spans
from .copying import check_recovered, copy_history, tally_since
from .playing import RunsFailed, Task, Workers, play
from .progress import Progress
from .rerunning import Rerun
from .restoring import Restorer, check_playable


def carry_on(
    log: Log, writer: Writer, restorer: Restorer, workers: Workers, progress: bool
) -> dict[int, str]:
    """Play the log's runs, whose legs are written. Returns the error of each that failed."""
    runs = sorted(log, key=lambda run: run.record["repeat"])
    games = sum(run.settings["games"] - max(run.games, run.legs[-1].first - 1) for run in runs)
    tasks = (_task(run, writer, restorer) for run in runs)
    with Progress(len(runs), games, progress) as bar:
        return play(tasks, writer, restorer.preparer.compiler, workers, bar)


def concluded(log: Log, errors: dict[int, str]) -> Log:
    """Call this once the writer has finished."""
    for run in log:
        if run.record["parent"]:
            check_recovered(run)
    if errors:
        raise RunsFailed(log, errors)
    return log


def _task(run: LoggedRun, writer: Writer, restorer: Restorer) -> Task:
    leg, stored = run.legs[-1], Spans(run)
    setup, materials = restorer.setup(run, leg), restorer.materials(run, leg)
    if stored.last < leg.first - 1:
        start = copy_history(stored, setup, writer, restorer)
    elif not stored.heads:
        start = Checkpoint()
    elif setup.keep == "measures":
        rerun = Rerun(run, restorer, "measures")
        rerun.reach(stored.last)
        reached = rerun.checkpoint(run.story)
        start = attrs.evolve(reached, chain=rerun.stored.chain, words=run.given_words())
    else:
        since = stored.last_scheduled(stored.last)
        counts = sum(tally_since(setup, span, since) for span in stored.since(since))
        state, words = run.entries(stored.last), run.given_words()
        start = Checkpoint(stored.last, state, counts, stored.chain, words=words)
    if start.state is not None:
        check_playable(run, setup, start.step, start.state)
    return Task(leg, setup, attrs.evolve(start, materials=materials))
