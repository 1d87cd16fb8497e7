"""The dashboard with many rigs and a month of history, and what its queries cost a rig's ticks."""

import math
import subprocess
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import click
import msgspec
import numpy as np
import psutil
from playwright.sync_api import expect, sync_playwright

import edge
from benchmarks.commands import THERMEDGE
from benchmarks.rigs import tables_of
from edge.durations import DAY_S
from edge.messages import Snapshot
from edge.storage.history import History, Row
from edge.storage.paths import RigPaths
from edge.telemetry.remote import Remote
from edge.telemetry.settings import MqttSettings
from firmware_sim.mosquitto import Mosquitto

KEY = "oven-sim"


@click.command(help=__doc__)
@click.option("--rigs", default=100)
@click.option("--days", default=30, help="Of history, with a row each second.")
@click.option("--seconds", default=15)
def main(rigs: int, days: int, seconds: int) -> None:
    """One rig is real. Its snapshots are also published under each of the other names."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = stack.enter_context(Mosquitto(folder))
        mqtt = {"host": broker.host, "port": broker.port}
        rig = folder / "oven.toml"
        rig.write_bytes(msgspec.toml.encode(tables_of("heater") | {"name": "oven", "mqtt": mqtt}))
        _fill(RigPaths(rig, simulated=True), days)

        def multiply(_: str, snapshot: Snapshot) -> None:
            for number in range(1, rigs):
                copy = msgspec.json.encode(msgspec.structs.replace(snapshot, rig=f"rig{number}"))
                remote.connection.publish(f"thermedge/v1/rig{number}/telemetry", copy)

        def start(*arguments: object) -> subprocess.Popen[str]:
            command = [*THERMEDGE, *map(str, arguments)]
            process = subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
            )
            stack.enter_context(process)
            stack.callback(process.terminate)
            return process

        remote = stack.enter_context(closing(Remote(MqttSettings(**mqtt), KEY, multiply)))
        start("run", rig, "--sim", "--setpoint", 60)
        server = start("dashboard", rig, "--port", 0, "--store", folder / "none")
        url, process = server.stdout.readline().split()[-1], psutil.Process(server.pid)
        driver = stack.enter_context(sync_playwright())
        tab = driver.chromium.launch(executable_path="/usr/bin/chromium").new_page()
        tab.goto(f"{url}#rig={KEY}")
        expect(tab.locator("#rigs .on")).to_have_count(rigs, timeout=60_000)
        process.cpu_percent()
        time.sleep(seconds)
        print(f"{rigs} rigs and an open page take {process.cpu_percent()} % of a core.")
        began_s = time.perf_counter()
        tab.click("text=Month")
        tab.wait_for_selector("#readout >> text=max")
        print(f"{days} days are drawn in {time.perf_counter() - began_s:.2f} s.")
        tab.close()
        print(f"Left alone, {_lateness(rig, seconds)}")
        with ThreadPoolExecutor(1) as pool:
            rows = pool.submit(_download, f"{url}api/history.csv?rig={KEY}&zone=main", seconds)
            print(f"During a download, {_lateness(rig, seconds)}")
        print(f"CSV comes at {rows.result() / seconds:.0f} rows a second.")


def _lateness(path: Path, seconds: int) -> str:
    """How much later each tick ends than the promptest, against the rig's own even clock."""
    lags_s: list[float] = []
    with edge.connect(path, sim=True) as rig:
        rig.wait(seconds, lambda tick: lags_s.append(tick.host_unix_s - tick.time_s))
    late_ms = 1000 * (np.array(lags_s[1:]) - min(lags_s[1:]))  # the first is between two ticks
    usual, rare, worst = np.percentile(late_ms, [50, 95, 100])
    return (
        f"{len(late_ms)} ticks are late by {usual:.1f} ms in the median, "
        f"{rare:.1f} at the 95th percentile, and {worst:.1f} at worst."
    )


def _fill(paths: RigPaths, days: int) -> None:
    paths.folder.mkdir(parents=True)
    began_unix_s = time.time() - days * DAY_S
    with closing(History(paths.history, days + 1)) as history:
        for day in range(days):
            seconds = range(day * DAY_S, (day + 1) * DAY_S)
            rows = [
                Row(
                    began_unix_s + s, "main", 60 + math.sin(s / 1e5) + s % 7 / 20, 60, 0.3, 20, "on"
                )
                for s in seconds
            ]
            history.add(0.0, rows)
            history.flush_soon().result()


def _download(url: str, seconds: int) -> int:
    rows, end_s = 0, time.monotonic() + seconds
    with urllib.request.urlopen(url) as response:
        while time.monotonic() < end_s and response.readline():
            rows += 1
    return rows


if __name__ == "__main__":
    main()
