"""The page, in Chromium. What it shows is compared with what the commands print."""

import contextlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from whorf.kernel.log.writer import Writer
from whorf.lab import run, view

OWN_GAME = Path(__file__).parents[2] / "docs/examples/own_game.py"
MARKUP = "<img src=x onerror=alert(1)>"
CELLS = """rows => rows.map(row =>
    [...row.cells].map(cell => cell.title ? Number(cell.title) : cell.textContent))"""

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        refuse = pytest.fail if os.environ.get("WHORF_REQUIRE_BROWSER") else pytest.skip
        refuse("the explorer's page is tested in chromium, which is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a log. An error in a script, or a request to anywhere else, fails the test."""
    faults = []
    with contextlib.ExitStack() as stack:

        def visit(log, address=""):
            url = stack.enter_context(view(log, 0, browser=False)).url
            page = stack.enter_context(browser.new_page(viewport={"width": 1366, "height": 720}))
            own = url, f"blob:{url}"
            page.on("pageerror", faults.append)
            page.on("request", lambda r: r.url.startswith(own) or faults.append(r.url))
            page.goto(url + address)
            return page

        yield visit
    assert faults == []


def play(game="guessing", **settings):
    return run(game, **{"seed": 1, "games": 600, "jobs": 1, "progress": False} | settings).path


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "log.db"
    return play(log=path, repeats=2, sweep={"feedback.lambda": [0, 1]})


def reach(page, step):
    expect(page.locator("#game")).to_have_attribute("data-step", str(step))
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def cells(page, within):
    """Numbers come exact, from their tooltips."""
    return page.locator(f"{within} tbody tr").evaluate_all(CELLS)


def lines(result):
    return [json.loads(line) for line in result.out.splitlines()]


def check_agent(page, whorf, log, number, step, agent):
    reach(page, step)
    expect(page.locator("#agent h2")).to_contain_text(f"Agent {agent}")
    state = whorf("replay", log, "--run", number, "--step", step, "--agent", agent, "--json").json
    expect(page.locator("#sentence")).to_have_text(state["game"]["sentence"])
    tables = {name: rows for name, rows in state["agents"][0].items() if isinstance(rows, list)}
    assert any(tables.values())
    for name, rows in tables.items():
        assert cells(page, f"[data-table={name}]") == [list(row.values()) for row in rows]


def test_the_runs_are_listed_filtered_and_opened(visit, whorf, log):
    page, runs = visit(log), whorf("runs", log, "--json").json["runs"]
    expect(page.locator("#run-curves path")).to_have_count(4)
    assert [row[-3:] for row in cells(page, "#run-table")] == [
        [each["settings"]["feedback.lambda"], *each["measures"].values()] for each in runs
    ]
    page.fill("#where", "feedback.lambda = 1; repeat > 0")
    page.press("#where", "Enter")
    expect(page.locator("#count")).to_have_text("1 of 4 runs")
    expect(page.locator("#run-curves path")).to_have_count(1)
    page.click("[data-run='4']")
    reach(page, 600)
    expect(page.locator("#title")).to_contain_text(re.compile("Run 4.*600 games.*finished"))
    expect(page.locator("#settings div", has_text="feedback.lambda")).to_have_text(re.compile("1$"))
    shown = page.inner_text("[data-measure=success] b")
    assert float(shown) == pytest.approx(runs[3]["measures"]["success"], rel=1e-3)
    page.go_back()
    expect(page.locator("#count")).to_be_visible()


def test_everything_follows_a_drag_of_the_slider(visit, whorf, log):
    page = visit(log, "#run=3&agent=2")
    reach(page, 600)
    box = page.locator("#slider").bounding_box()
    page.mouse.move(box["x"] + box["width"] - 8, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 3, box["y"] + box["height"] / 2, steps=25)
    page.mouse.up()
    step = int(page.input_value("#slider"))
    assert 180 < step < 220
    check_agent(page, whorf, log, 3, step, 2)

    state = whorf("replay", log, "--run", 3, "--step", step, "--json").json
    bars = page.locator("#language .word").evaluate_all("all => all.map(bar => bar.title)")
    assert bars == [f"{row['word']} {100 * row['share']:.3g}%" for row in state["language"]]
    meanings = list(dict.fromkeys(row["category"] for row in state["language"]))
    for agent, row in zip(state["agents"], page.locator("#population tbody tr").all(), strict=True):
        for meaning, cell in zip(meanings, row.locator("td").all(), strict=True):
            known = {e["word"]: e["strength"] for e in agent["lexicon"] if e["category"] == meaning}
            best = {word for word in known if known[word] == max(known.values())}
            said = cell.locator(".word").all_inner_texts()
            assert set(said) <= best
            assert len(said) + int(cell.inner_text().partition("+")[2] or 0) == len(best)


def test_the_arrow_keys_step_one_game_and_show_what_it_changed(visit, whorf, log):
    page = visit(log, "#run=1&step=100")
    reach(page, 100)
    page.focus("#slider")  # which must not then take a second step of its own
    rules = set()
    for key, step in [*(("ArrowRight", n) for n in range(101, 107)), ("ArrowLeft", 105)]:
        page.keyboard.press(key)
        reach(page, step)
        (moment,) = lines(whorf("replay", log, "--run", 1, "--from", step, "--to", step, "--json"))
        assert page.inner_text("#sentence") == moment["game"]["sentence"]
        expected = [
            (
                f"agent {c['agent']}", c["before"] or "new", c["after"] or "gone",
                c["cause"] + f" ({c['rule']})" * bool(c["rule"]),
            )
            for c in moment["changes"]
        ]  # fmt: skip
        assert {(who, *rest) for who, _, *rest in cells(page, "#game")} == set(expected)
        rules |= {change["rule"] for change in moment["changes"]}
    assert "rescorla-wagner" in rules
    for key, step in [("Home", 0), ("ArrowLeft", 0), ("End", 600), ("ArrowRight", 600)]:
        page.keyboard.press(key)
        reach(page, step)


def test_play_runs_to_the_end_and_can_be_paused(visit, log):
    page = visit(log, "#run=1&step=592")
    reach(page, 592)
    page.select_option("#speed", "10")
    page.click("#play")
    reach(page, 600)
    expect(page.locator("#play")).to_have_text("Play")
    page.click("#play")
    expect(page.locator("#step")).to_have_value(re.compile(r"^[1-9]\d?$"))
    page.click("#play")
    paused = page.input_value("#step")
    page.wait_for_timeout(400)
    reach(page, paused)


def test_a_change_leads_to_its_game_and_the_view_can_be_bookmarked(visit, whorf, log):
    page = visit(log, "#run=3&step=300")
    page.click("#population [data-agent='7']")
    check_agent(page, whorf, log, 3, 300, 7)
    row = page.locator("#history tr").first
    step = int(row.get_attribute("data-step"))
    span = "--from", step, "--to", step
    event, *_ = lines(whorf("audit", log, "--run", 3, "--agent", 7, *span, "--story", "--json"))
    expect(row).to_contain_text(event["text"])
    row.click()
    check_agent(page, whorf, log, 3, step, 7)
    assert page.url.endswith(f"#run=3&step={step}&agent=7")
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile(f"step={step + 1}&"))
    check_agent(visit(log, "#" + page.url.partition("#")[2]), whorf, log, 3, step + 1, 7)


def test_a_word_shows_who_taught_whom(visit, whorf, log):
    page = visit(log, "#run=3")
    chip = page.locator("#population tbody .word").first
    word = chip.inner_text()
    chip.click()
    tree = whorf("audit", log, "--run", 3, "--word", word, "--story", "--json").json["tree"]
    taught = [spell for spell in tree if spell["source"] is not None]
    expect(page.locator("[data-spell]")).to_have_count(len(tree))
    height = {
        s["spell"]: page.get_attribute(f"[data-spell='{s['spell']}'] circle", "cy") for s in tree
    }
    ends = "all => all.map(edge => ['y1', 'y2'].map(end => edge.getAttribute(end)))"
    edges = page.locator(".edge").evaluate_all(ends)
    assert edges == [[height[spell["parent"]], height[spell["spell"]]] for spell in taught]
    page.click(f"[data-spell='{taught[2]['spell']}']")
    check_agent(page, whorf, log, 3, taught[2]["step"], taught[2]["agent"])
    later = [spell for spell in tree if spell["step"] > taught[2]["step"]]
    expect(page.locator("[data-spell].later")).to_have_count(len(later))


@pytest.mark.parametrize("game", ["weights", "colours", "talking-heads"])
def test_a_games_picture_follows_the_step(visit, game):
    page, shots = visit(play(game)), set()
    for step in 600, 0, 50:
        page.fill("#step", str(step))
        page.press("#step", "Enter")
        expect(page.locator("#picture img")).to_have_attribute("data-step", str(step))
        reach(page, step)
        shots.add(page.locator("#picture img").screenshot())
    assert len(shots) == 3


def test_a_game_without_its_plugin_shows_as_plain_tables(visit, whorf):
    Path("own.py").write_text(OWN_GAME.read_text() + "\nDrift.compiled = False\n")
    log = play("drift", plugins=["own.py"], games=50)
    Path("own.py").unlink()
    page = visit(log)
    page.click("#population [data-agent='4']")
    check_agent(page, whorf, log, 1, 50, 4)
    agents = whorf("replay", log, "--json").json["agents"]
    assert [rate for _, rate in cells(page, "#population")] == [
        a["habit"][0]["rate"] for a in agents
    ]
    expect(page.locator("#picture")).to_be_hidden()


def test_any_of_many_agents_can_be_reached(visit, whorf):
    log = play(agents=300, games=3000)
    page = visit(log)
    page.fill("#finder", "257")
    page.press("#finder", "Enter")
    check_agent(page, whorf, log, 1, 3000, 257)
    expect(page.locator("#population .chosen")).to_contain_text("agent 257")
    page.click("#population [aria-label='Next page']")
    expect(page.locator("#population tbody tr").first).to_contain_text("agent 260")


def test_names_stay_text(visit):
    Path("friends.csv").write_text(f"source,target\n{MARKUP},bob\nbob,cat\ncat,{MARKUP}\n")
    log = play(
        log="<i>log.db", games=40, repeats=2, network="friends.csv", conditions={MARKUP: {}},
        start={"use": "words", "words": {"1": "<i>word"}},
    )  # fmt: skip
    page = visit(log)
    for place in "#run-table", "#run-curves":
        expect(page.locator(place)).to_contain_text(MARKUP)
    page.click("[data-run='1']")
    page.click("#population button:has-text('onerror')")
    page.keyboard.press("Home")
    reach(page, 0)
    page.click("#agent .word")
    expect(page.locator("#word")).to_contain_text("Origin")
    for place in "#title", "#population", "#agent", "#word":
        expect(page.locator(place)).to_contain_text(MARKUP)
    for place in "#population", "#agent", "#word", "#game", "#history":
        expect(page.locator(place)).to_contain_text("<i>word")
    expect(page.locator("#log")).to_contain_text("<i>log.db")
    assert page.locator("img, i:not(.swatch)").count() == 0


def test_a_run_kept_without_its_games_shows_its_curves_and_says_how_to_get_them(visit):
    page = visit(play(keep="measures"))
    expect(page.locator("#obstacle")).to_contain_text("--run 1 --step 0 --set keep=games")
    expect(page.locator("#curves path")).to_have_count(2)
    expect(page.locator("#slider")).to_be_hidden()


def test_a_log_with_no_run_says_how_to_play_one_and_notices_it(visit):
    with Writer(Path("whorf.db")) as writer, writer.transaction():
        pass
    page = visit("whorf.db")
    expect(page.locator("#run-table")).to_contain_text("Play one with: whorf run -o whorf.db")
    play()
    reach(page, 600)


def test_a_bookmark_that_leads_nowhere_is_explained_and_can_be_left(visit, log):
    expect(visit(log, "#run=9").locator("#problem")).to_contain_text("its runs are 1 to 4")
    page = visit(log, "#run=1&step=9999")
    expect(page.locator("#problem")).to_contain_text("its steps are 0 to 600")
    page.keyboard.press("Home")
    reach(page, 0)
    expect(page.locator("#problem")).to_be_hidden()


def test_the_page_keeps_up_with_a_run_that_is_being_written(visit, whorf, executable):
    log = play()
    page = visit(log, "#run=1&agent=3")
    reach(page, 600)
    command = [executable, "resume", log, "--run", "1", "--games", "50000000", "--jobs", "1"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as writer:
        try:
            expect(page.locator("#game")).not_to_have_attribute("data-step", "600")
            expect(page.locator("#title")).to_contain_text("unfinished")
            page.fill("#step", "5000")
            page.press("#step", "Enter")
            check_agent(page, whorf, log, 1, 5000, 3)
            assert writer.poll() is None
        finally:
            writer.kill()
