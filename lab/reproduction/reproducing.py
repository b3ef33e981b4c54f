"""`reproduce`: play studies, judge their claims, and write the results."""

import json
import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...kernel import BadInput, WhorfError, notice
from ...kernel.errors import failure
from ...replay import Frame, Log
from ..experiment import flatten
from ..experiment_file import read
from ..plots import charts
from ..registry import Plugin
from ..running import run
from ..terminal import printable
from ..values import plain
from .claims import Claim
from .findings import Findings, Reproduction, write_csv
from .pages import write_html, write_markdown
from .study import Figure, Study, built_in, find


class StudiesFailed(WhorfError):
    """Raised once every study has had its turn. `reproduction` holds all that was found."""

    def __init__(self, reproduction: Reproduction) -> None:
        failed = (each for each in reproduction.findings if each.error)
        super().__init__("\n".join(f"{each.study.name} failed: {each.error}" for each in failed))
        self.reproduction = reproduction


def reproduce(
    *studies: str | os.PathLike[str],
    output: str | os.PathLike[str] = "reproduction",
    reduced: bool = False,
    plugins: Sequence[Plugin] = (),
    markdown: str | os.PathLike[str] | None = None,
    **playing: Any,
) -> Reproduction:
    """Run these studies, or all that whorf has. Each is a name or the path of an analysis module.

    `output` gets report.html, and a folder for each study with its figures, data, experiment and
    log. `playing` says who plays, as for `run`: `jobs`, `scheduler` or `executor`.
    `markdown` is a page that gets the table of claims and the main figures, in place of those that
    it got before. A claim that does not reproduce is a result, not an error.
    """
    chosen, folder = [find(each) for each in studies] or built_in(), Path(output)
    for name in (names := [study.name for study in chosen]):
        if names.count(name) > 1:
            raise BadInput(f'two of these studies are called "{name}". Rename one.')
    if unknown := playing.keys() - {"jobs", "scheduler", "executor", "progress"}:
        raise BadInput(f"reproduce takes no {min(unknown)}. To change a study, copy it.")
    if markdown is not None and Path(markdown).suffix.lower() != ".md":
        raise BadInput(f"{markdown} is not a Markdown page: end its name in .md.")
    found = []
    try:
        for number, study in enumerate(chosen, 1):
            notice(printable(f"[{number}/{len(chosen)}] {study.name}: {study.title}"))
            found.append(_carry_out(study, folder / study.name, reduced, plugins, playing))
        reproduction = Reproduction(folder, found, reduced)
        write_csv(folder / "claims.csv", reproduction.claims)
        write_html(reproduction)
        if markdown is not None:
            write_markdown(reproduction, Path(markdown))
    except OSError as error:
        raise BadInput(f"cannot write {error.filename or folder}: {error.strerror}.") from error
    if any(each.error for each in found):
        raise StudiesFailed(reproduction)
    return reproduction


def copy_study(study: str | os.PathLike[str], path: str | os.PathLike[str]) -> list[Path]:
    """Copy a study's two files to PATH.py and PATH.toml, for you to change."""
    original, stem = find(study), str(path).removesuffix(".py").removesuffix(".toml")
    copies = {Path(stem + file.suffix): file for file in (original.path, original.experiment)}
    for copy in filter(Path.exists, copies):
        raise BadInput(f"{copy} already exists. Choose another name.")
    try:
        for copy, file in copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    except OSError as error:
        raise BadInput(f"cannot write {error.filename}: {error.strerror}.") from error
    return list(copies)


def _carry_out(
    study: Study, folder: Path, reduced: bool, plugins: Sequence[Plugin], playing: dict[str, Any]
) -> Findings:
    overrides = study.reduced if reduced else {}
    plugins = [*plugins, *[study.path] * study.is_plugin]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        log = run(study.experiment, log=folder / "log.db", plugins=plugins, **playing, **overrides)
        experiment = _record_experiment(study, folder, overrides, plugins)
        claims, figures = _analyse(study, log, folder)
    except BadInput:
        raise
    except WhorfError as error:
        return Findings(study, folder, error=str(error))
    runs = log.describe()
    games = sum(each["games"] for each in runs)
    return Findings(study, folder, claims, figures, experiment, len(runs), games)


def _analyse(study: Study, log: Log, folder: Path) -> tuple[list[Claim], list[Figure]]:
    claims, figures = [], []
    with charts.style():
        for item in _results(study, log):
            if isinstance(item, Claim):
                claims.append(item)
                continue
            if any(item.name == earlier.name for earlier in figures):
                raise WhorfError(f'{study.path} has two figures called "{item.name}".')
            figures.append(item)
            charts.save(item.axes, folder / f"{item.name}.png")
            charts.save(item.axes, folder / f"{item.name}.pdf")
            write_csv(folder / f"{item.name}.csv", Frame(item.data or charts.data_of(item.axes)))
            charts.close(item.axes)
    texts = [claim.text for claim in claims]
    return sorted(claims, key=lambda claim: texts.index(claim.text)), figures


def _results(study: Study, log: Log) -> Iterator[Claim | Figure]:
    try:
        for item in study.module.analyse(log):
            if not isinstance(item, Claim | Figure):
                raise TypeError(f"analyse must yield claims and figures, not {item!r}")
            yield item
    except Exception as error:
        raise failure(f"the analysis {study.path.name}", error) from error


def _record_experiment(
    study: Study, folder: Path, overrides: dict[str, Any], plugins: Sequence[Plugin]
) -> str:
    """The experiment, with the files that it names, under the command that plays it again."""
    words = ["whorf", "run", "experiment.toml"]
    for key, value in flatten(overrides).items():
        if key.startswith("sweep."):
            words += ["--sweep", f"{key.removeprefix('sweep.')}={','.join(map(_toml, value))}"]
        else:
            words += ["--set", f"{key}={_toml(value)}"]
    for plugin in (each for each in plugins if isinstance(each, str | os.PathLike)):
        words += ["--plugin", os.path.relpath(plugin, folder)]
    text = f"# {printable(shlex.join(words))}\n\n{study.experiment.read_text(encoding='utf-8-sig')}"
    home, copy = study.experiment.parent.resolve(), folder / "experiment.toml"
    if home != folder.resolve():
        for name in _texts(read(study.experiment)):
            if os.path.isfile(file := home / name) and home in file.resolve().parents:
                target = folder / file.resolve().relative_to(home)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target)
    if copy.resolve() != study.experiment.resolve():
        copy.write_text(text, encoding="utf-8")
    return text


def _toml(value: Any) -> str:
    """On one line, as `--set` takes it."""
    if isinstance(value, list | tuple | range):
        return f"[{','.join(map(_toml, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{_toml(key)}={_toml(item)}' for key, item in value.items())}}}"
    return json.dumps("none" if value is None else plain(value, "REDUCED"), ensure_ascii=False)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
