"""The explorer's server, its hook and its messages, without a browser."""

import http.client
import io
import json
import queue
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit
from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

from whorf.kernel import BadInput
from whorf.lab import open_log, run, view
from whorf.plugins.labels.pictures import Convergence

EVERY_ANSWER = (
    "", "api/log", "api/runs", "api/run?run=1", "api/curves?runs=1&measure=success",
    "api/moment?run=1&step=50&agent=3", "api/history?run=1&step=50&agent=3",
)  # fmt: skip
PICTURES = '''
from whorf.kernel import hookimpl
from whorf.plugins.labels import Weights

class Flag:
    """Red for an odd step."""
    def draw(self, ax, state, agent):
        ax.set_facecolor("#ff0000" if state.step % 2 else "#0000ff")

class Late(Flag):
    def shows(self, state):
        return state.step > 100

class Elsewhere(Flag):
    for_game = Weights

class Broken:
    def draw(self, ax, state, agent):
        return 1 / 0

@hookimpl
def register_pictures():
    return {"flag": Flag, "late": Late, "elsewhere": Elsewhere, "broken": Broken}
'''


def play(game="guessing", **settings):
    return run(game, **{"seed": 1, "games": 300, "jobs": 1, "progress": False} | settings).path


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return play(log=tmp_path_factory.mktemp("explorer") / "log.db")


@pytest.fixture(scope="module")
def url(log):
    with view(log, 0, browser=False) as explorer:
        yield explorer.url


def fetch(url, path, method="GET", **headers):
    """The path is sent just as it is written."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    connection.request(method, f"/{path}", headers=headers)
    response = connection.getresponse()
    body = response.read()
    connection.close()
    is_json = response.headers["Content-Type"] == "application/json"
    return response.status, json.loads(body) if is_json else body


def test_it_listens_on_loopback_until_it_is_closed(log):
    with view(log, 0, browser=False) as explorer:
        host, port = explorer._server.socket.getsockname()
        assert explorer.url == f"http://127.0.0.1:{port}/"
        assert host == "127.0.0.1"
    view(log, port, browser=False).close()


@pytest.mark.parametrize("path", EVERY_ANSWER)
def test_only_this_machines_names_are_answered(url, path):
    port = urlsplit(url).port
    assert fetch(url, path)[0] == fetch(url, path, Host=f"localhost:{port}")[0] == 200
    for host in ("example.test", f"example.test:{port}", "localhost.example.test"):
        assert fetch(url, path, Host=host)[0] == 400


def test_no_other_file_is_served(url, log):
    paths = "app.py", "../report.html", "..%2Freport.html", "static/app.py", log.name, str(log)[1:]
    assert [fetch(url, path)[0] for path in paths] == [404] * len(paths)
    assert fetch(url, "main.js")[0] == 200


def test_the_log_is_left_as_it_was(log):
    before = log.read_bytes(), log.stat().st_mtime_ns
    with view(log, 0, browser=False) as explorer:
        assert {fetch(explorer.url, path)[0] for path in EVERY_ANSWER} == {200}
        assert {fetch(explorer.url, path, "POST")[0] for path in EVERY_ANSWER} == {405}
    assert (log.read_bytes(), log.stat().st_mtime_ns) == before
    assert list(log.parent.iterdir()) == [log]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("api/run?run=9", "has no run 9"),
        ("api/run?run=99999999999999999999999", "has no run 999"),
        ("api/moment?run=1&step=301", "its steps are 0 to 300"),
        ("api/moment?run=1&step=soon", 'step must be a whole number, not "soon"'),
        ("api/moment?run=1&agent=10", "there is no agent 10"),
        ("api/history?run=1&agent=-1", "there is no agent -1"),
        ("api/word?run=1&word=xyzzy", 'no word "xyzzy"'),
        ("api/picture?run=1&name=chart", 'no picture "chart"'),
        ("api/runs?where=sucess>1", 'Did you mean "success"?'),
    ],
)
def test_a_bad_address_is_explained(url, path, message):
    status, answer = fetch(url, path)
    assert status == 400
    assert message in answer["error"]


def test_a_busy_or_impossible_port_is_explained(whorf, log):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        result = whorf("view", log, "--port", port, "--no-browser")
    assert result.code == 2
    assert f"port {port}: it is in use" in result.err
    assert "--port 0" in result.err
    assert "from 0 to 65535" in whorf("view", log, "--port", 70000, "--no-browser").err


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "no run has been logged"), (b"a,b\n1,2\n" * 99, "not a whorf log"), (None, "no log at")],
)
def test_a_file_with_nothing_to_show_is_explained(whorf, content, message):
    if content is not None:
        Path("a.db").write_bytes(content)
    result = whorf("view", "a.db", "--port", 0, "--no-browser")
    assert result.code == 2
    assert message in result.err


def test_a_log_that_is_deleted_and_played_again_is_read_afresh(log):
    shutil.copy(log, "whorf.db")
    with view("whorf.db", 0, browser=False) as explorer:
        assert fetch(explorer.url, "api/run?run=1")[1]["games"] == 300
        Path("whorf.db").unlink()
        assert "no longer there" in fetch(explorer.url, "api/run?run=1")[1]["error"]
        play(games=20)
        assert fetch(explorer.url, "api/run?run=1")[1]["games"] == 20


def test_the_command_prints_its_address_and_stops_at_ctrl_c(executable, log):
    command = [executable, "view", log, "--port", "0", "--no-browser"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:  # fmt: skip
        try:
            assert fetch(server.stdout.readline().strip(), "api/log")[1]["runs"] == 1
        finally:
            server.send_signal(signal.SIGINT)
        assert server.wait(60) == 130
        assert server.stderr.read().splitlines() == [
            "The explorer is at that address. Stop it with Ctrl-C."
        ]


def test_the_browser_is_opened_at_the_page(log, monkeypatch):
    opened = queue.Queue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    with view(log, 0) as explorer:
        assert opened.get(timeout=60) == explorer.url


@pytest.mark.parametrize("routine", [0, 1])
@pytest.mark.parametrize("step", [0, 40, 250, 300])
def test_a_history_leaves_out_nothing_between_its_ends(url, log, whorf, step, routine):
    _, found = fetch(url, f"api/history?run=1&agent=3&step={step}&routine={routine}")
    span = "--from", found["first"], "--to", found["last"], *["--story"] * (not routine)
    told = whorf("audit", log, "--agent", 3, "--json", *span).out.splitlines()
    assert found["first"] <= step <= found["last"]
    assert [e["step"] for e in found["events"]] == [json.loads(e)["step"] for e in told] != []


def test_a_plugin_supplies_pictures_where_they_suit(log, capsys):
    Path("pictures.py").write_text(PICTURES)
    with view(log, 0, plugins=["pictures.py"], browser=False) as explorer:
        early, late = (fetch(explorer.url, f"api/moment?step={n}")[1]["pictures"] for n in (5, 200))
        drawn = [fetch(explorer.url, f"api/picture?name=flag&step={n}")[1] for n in (5, 6)]
        _, broken = fetch(explorer.url, "api/picture?name=broken")
    assert early[0] == {"name": "flag", "caption": "Red for an odd step."}
    assert [each["name"] for each in early] == ["flag", "broken"]
    assert [each["name"] for each in late] == ["flag", "late", "broken"]
    colours = [np.median(imread(io.BytesIO(png)), axis=(0, 1)).tolist() for png in drawn]
    assert colours == [[1, 0, 0, 1], [0, 0, 1, 1]]
    assert 'the picture "broken" (pictures.py) raised' in broken["error"]
    assert "ZeroDivisionError" in broken["error"]
    assert "no game has a hook" not in capsys.readouterr().err


def test_a_missing_plugin_is_refused_at_once(log):
    with pytest.raises(BadInput, match="cannot read the plugin"):
        view(log, 0, plugins=["absent.py"], browser=False)


def test_viewing_loads_neither_the_compiler_nor_a_plugin_that_the_log_names():
    Path("noisy.py").write_text("open('loaded', 'w').close()")
    play("weights", plugins=["noisy.py"])
    Path("loaded").unlink()
    script = """
import sys, urllib.request
from whorf.lab import view
explorer = view("whorf.db", 0, browser=False)
for path in "api/moment?agent=1", "api/picture?name=weights":
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(explorer.url + path).read()
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert not Path("loaded").exists()


def test_the_weights_picture_runs_from_the_first_weights_to_those_of_the_step(whorf):
    path, ax = play("weights"), Figure().subplots()
    Convergence().draw(ax, open_log(path).run().state(123), 4)
    (line,) = (line for line in ax.lines if line.get_label() == "agent 4")
    for step, point in [(0, line.get_xydata()[0]), (123, line.get_xydata()[-1])]:
        (agent,) = whorf("replay", path, "--step", step, "--agent", 4, "--json").json["agents"]
        assert point.tolist() == [step, agent["weights"][0]["weight"]]


def test_a_notebook_shows_a_log_a_run_a_state_and_a_history_as_tables():
    def rows(shown):
        page = fromstring(f"<div>{shown._repr_html_()}</div>")
        return [[cell.text for cell in row] for row in page.iter("tr")]

    log = open_log(play(conditions={"<b>bold": {}}))
    played = log.run()
    (category, word), strength = next(iter(played.state().agent(3).lexicon.items()))
    event = next(played.audit(3).events())
    assert rows(log)[1][:6] == ["1", "guessing", "<b>bold", "0", "300", "finished"]
    assert ["update.rate", "0.3"] in rows(played)
    assert ["3", str(category), word, f"{strength:.4g}"] in rows(played.state())
    assert [str(category), word, f"{strength:.4g}"] in rows(played.state().agent(3))
    assert {str(event.step), event.text} <= set(rows(played.audit(3))[1])
