import csv
import json
import math
import shlex
from pathlib import Path

import numpy as np
import pytest

from whorf.lab import reproduce
from whorf.lab.plots import charts
from whorf.lab.reproduction.study import built_in
from whorf.lab.studies import Estimate, above, below, bootstrap, near, proportion, within


@pytest.fixture(autouse=True)
def _coarse_figures(monkeypatch):
    monkeypatch.setitem(charts._STYLE, "savefig.dpi", 30)


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("study", built_in(), ids=lambda study: study.name)
def test_every_study_runs_at_its_reduced_size(whorf, study):
    assert study.source
    assert study.reduced
    assert study.method
    assert "\nseed = " in study.experiment.read_text(encoding="utf-8")

    (found,) = whorf("reproduce", study.name, "--reduced", "--jobs", 1, "--json").json["studies"]

    assert any(claim["ours"] is not None for claim in found["claims"])
    assert found["figures"]
    for figure in map(Path, found["figures"]):
        assert figure.read_bytes().startswith(b"\x89PNG")
        assert figure.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
        assert rows_of(figure.with_suffix(".csv"))
    report = Path("reproduction/report.html").read_text(encoding="utf-8")
    assert report.count("data:image/png") == len(found["figures"])
    assert report.count('class="verdict ') == len(found["claims"])


EXPERIMENT = 'game = "guessing"\ngames = 50\nrepeats = 3\nseed = 1\n'
ANALYSIS = """
'''A <script>title</script>.'''
from whorf.lab.studies import *

def analyse(log):
    yield Claim("=1+1 | [bold]<b>", "@paper", exact(-2.0), below(0))
    yield Figure("curve", plot(log, "success", labels=["-1+1"]), "<i>caption</i>", main=True)
"""
RULE = """
import attrs
from whorf.kernel import hookimpl

@attrs.frozen
class Forgetful:
    def update(self, use) -> float:
        return 0.0

@hookimpl
def register_update_rules():
    return {"forgetful": Forgetful}
"""


def write_study(name="mine", analysis=ANALYSIS, experiment=EXPERIMENT):
    Path(f"{name}.py").write_text(analysis, encoding="utf-8")
    Path(f"{name}.toml").write_text(experiment, encoding="utf-8")
    return f"{name}.py"


@pytest.mark.parametrize(
    ("test", "low", "high", "verdict"),
    [
        (above(0), 0.1, 0.2, "reproduced"),
        (above(0), -0.1, 0.2, "inconclusive"),
        (above(0), 0, 0, "not reproduced"),
        (above(0), None, None, "inconclusive"),
        (above(0), math.nan, math.nan, "inconclusive"),
        (below(1), 1.1, 1.2, "not reproduced"),
        (within(0, 1), 0.2, 1, "reproduced"),
        (within(0, 1), 0.2, 1.1, "inconclusive"),
        (near(5, 1), 5.9, 9, "reproduced"),
        (near(5, 1), 6.1, 9, "not reproduced"),
        (near(5, 1), 4, math.inf, "inconclusive"),
        (near(5, 1), math.inf, math.inf, "not reproduced"),
    ],
)
def test_a_verdict_follows_from_the_interval(test, low, high, verdict):
    assert test.verdict(Estimate(10, low, low, high)) == verdict


def test_intervals_agree_with_their_closed_forms():
    assert proportion([True] * 10).low == pytest.approx(10 / (10 + 1.96**2), abs=1e-4)
    values = np.random.default_rng(0).normal(size=400)
    found = bootstrap(np.mean, values)
    assert found.high - found.low == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.1)


def test_figure_5_reproduces_with_the_fitted_rules_and_not_without():
    claims = reproduce("guessing-figure-5", jobs=1).claims.rows()
    lead = {c["reading"]: c for c in claims if c["paper"] == "0.22"}
    assert lead["fitted"]["ours"] == pytest.approx(0.22, abs=4 * 0.052 / math.sqrt(50))
    assert lead["literal"]["verdict"] == "not reproduced"


def test_the_list_names_each_study_and_runs_none(whorf):
    listed = [each["study"] for each in whorf("reproduce", "--list", "--json").json["studies"]]
    assert listed[:2] == ["guessing-figure-4", "guessing-figure-5"]
    assert all(name in whorf("reproduce", "--list").out for name in listed)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("given", ["in the study", "in the experiment", "as an option"])
def test_a_copied_study_takes_a_rule_of_ones_own_and_its_record_plays_again(
    whorf, monkeypatch, given
):
    whorf("reproduce", "guessing-figure-5", "--copy", "mine/study")
    analysis, experiment = Path("mine/study.py"), Path("mine/study.toml")
    rule = analysis if given == "in the study" else Path("mine/rule.py")
    with rule.open("a", encoding="utf-8") as file:
        file.write(RULE)
    head = 'plugins = ["rule.py"]\n' * (given == "in the experiment")
    body = experiment.read_text(encoding="utf-8")
    body = body.replace("[sweep]", '[conditions.mine]\nupdate = "forgetful"\n[sweep]')
    experiment.write_text(head + body, encoding="utf-8")
    options = ["--plugin", rule] * (given == "as an option")

    found = whorf("reproduce", analysis, "--reduced", "--jobs", 1, "--json", *options).json

    lead = {c["reading"]: c["ours"] for c in found["studies"][0]["claims"] if c["paper"] == "0.22"}
    assert lead["mine"] < 0.1 < lead["fitted"]
    monkeypatch.chdir("reproduction/study")
    _, _, *again = shlex.split(Path("experiment.toml").read_text(encoding="utf-8").splitlines()[0])
    first, second = whorf("runs", "log.db", "--json"), whorf(*again, "--jobs", 1, "--json")
    assert first.json == second.json


def test_a_users_text_stays_text(whorf):
    result = whorf("reproduce", write_study(), "--jobs", 1, "--markdown", "page.md")
    assert "=1+1 | [bold]<b>" in result.out
    report = Path("reproduction/report.html").read_text(encoding="utf-8")
    assert not any(tag in report for tag in ("<script>", "<b>", "<i>"))
    assert "A &lt;script&gt;title" in report
    (claim,) = rows_of("reproduction/claims.csv")
    assert (claim["claim"][:5], claim["paper"], claim["ours"]) == ("'=1+1", "'@paper", "-2.0")
    assert {row["series"] for row in rows_of("reproduction/mine/curve.csv")} == {"'-1+1"}
    assert r"| =1+1 \| [bold]\<b> |" in Path("page.md").read_text(encoding="utf-8")


def test_a_page_keeps_its_own_text_when_its_results_are_refreshed():
    page = Path("page.md")
    page.write_text("# Before\n")
    reproduce(write_study(), markdown=page, jobs=1)
    page.write_text(text := page.read_text(encoding="utf-8") + "After\n", encoding="utf-8")
    reproduce("mine.py", markdown=page, jobs=1)
    assert page.read_text(encoding="utf-8") == text
    assert text.startswith("# Before\n")
    assert "(figures/mine-curve.png)" in text
    assert Path("figures/mine-curve.png").is_file()


def test_a_failing_study_is_reported_and_does_not_stop_the_others(whorf):
    broken = write_study("broken", "def analyse(log):\n    yield 1 / 0\n")
    result = whorf("reproduce", broken, write_study(), "--jobs", 1, "--json")
    assert result.code == 1
    assert "broken failed" in result.err
    assert "line 2" in result.err
    failed, sound = json.loads(result.out)["studies"]
    assert "ZeroDivisionError" in failed["error"]
    assert sound["claims"][0]["verdict"] == "reproduced"
    assert "This study failed" in Path("reproduction/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["guessing-figure5"], 'Did you mean "guessing-figure-5"'),
        (["none.py"], "there is no none.py"),
        (["empty.py"], "no function analyse"),
        (["typo.py"], 'Did you mean "agents"'),
        (["mine.py", "mine.toml"], 'two of these studies are called "mine"'),
        (["mine.py", "-o", "mine.toml"], "cannot write"),
        (["mine.py", "--markdown", "mine.toml"], "not a Markdown page"),
        (["mine.py", "--jobs", 0], "at least 1"),
        (["guessing-figure-5", "--copy", "mine"], "mine.py already exists"),
        (["--copy", "new"], "needs one study"),
    ],
)
def test_what_cannot_be_reproduced_is_refused(whorf, arguments, message):
    write_study()
    write_study("empty", "")
    write_study("typo", experiment="agnets = 3")
    result = whorf("reproduce", *arguments)
    assert result.code == 2
    assert message in result.err
    assert Path("mine.toml").read_text() == EXPERIMENT
