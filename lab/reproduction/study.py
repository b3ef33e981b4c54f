"""Finding and loading studies. `whorf.lab.studies` says how to write one."""

import inspect
import os
from pathlib import Path
from types import ModuleType
from typing import Any

import attrs
from matplotlib.axes import Axes

from ...kernel import BadInput, suggest
from ..own_code import load_file

BUILT_IN = Path(__file__).parent.with_name("studies")


@attrs.frozen(eq=False)
class Figure:
    name: str = attrs.field(validator=attrs.validators.matches_re(r"\w[\w-]*"))
    """Of its files."""
    axes: Axes = attrs.field(validator=attrs.validators.instance_of(Axes))
    """Any one of its panels."""
    caption: str
    data: dict[str, Any] | None = None
    """Named columns. Left out, they are what `draw` and `plot` put in the figure."""
    main: bool = False
    """Whether the short, Markdown form of the report shows it."""


@attrs.frozen(eq=False)
class Study:
    """An analysis module, and the experiment file of the same name beside it."""

    path: Path
    module: ModuleType = attrs.field(repr=False)

    @property
    def name(self) -> str:
        return _name(self.path)

    @property
    def experiment(self) -> Path:
        return self.path.with_suffix(".toml")

    @property
    def title(self) -> str:
        return self._paragraphs[0].removesuffix(".")

    @property
    def method(self) -> list[str]:
        return self._paragraphs[1:]

    @property
    def source(self) -> str:
        return str(getattr(self.module, "SOURCE", ""))

    @property
    def reduced(self) -> dict[str, Any]:
        return getattr(self.module, "REDUCED", {})

    @property
    def is_plugin(self) -> bool:
        return any(name.startswith("register_") for name in vars(self.module))

    @property
    def _paragraphs(self) -> list[str]:
        text = inspect.cleandoc(self.module.__doc__ or self.name)
        return [" ".join(paragraph.split()) for paragraph in text.split("\n\n")]


def built_in() -> list[Study]:
    studies = [load(path) for path in _built_in_files().values()]
    return sorted(studies, key=lambda study: (getattr(study.module, "ORDER", 100), study.name))


def find(wanted: str | os.PathLike[str]) -> Study:
    """By its name, or by either of its files."""
    path, known = Path(wanted), _built_in_files()
    if path.suffix in (".py", ".toml"):
        return load(path.with_suffix(".py"))
    if (name := str(wanted).replace("_", "-")) not in known:
        raise BadInput(f'there is no study "{wanted}". {suggest(name, known)}')
    return load(known[name])


def load(path: Path) -> Study:
    for file in (path, path.with_suffix(".toml")):
        if not file.is_file():
            raise BadInput(f"there is no {file}. A study is two files: NAME.py and NAME.toml.")
    study = Study(path, load_file(path))
    if not callable(getattr(study.module, "analyse", None)):
        raise BadInput(f"{path} is not a study: it has no function analyse(log).")
    return study


def _built_in_files() -> dict[str, Path]:
    return {_name(path): path.with_suffix(".py") for path in BUILT_IN.glob("*.toml")}


def _name(path: Path) -> str:
    return path.stem.replace("_", "-")
