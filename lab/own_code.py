"""The user's own Python, as opposed to what is installed: plugin files, and their neighbours."""

import contextlib
import importlib
import importlib.util
import linecache
import re
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from ..kernel import BadInput
from ..kernel.errors import failure

_PREFIX = "whorf_plugin_"


def load_file(path: Path) -> ModuleType:
    """Run a plugin file from its text. Python's bytecode cache can miss an edit within a second."""
    try:
        text = importlib.util.decode_source(path.read_bytes())
    except (OSError, UnicodeError, SyntaxError) as error:
        reason = error.strerror if isinstance(error, OSError) else "save it as UTF-8"
        raise BadInput(f"cannot read the plugin {path}: {reason}.") from error
    file = str(path.resolve())
    module = ModuleType(_PREFIX + re.sub(r"\W", "_", path.stem))
    module.__file__, sys.modules[module.__name__] = file, module
    linecache.cache[file] = len(text), None, text.splitlines(keepends=True), file
    try:
        with _among_neighbours(path.resolve().parent):
            exec(compile(text, file, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        if error.__traceback__:
            error = error.with_traceback(error.__traceback__.tb_next)
        raise BadInput(str(failure(f"the plugin {path}", error))) from error
    return module


@contextlib.contextmanager
def _among_neighbours(folder: Path) -> Iterator[None]:
    """Imports find the folder's modules first, as a script's do, and are forgotten afterwards,
    so that an edit to one takes effect."""

    def namesakes() -> Iterator[tuple[str, bool]]:
        """Each loaded module that has a neighbour's name, and whether it is that neighbour."""
        for module in own_modules():
            top = folder / module.__name__.partition(".")[0]
            if top.is_dir() or top.with_suffix(".py").is_file():
                file = Path(module.__file__ or "").resolve()
                yield module.__name__, top in (file.with_suffix(""), *file.parents)

    hidden = {name: sys.modules.pop(name) for name, here in namesakes() if not here}
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode, wrote = True, sys.dont_write_bytecode
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = wrote
        for name in dict(namesakes()).keys() - before:
            del sys.modules[name]
        sys.modules.update(hidden)


def own_modules() -> list[ModuleType]:
    """Plugin files, and whatever else was imported from outside the installed packages."""
    installed = installed_folders()
    return [
        module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType and module.__name__ == name
        and name.partition(".")[0] not in ("whorf", "__main__")
        and (file := vars(module).get("__file__"))
        and (name.startswith(_PREFIX) or not file.startswith(installed))
    ]  # fmt: skip


def installed_folders() -> tuple[str, ...]:
    """Not `site`'s list: a cluster's modules, Nix and `uv run --with` install elsewhere."""
    stocked = (path for path in sys.path if path and any(Path(path).glob("*.dist-info")))
    return sysconfig.get_path("stdlib"), *stocked
