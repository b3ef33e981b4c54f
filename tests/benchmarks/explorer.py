"""How soon the explorer's page answers: on a long run, on many runs, and with many agents.

Usage: python tests/benchmarks/explorer.py [FOLDER]. Logs are kept in the folder, if one is given.
Exits with 1 if a ceiling is missed. Each time runs from the action until the page has drawn the
answer, in headless Chromium, with `whorf view` in a process of its own.
"""

import contextlib
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

WHORF = str(Path(sys.executable).with_name("whorf"))
LOGS = {
    "long": "guessing --set games=10000000 --set feedback.lambda=0",
    "many": "guessing --set games=1000 --set repeats=2500 --sweep feedback.lambda=0,1",
    "crowd": "naming --set agents=10000 --set games=2000000",
    "babel": "guessing --set agents=10000 --set games=1000000",
}
SHOWN = """async selector => {
    while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
}"""
TIMED = f"""async ([act, selector]) => {{
    const began = performance.now(), target = document.querySelector(act.on);
    if ("value" in act) target.value = act.value;
    target.dispatchEvent(new Event(act.event, {{bubbles: true}}));
    await ({SHOWN})(selector);
    return (performance.now() - began) / 1000;
}}"""
missed = []


def report(name, times, ceiling=None):
    median = statistics.median(times)
    worst = f", worst {max(times):.3f} s of {len(times)}" * (len(times) > 1)
    ratio = f": {median / ceiling:.2f} of the ceiling of {ceiling} s" if ceiling else ""
    print(f"  {name:28} {median:.3f} s{worst}{ratio}", flush=True)
    missed.extend([name] if ceiling and median > ceiling else [])


@contextlib.contextmanager
def serving(log):
    began, command = time.perf_counter(), [WHORF, "view", log, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            url = server.stdout.readline().decode().strip()
            report("start the command", [time.perf_counter() - began])
            yield url
        finally:
            server.terminate()


def opening(page, url, selector):
    page.goto("about:blank")
    began = time.perf_counter()
    page.goto(url)
    page.evaluate(SHOWN, selector)
    return time.perf_counter() - began


def click(page, on, selector):
    return page.evaluate(TIMED, [{"on": on, "event": "click"}, selector])


def slides(page):
    for step in random.Random(1).sample(range(int(page.get_attribute("#slider", "max"))), 30):
        act = {"on": "#slider", "event": "input", "value": step}
        yield page.evaluate(TIMED, [act, f'#game[data-step="{step}"]'])


def measure(page, url, name):
    first = "#run-curves path" if name == "many" else "#sentence"
    report("open the page", [opening(page, url, first) for _ in range(5)], 1)
    if name == "many":
        report("open a run", [click(page, "[data-run='7']", "#sentence")], 1)
    ceiling = 1 if "agents" in LOGS[name] else 0.1
    report("follow the slider", list(slides(page)), ceiling)
    report("an agent and its history", [click(page, "#population [data-agent]", "#history h2")], 1)
    report("the slider, with that agent", list(slides(page)), ceiling)
    report("a word's tree", [click(page, "#population .word", "#word .tree")])


def main(folder):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 720})
        for name, experiment in LOGS.items():
            if not (log := Path(folder, f"{name}.db")).exists():
                command = [WHORF, "run", *experiment.split(), "--set", "seed=1", "--jobs", "1"]
                subprocess.run([*command, "-o", log], check=True, capture_output=True)
            print(experiment)
            with serving(log) as url:
                measure(page, url, name)
    return bool(missed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(sys.argv[1] if sys.argv[1:] else scratch))
