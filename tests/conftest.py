import json
import os
import subprocess
import sys
from pathlib import Path

import attrs
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from whorf.lab.cli import main

os.environ["WHORF_IGNORE_INSTALLED"] = "1"
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@attrs.frozen
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def whorf():
    """A command, run in this process to spare it the start-up. A traceback fails the test."""

    def call(*arguments):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        return Result(result.exit_code, result.stdout, result.stderr)

    return call


@pytest.fixture(scope="session")
def executable():
    """The installed command, for tests that need a real process."""
    return str(Path(sys.executable).with_name("whorf"))


@pytest.fixture
def process(executable):
    """A command, run in a process of its own."""

    def call(*arguments, **options):
        command = [executable, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
        return Result(done.returncode, done.stdout, done.stderr)

    return call
