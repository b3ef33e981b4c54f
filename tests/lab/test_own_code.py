"""A plugin file's neighbours, and telling the user's own code from what is installed."""

import importlib
import sys
from pathlib import Path

import pytest

from whorf.lab.own_code import load_file, own_modules
from whorf.lab.registry import Registry


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return Path(path)


@pytest.fixture
def imported(monkeypatch):
    """Import a module from a folder, as a notebook there would."""
    names = []

    def load(folder, name):
        monkeypatch.syspath_prepend(Path(folder).resolve())
        names.append(name)
        return importlib.import_module(name)

    yield load
    for name in names:
        del sys.modules[name]


def test_a_plugin_gets_its_own_neighbour_and_the_caller_keeps_its_namesake(imported):
    write("params.py", "RATE = 0.1")
    write("v2/params.py", "RATE = 0.9")
    callers = imported(".", "params")
    assert load_file(write("v2/rule.py", "from params import RATE")).RATE == 0.9
    assert sys.modules["params"] is callers


def test_a_neighbour_that_the_caller_has_imported_is_shared(imported):
    write("params.py", "RATE = 0.1")
    imported(".", "params").RATE = 0.5
    assert load_file(write("rule.py", "from params import RATE")).RATE == 0.5


def test_an_edit_to_a_neighbouring_package_takes_effect():
    plugin = write("rule.py", "from helpers.rates import RATE")
    write("helpers/__init__.py", "")
    for rate in 0.1, 0.2:
        write("helpers/rates.py", f"RATE = {rate}")
        assert rate == load_file(plugin).RATE


def test_a_library_is_installed_wherever_its_folder_is(imported):
    write("modules/a_library.py", "")
    write("modules/a_library-1.0.dist-info/METADATA", "")
    write("work/my_helper.py", "")
    library, helper = imported("modules", "a_library"), imported("work", "my_helper")
    assert (library in own_modules(), helper in own_modules()) == (False, True)


def test_a_hook_that_returns_nothing_is_told_what_to_return(capsys):
    hook = "from whorf.kernel import hookimpl\n@hookimpl\ndef register_games(): pass"
    Registry([write("empty.py", hook)])
    assert "must return {name: class}, not None" in capsys.readouterr().err
