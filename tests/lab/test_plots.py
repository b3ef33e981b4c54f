import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib import pyplot
from scipy import stats

from whorf.kernel import BadInput
from whorf.lab import plot, run
from whorf.lab.plots import charts


@pytest.fixture(autouse=True)
def _no_figures_left():
    yield
    pyplot.close("all")


def play(**settings):
    return run("guessing", **{"seed": 1, "games": 600, "repeats": 4, "jobs": 1} | settings)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("plots") / "sweep.db"
    return play(log=path, sweep={"feedback.lambda": [1, 0]})


def sql(log, query, *parameters):
    with closing(sqlite3.connect(log.path)) as db:
        return db.execute(query, parameters).fetchall()


def legend_of(ax):
    return [text.get_text() for text in (ax.get_legend() or ax.figure.legends[0]).get_texts()]


def test_a_curve_is_the_mean_of_a_settings_runs_in_its_t_band(log):
    ax = plot(log, "success")
    where = "FROM measures WHERE name = 'success' AND run > 4"
    means = sql(log, f"SELECT step, avg(value) {where} GROUP BY step ORDER BY step")
    assert ax.lines[1].get_xydata() == pytest.approx(np.array(means))
    final = [value for (value,) in sql(log, f"SELECT value {where} AND step = 600")]
    band = ax.collections[1].get_paths()[0].vertices
    ends = band[band[:, 0] == 600, 1]
    interval = stats.ttest_1samp(final, 0).confidence_interval()
    assert (ends.min(), ends.max()) == pytest.approx(tuple(interval))
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Games played", "Success")
    assert legend_of(ax) == ["feedback.lambda = 1", "feedback.lambda = 0"]


def test_each_measure_has_a_panel(log):
    assert [ax.get_ylabel() for ax in plot(log).figure.axes] == ["Success", "Lexicon size"]


def test_a_stopped_run_stays_in_the_mean_and_the_plot_says_so():
    log = play(until="success >= 0.8", games=5000)
    ax = plot(log, "lexicon_size")
    runs = log.describe()
    assert len({each["games"] for each in runs}) > 1
    assert ax.lines[0].get_ydata()[-1] == pytest.approx(
        np.mean([each["measures"]["lexicon_size"] for each in runs])
    )
    assert "last value" in ax.get_xlabel()


@pytest.mark.parametrize(("statistic", "step"), [("last", "step = 600"), ("peak", "step >= 0")])
def test_a_sweep_shows_a_number_from_each_run(log, statistic, step):
    per_run = f"SELECT run, max(value) AS v FROM measures WHERE name = 'lexicon_size' AND {step}"
    expected = sql(log, f"SELECT run <= 4, avg(v) FROM ({per_run} GROUP BY run) GROUP BY 1")
    ax = plot(log, "lexicon_size", statistic=statistic)
    assert ax.lines[0].get_xydata() == pytest.approx(np.array(expected))
    assert ax.get_xlabel() == "feedback.lambda"


def test_a_stopping_time_says_how_many_runs_got_there():
    log = play(until="success >= 0.99", games=1500, repeats=10, sweep={"update.rate": [0.05, 0.3]})
    ((count, mean),) = sql(log, "SELECT count(*), avg(games) FROM runs WHERE stopped_by = 'until'")
    assert 0 < count < 10
    ax = plot(log, against="update.rate", statistic="stop")
    assert ax.lines[0].get_ydata() == pytest.approx([np.nan, mean], nan_ok=True)
    assert [text.get_text() for text in ax.texts] == ["0/10", f"{count}/10"]


def test_a_swept_part_is_on_the_axis_by_name_with_a_line_for_each_other_setting():
    log = play(games=50, sweep={"inhibition": ["lateral", "none"], "agents": [3, 4]})
    ax = plot(log, "success", against="inhibition")
    assert [tick.get_text() for tick in ax.get_xticklabels()] == ["lateral", "none"]
    assert legend_of(ax) == ["agents = 3", "agents = 4"]


def test_settings_that_were_run_twice_are_told_apart():
    play(games=50)
    play(games=50, seed=2)
    assert legend_of(plot("whorf.db", "success")) == ["(from run 1)", "(from run 5)"]


def test_a_long_line_is_thinned_but_keeps_its_peak_and_ends():
    (ax,) = charts.panels()
    y = np.random.default_rng(0).random(200_000)
    y[123_457], y[50_001] = 7, -7
    charts.draw(ax, charts.Series("", np.arange(len(y)), y))
    x, shown = ax.lines[0].get_data()
    assert len(x) <= 1000
    assert (x[0], x[-1], x[shown.argmax()], x[shown.argmin()]) == (0, 199_999, 123_457, 50_001)


def test_the_competition_ends_with_the_words_that_agents_prefer(log, whorf):
    shares = defaultdict(float)
    for agent in whorf("replay", log.path, "--run", 1, "--json").json["agents"]:
        words = {e["word"]: e["strength"] for e in agent["lexicon"] if e["category"] == 2}
        best = [word for word in words if words[word] == max(words.values())]
        for word in best:
            shares[word] += 0.1 / len(best)
    ax = plot(log, meaning=2, run=1)
    ends = {ln.get_label(): ln.get_ydata()[-1] for ln in ax.lines if ln.get_ydata()[-1]}
    assert shares
    assert ends == pytest.approx(dict(shares))
    assert len(plot(log, words=True).figure.axes) == 4


@pytest.mark.parametrize("step", [40, 300, 600])
def test_an_agents_lines_are_its_replayed_strengths(log, step):
    drawn = charts.data_of(plot(log, agent=3, run=1, table="lexicon")).rows()
    latest = {point["series"]: point["y"] for point in drawn if point["x"] <= step}
    held = log.run(1).state(step).table("lexicon", 3).rows()
    assert held
    assert {name: y for name, y in latest.items() if y == y} == {
        f"category {entry['category']}, {entry['word']}": entry["strength"] for entry in held
    }


def test_entries_past_the_palette_share_one_line_of_the_legend(log):
    ax = plot(log, agent=3, run=1, table="lexicon")
    ever = {tuple(c["key"].values()) for c in log.run(1).audit(3, table="lexicon")}
    assert legend_of(ax)[7:] == [f"{len(ever) - 7} more"]


def test_a_newcomer_is_marked_in_an_agents_life():
    log = play(agents=2, repeats=1, **{"game.turnover_every": 50})
    arrivals = {change["step"] for change in log.run(1).audit(0, cause="arrive")}
    (marks,) = (ln for ln in plot(log, agent=0).lines if ln.get_label() == "a newcomer")
    assert set(marks.get_xdata()) == arrivals


def test_a_users_text_is_drawn_as_it_is():
    names = [r"$\frac$ & <b>", "_hidden", r"\$5 or $6"]
    log = play(games=20, conditions={name: {} for name in names})
    with mpl.rc_context({"svg.fonttype": "none"}):
        plot(log, "success", output="lines.svg")
        plot(log, "success", against="condition", output="ticks.svg")
    for file in "lines.svg", "ticks.svg":
        for text in r"$\frac$ &amp; &lt;b&gt;", *names[1:]:
            assert f">{text}</text>" in Path(file).read_text(encoding="utf-8")


def test_it_draws_on_the_users_axes_and_leaves_their_style_alone(log):
    before, (_, ax) = dict(mpl.rcParams), pyplot.subplots()
    assert plot(log, ax=ax, labels=["with", "without"]) is ax
    assert legend_of(ax) == ["with", "without"]
    assert dict(mpl.rcParams) | {"backend": ""} == before | {"backend": ""}


@pytest.mark.parametrize(
    ("file", "start", "options"),
    [
        ("a.png", b"\x89PNG", ["--log-x", "--where", "feedback.lambda>0.5"]),
        ("a.PDF", b"%PDF", ["--agent", 0, "--from", 100, "--to", 200]),
        ("a.svg", b"<?xml", ["--meaning", 1, "--run", 2]),
    ],
)
def test_the_command_writes_the_same_file_each_time(log, whorf, file, start, options):
    assert whorf("plot", log.path, "-o", file, "--json", *options).json["points"]
    first = Path(file).read_bytes()
    assert whorf("plot", log.path, "-o", file, *options).out == f"Wrote {file}\n"
    assert first.startswith(start)
    assert Path(file).read_bytes() == first


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "a.jpg"], ".png, .svg or .pdf"),
        (["-o", "no/a.png"], "cannot write no/a.png"),
        (["--measure", "sucess"], 'Did you mean "success"'),
        (["--against", "feedback.lamda"], 'Did you mean "feedback.lambda"'),
        (["--statistic", "stop"], "no `until`"),
        (["--where", "agents=3"], "no run has agents=3"),
        (["--where", "agents"], "a filter is like"),
        (["--label", "one"], "2 lines, but 1 labels"),
        (["--agent", 10], "no agent 10"),
        (["--agent", 0, "--table", "lexcon"], 'Did you mean "lexicon"'),
        (["--agent", 0, "--words"], '"agent" does not apply'),
        (["--meaning", 9], "no word is seen for category 9"),
        (["--words", "--to", 0], "has a word in these steps"),
        (["--from", 5], "does not apply"),
        (["--run", 99], "no run 99"),
    ],
)
def test_a_plot_that_cannot_be_made_is_refused(log, whorf, options, message):
    result = whorf("plot", log.path, *options)
    assert result.code == 2
    assert message in result.err
    assert not list(Path().iterdir())


def test_too_many_lines_are_refused():
    with pytest.raises(BadInput, match="--against"):
        plot(play(games=1, repeats=1, sweep={"agents": range(2, 40)}))
