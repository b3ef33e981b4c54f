"""`whorf plugins new`: a working plugin file to start from."""

import keyword
import re
from importlib import resources
from pathlib import Path

from ..kernel import BadInput, suggest
from . import templates
from .describing import is_called
from .registry import Registry

_TEMPLATES = resources.files(templates)


def kinds() -> list[str]:
    names = (each.name.removesuffix(".py") for each in _TEMPLATES.iterdir())
    return sorted(name for name in names if not name.startswith("_"))


def new_plugin(kind: str, name: str, path: Path | str | None = None) -> Path:
    """Write a plugin of this kind, to `path` or else to NAME.py. Returns where."""
    kind = kind.replace("-", "_")
    if kind not in kinds():
        raise BadInput(f'there is no template for "{kind}". {suggest(kind, kinds())}')
    name = name.removesuffix(".py")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise BadInput(f'a name has letters, digits, - and _, like "slow-learner", not "{name}".')
    registry = Registry()
    for each in (each for each in registry.kinds() if is_called(each.name, kind)):
        if name in (offer.name for offer in registry.offers(each)):
            raise BadInput(f'the name "{name}" is taken. Choose another.')
    path = Path(path or f"{name.replace('-', '_')}.py")
    text = (_TEMPLATES / f"{kind}.py").read_text(encoding="utf-8")
    title = "".join(word[0].upper() + word[1:] for word in re.split("[-_]", name))
    title += "Part" * (keyword.iskeyword(title) or bool(re.search(rf"import .*\b{title}\b", text)))
    filled = {"MyPart": title, "my-part": name, "my_part.py": path.name}
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(re.sub("|".join(filled), lambda found: filled[found[0]], text))
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}.") from error
    return path
