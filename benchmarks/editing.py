"""Edits, reloads and the record of runs, by command and on a phone's page, at two sizes.

The usual rig has 5 programs of 10 steps, 10 entries in its schedule, and 100 runs behind it. At ten
times that it has ten times the programs, entries and runs, and one program has 100 steps.
"""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import click
import msgspec
from playwright.sync_api import Page, sync_playwright

from benchmarks.commands import THERMEDGE, measure, reach
from benchmarks.rigs import tables_of
from edge.storage.paths import RigPaths
from firmware_sim.mosquitto import Mosquitto

RUNS = Path(__file__).parent.parent / "tests/stored/runs-1/runs.jsonl"
ACTIONS = [
    ("open a program", "#edit-program", "#draft .handle"),
    ("save it", "#save", "#edit-answer >> text=Changed the program"),
    ("open the schedule", "#edit-schedule", "#draft [name=days]"),
    ("save it", "#save", "#edit-answer >> text=Changed the schedule"),
    ("undo", "#undo", "#edit-answer >> text=Changed the schedule"),
]
"""Each with what is tapped, and what then appears."""


def plans(size: int, low_c: float) -> dict[str, object]:
    def program(number: int) -> dict[str, object]:
        count = 10 if number else 10 * size
        steps = [{"to_c": f"{100 + n} F", "soak_s": "10 min"} for n in range(count)]
        return {"name": f"p{number}", "steps": steps}

    def clock(minute: int) -> str:
        return f"{minute // 60}:{minute % 60:02}"

    slots = range(10, 100 * size, 10)
    entries = [{"from": clock(m), "to": clock(m + 5), "low_c": 30 + m % 7} for m in slots]
    return {"programs": [*map(program, range(5 * size))], "schedules": [{"low_c": low_c}, *entries]}


def page_times_s(page: Page, url: str) -> Iterator[tuple[str, float]]:
    began_s = time.perf_counter()
    page.goto(url)
    for shown in "#week .day", "#runs button":
        page.wait_for_selector(shown)
    yield "load", time.perf_counter() - began_s
    for name, tapped, shown in ACTIONS:
        if tapped == "#save":
            page.fill("#draft :is([name=to_c], [name=low_c])", "25")
        page.tap(tapped, trial=True)  # which waits out the guard against a double tap
        began_s = time.perf_counter()
        page.dispatch_event(tapped, "click")
        page.wait_for_selector(shown)
        yield name, time.perf_counter() - began_s


def results(size: int, stack: ExitStack) -> Iterator[tuple[str, object]]:
    def start(*arguments: object) -> subprocess.Popen[str]:
        command = [*THERMEDGE, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        process = stack.enter_context(subprocess.Popen(command, text=True, **pipes))
        stack.callback(process.terminate)
        return process

    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    broker, rig = stack.enter_context(Mosquitto(folder)), folder / "oven.toml"
    mqtt = {"host": broker.host, "port": broker.port, "commands": True}
    tables, paths = tables_of("heater") | {"name": "oven", "mqtt": mqtt}, RigPaths(rig, True)
    rig.write_bytes(msgspec.toml.encode(tables | plans(size, 20)))
    paths.folder.mkdir(parents=True)
    paths.runs.write_text(100 * size * f"{RUNS.read_text().split()[0]}\n")
    start("run", rig, "--sim", "--setpoint", 60)
    url = start("dashboard", rig, "--port", 0).stdout.readline().split()[-1]
    reach(rig).close()

    rig.write_bytes(msgspec.toml.encode(tables | plans(size, 21)))
    for command in "reload", "reload --undo", "export --runs", "set --program p0":
        name, *options = command.split()
        yield command, measure(name, rig, "--sim", *options)
    driver = stack.enter_context(sync_playwright())
    browser = driver.chromium.launch(executable_path="/usr/bin/chromium")
    page = browser.new_page(viewport={"width": 390, "height": 800}, has_touch=True)
    for name, time_s in page_times_s(page, url):
        yield f"page: {name}", f"{time_s:8.2f} s"


@click.command(help=__doc__)
def main() -> None:
    for size in 1, 10:
        with ExitStack() as stack:
            for name, result in results(size, stack):
                print(f"{size:2}× {name:25}{result}", flush=True)


if __name__ == "__main__":
    main()
