"""Reading an experiment's TOML file, with advice for the slips that people make in one."""

import re
import tomllib
from pathlib import Path
from typing import Any

from ..kernel import BadInput
from .values import FileText

MAX_FILE = 64 * 2**20
_BACKSLASH = "Write a path with /, or in single quotes."


def read(path: Path) -> dict[str, Any]:
    text = ""
    try:
        if _is_database(path):
            raise BadInput(f"{path} is a log, not an experiment. To add runs to it, use -o {path}.")
        if path.stat().st_size > MAX_FILE:
            raise BadInput(f"{path} is too large for an experiment: the limit is 64 MB.")
        text = path.read_text(encoding="utf-8-sig")
        if not text.strip():
            raise BadInput(f"{path} is empty. Has it been saved?")
        _refuse_thousands(path, text)
        return _placed(tomllib.loads(text), path)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{path} is not valid TOML: {error}.{_advice(text, str(error))}") from error


def _is_database(path: Path) -> bool:
    if not path.is_file():  # a pipe can be read only once
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def _refuse_thousands(path: Path, text: str) -> None:
    """To TOML, `games = 10.000` is ten games."""
    counts = r"^\s*((games|agents|repeats|measure_every)\s*=\s*[1-9]\d{0,2}\.000)\b"
    if found := re.search(counts, text, re.MULTILINE):
        raise BadInput(f"{path}: write `{found[1]}` with no point, as 10000 or 10_000.")


def _advice(text: str, error: str) -> str:
    for key, name in re.findall(r"""^\s*(\w+)\s*=\s*["']([^"'\n]+)["']""", text, re.MULTILINE):
        if re.search(rf"^\s*({key}\.\w+\s*=|\[{key}\])", text, re.MULTILINE):
            use = f'use = "{name}"'
            return f" To give {key} settings too, write `{key}.{use}`, or `{use}` under [{key}]."
    if "\0" in text:
        return " It may be UTF-16: save it as UTF-8."
    if re.search("[“”‘’\u00a0]", text):
        return " It has curly quotes or no-break spaces: use plain ones."
    place = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    if "\\" in line:
        return f" {_BACKSLASH}"
    if bare := re.fullmatch(r"\s*([\w.]+)\s*=\s*([^\W\d][^\"'#]*?)\s*", line):
        return f' Text needs quotes: {bare[1]} = "{bare[2]}"' * error.startswith("Invalid value")
    return ""


def _placed(value: Any, path: Path) -> Any:
    if isinstance(value, dict):
        return {key: _placed(item, path) for key, item in value.items()}
    if isinstance(value, list):
        return [_placed(item, path) for item in value]
    if isinstance(value, str):
        if re.search(r"[\b\t\n\f\r].*\.\w+$", value):  # "data\friends.csv"
            raise BadInput(f"{path}: in {value!r}, a backslash began an escape. {_BACKSLASH}")
        value = FileText(value)
        value.folder = path.parent
    return value
