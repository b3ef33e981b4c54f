"""Bad input gets one message that names the cause, and exit status 2, and leaves nothing behind."""

import os
import shlex
import sqlite3
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whorf.kernel import BadInput
from whorf.lab import run
from whorf.lab.choosing import Chooser
from whorf.lab.experiment import gather
from whorf.lab.registry import Registry
from whorf.lab.resolving import resolve
from whorf.lab.values import parse, parse_list


def refused(result, *words):
    assert (result.code, result.out) == (2, "")
    assert result.err.count("Error") == 1
    for word in words:
        assert word in result.err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--set agnets=3", 'Did you mean "agents"?'),
        ("--set update.rat=0.2", '[update] has no setting "rat". Did you mean "rate"?'),
        ("--set update.rat=0.2 --sweep update=none", '"rat"'),
        ("--set explore=false", '"game.explore"'),
        ("--set update=rescorla", 'Did you mean "rescorla-wagner"?'),
        ("--set game=guesing", 'Did you mean "guessing"?'),
        ("--set measures=succes", 'Did you mean "success"?'),
        ("--set measures=success,success", "two measures"),
        ("--set 'until=succes > 1'", 'Did you mean "success"?'),
        ("--set 'until=success > 1 and 2'", "until must compare"),
        ("--set update.rate=fast", "update.rate must be a number"),
        ("--set update.rate=true", "update.rate must be a number"),
        ("--set update=3", "update must be a name"),
        ("--set agents=2.5", "agents must be a whole number"),
        ("--set game.explore=1", "game.explore must be true or false"),
        ("--set feedback.lambda=1.5", "feedback.lambda must be from 0 to 1"),
        ("--set feedback.lambda=nan", "feedback.lambda must be a finite number"),
        ("--sweep feedback.lambda=0,1,2", "feedback.lambda must be from 0 to 1"),
        ("--set agents=1", "agents must be from 2"),
        ("--set agents=1e12", "agents must be from 2 to 10,000,000"),
        ("--set repeats=0", "repeats must be from 1"),
        ("--set repeats=1e6 --sweep agents=2,3", "limit"),
        ("--set seed=-1", "seed must be at least 0"),
        ("--set keep=measure", 'Did you mean "measures"?'),
        ("--sweep update.rate=", "[sweep] update.rate"),
        ("--set games", "KEY=VALUE"),
        ("--set plugins=3", "plugins must be a list of files"),
        ("--set sweep={agents=[3,4]}", "use --sweep"),
        ("--sweep agents=3 --sweep agents=4", "agents is swept twice"),
        ("--sweep update=none --sweep update.use=additive", "update is swept twice"),
        ("--set world=scenes --set world.scenes=[]", "world.scenes"),
        ("--set world=scenes --set world.scenes=[[[1],[]]]", "world.scenes[0][1]"),
        ("--set world=scenes --set world.scenes=[[[1],[1,2]]]", "category 1 twice"),
        ("--set world=scenes --set world.scenes=[[1,2]]", "world.scenes[0][0]"),
        ("--set groups.a.agents=8 --set groups.b.share=0.5", "add up to 13"),
        ("--set groups.a.update=none", "agents, share and members"),
        ("--set groups.a.agents=2 --set groups.a.world=random", '"world"'),
        ("--set groups.a.agents=2 --set groups.a.game.explore=false", "cannot differ by group"),
        ("--plugin absent.py", "absent.py"),
        ("--jobs 0", "jobs"),
        ("-o nowhere/log.db", "nowhere/log.db"),
    ],
)
def test_a_bad_setting_is_named(whorf, arguments, said):
    refused(whorf("run", "guessing", *shlex.split(arguments)), said)
    assert not os.listdir()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b'game = "guessing"\ngame.explore = false', 'game.use = "guessing"'),
        (b"[update]\nrat = 0.2", '[update] has no setting "rat"'),
        (b'[sweep]\n"update.rate" = []', "update.rate"),
        (b'[sweep]\n"update.rate" = 0.2', "must be a list"),
        (b"[conditions.a]\nagents = 3\n[sweep]\nagents = [4]", "is swept"),
        ("games = 5".encode("utf-16"), "UTF-8"),
        (b"\r\n", "is empty"),
        (b"games = 10.000", "with no point"),
        (b"game=guessing\nseed = 1", 'Text needs quotes: game = "guessing"'),
        (rb'network = "C:\Users\me\friends.csv"', "single quotes"),
        (rb'network = "data\friends.csv"', "single quotes"),
        (b"[update]\nagents = 5", "above the first [table]"),
        ("game = “guessing”".encode(), "curly quotes"),
    ],
)
def test_a_bad_file_is_named(whorf, content, said):
    Path("study.toml").write_bytes(content)
    refused(whorf("run", "study.toml"), "study.toml", said)
    assert os.listdir() == ["study.toml"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--run 1 --step 11", "0 to 10"),
        ("--run 1 --step -1", "0 to 10"),
        ("--run 1 --agent 10", "0 to 9"),
        ("--run 3", "1 to 2"),
        ("--run 2", 'keep = "measures"'),
    ],
)
def test_what_cannot_be_replayed_is_explained(whorf, arguments, said):
    run("guessing", games=10, sweep={"keep": ["games", "measures"]})
    refused(whorf("replay", "whorf.db", *arguments.split()), said)


@pytest.mark.parametrize("kind", ["text", "one byte", "database"])
def test_a_file_that_is_not_a_log_is_left_untouched(whorf, kind):
    path = Path("notes.db")
    if kind == "database":
        sqlite3.connect(path).executescript("CREATE TABLE runs (run)").connection.close()
    else:
        path.write_text("x" if kind == "one byte" else "my thesis\n" * 200)
    before = path.read_bytes()
    for arguments in (["run", "guessing", "-o", path], ["runs", path], ["replay", path]):
        refused(whorf(*arguments), "notes.db is not a whorf log")
    assert (path.read_bytes(), os.listdir()) == (before, ["notes.db"])


KEYS = [
    "agents", "games", "seed", "repeats", "until", "keep", "measures", "measure_every", "game",
    "game.use", "game.explore", "game.pairing", "update", "update.use", "update.rate", "world",
    "world.scenes", "groups", "groups.a", "groups.a.agents", "groups.a.share", "groups.a.members",
    "groups.a.update", "groups.a.game", "sweep", "conditions", "conditions.a", "plugins", "network",
    "network.use", "start", "feedback.lambda", "measures.use", "update.rate.x",
]  # fmt: skip
TEXTS = [
    "0", "1", "-1", "3", "0.5", "1e400", "nan", "true", "none", "additive", "scenes", "guessing",
    "ring", "[]", "[1,2]", "[[1]]", "{}", "{use=1}", "{a=1}", "{use=[]}", "{a={agents=2}}",
    "[{use=3}]", "[{name=1}]", "1979-05-27", '""', "success>1", "success>=nan",
    "99999999999999999999", "[true]", '["a",1]',
]  # fmt: skip
values = st.sampled_from(TEXTS) | st.text(max_size=6)
chooser = Chooser(Registry())


@settings(max_examples=1500)
@given(st.dictionaries(st.sampled_from(KEYS), values, max_size=3), st.booleans())
def test_any_setting_is_taken_or_refused_in_words(given, swept):
    parsed = {key: parse(text) for key, text in given.items()}
    if swept:
        parsed = {"sweep": {key: parse_list(text) for key, text in given.items()}}
    try:
        combinations = gather("guessing", parsed).combinations()
        variants = [resolve(chooser, *combination) for combination in combinations]
    except BadInput as error:
        assert len(str(error)) > 15  # noqa: PT017 (either ending is right)
    else:
        assert all(variant.setup.agents >= 2 for variant in variants)
