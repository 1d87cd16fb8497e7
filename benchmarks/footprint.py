"""The service's memory and start-up beside do-mpc's, and how long commands and the page take."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import closing
from pathlib import Path

import click
import msgspec
import numpy as np
import psutil
from playwright.sync_api import expect, sync_playwright

from benchmarks.rigs import scenario_of, tables_of
from edge.service.rig_file import parse_rig
from edge.service.snapshot import take_snapshot
from edge.telemetry.connection import Connection
from edge.telemetry.dashboard.series import Point, Series
from edge.telemetry.settings import MqttSettings
from firmware_sim.mosquitto import Mosquitto

THERMEDGE = [sys.executable, "-m", "edge"]
main = click.Group(help=__doc__)


def memory_mib(pid: int) -> float:
    family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    return sum(process.memory_info().rss for process in family) / 2**20


def timed(*arguments: object) -> float:
    began_s = time.perf_counter()
    subprocess.run([*THERMEDGE, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - began_s


@main.command()
def service() -> None:
    script = (
        "from benchmarks.step import *; b = with_horizon(30); "
        "rival_of(DoMpc, load_controller(shipped('heater'), **LIMITS_C), b)"
    )
    bare = "import do_mpc"
    for name, code in (
        ("do-mpc imported", bare),
        ("do-mpc set up, with our model loaded too", script),
    ):
        began_s = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, "-Wignore", "-c", f"{code}; print(flush=True); input()"],
            stdin=-1,
            stdout=-1,
        ) as rival:
            rival.stdout.readline()
            print(f"{name}: {time.perf_counter() - began_s:.2f} s, {memory_mib(rival.pid):.0f} MiB")
            rival.kill()
    with tempfile.TemporaryDirectory() as scratch, Mosquitto(folder := Path(scratch)) as broker:
        rig, tables = folder / "rig.toml", tables_of("heater")
        rig.write_bytes(
            msgspec.toml.encode(tables | {"mqtt": {"host": broker.host, "port": broker.port}})
        )
        flags = [rig, "--board", folder / "board"]
        with (
            subprocess.Popen([*THERMEDGE, "board", rig, folder / "board"], stdout=-1) as board,
            socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd,
        ):
            systemd.bind(str(folder / "notify"))
            board.stdout.readline()
            time.sleep(0.5)
            began_s, env = (
                time.perf_counter(),
                os.environ | {"NOTIFY_SOCKET": str(folder / "notify")},
            )
            with subprocess.Popen(
                [*THERMEDGE, "run", *flags, "--setpoint", "60"], env=env, stderr=-3
            ) as run:
                while systemd.recv(64) != b"WATCHDOG=1":
                    pass
                took_s = time.perf_counter() - began_s
                time.sleep(5)
                print(f"thermedge and its keeper: {took_s:.2f} s, {memory_mib(run.pid):.0f} MiB")
                for arguments in ["--help"], ["status", *flags], ["off", *flags]:
                    print(f"{arguments[0]}: {min(timed(*arguments) for _ in range(3)):.2f} s")
                run.terminate()
            board.terminate()


@main.command()
def commands() -> None:
    """At the usual size, and at ten times that or more."""
    with tempfile.TemporaryDirectory() as scratch:
        rig, tables = Path(scratch) / "rig.toml", tables_of("heater")
        del tables["mqtt"]
        rig.write_bytes(msgspec.toml.encode(tables))
        for seconds in 8640, 86_400:
            took_s = timed(
                "run", rig, "--sim", "--setpoint", 60, "--speed", "inf", "--duration", seconds
            )
            print(
                f"run, {seconds} s: {took_s:.1f} s; export: {timed('export', rig, '--sim'):.1f} s"
            )
        for rows in 3000, 1_000_000:
            random, log = np.random.default_rng(0), Path(scratch) / "log.csv"
            drives, rise_c, probe_c, lines = (
                random.random(rows // 50).repeat(50),
                0.0,
                0.0,
                ["time_s,temp_c,drive"],
            )
            for second, drive in enumerate(drives.tolist()):
                lines.append(f"{second},{round(16 * (22 + probe_c)) / 16},{drive:.3f}")
                rise_c += (120 * drive**2 - rise_c - rise_c**2 / 150) / 150
                probe_c += (rise_c - probe_c) / 10
            log.write_text("\n".join(lines))
            print(f"fit, {rows} rows: {timed('fit', log, '--out', Path(scratch) / 'bundle'):.0f} s")


@main.command()
def fleet(rigs: int = 100, seconds: int = 15) -> None:
    """One simulated rig's snapshots are published under each of the names."""
    with tempfile.TemporaryDirectory() as scratch, Mosquitto(folder := Path(scratch)) as broker:
        with closing(Series(str(folder / "store"))) as series:
            for unix_s in np.arange(-7 * 86_400, 0, 60) + time.time():
                series.add(("rig0", "main"), Point(unix_s, 20, 21, 20, 0.5))
        where = [
            "--broker",
            broker.host,
            "--broker-port",
            str(broker.port),
            "--store",
            folder / "store",
        ]
        with (
            subprocess.Popen(
                [*THERMEDGE, "dashboard", "--port", "0", *where], stdout=-1, text=True
            ) as page,
            closing(Connection(MqttSettings(host=broker.host, port=broker.port))) as connection,
            scenario_of(parse_rig(tables_of("heater"))) as scenario,
            sync_playwright() as driver,
        ):
            url, process = page.stdout.readline().split()[-1], psutil.Process(page.pid)
            tab = driver.chromium.launch(executable_path="/usr/bin/chromium").new_page()
            connection.start()
            connection.wait(5)
            process.cpu_percent()
            for _ in range(seconds):
                list(scenario.play(1))
                payload = msgspec.json.encode(take_snapshot(scenario.service))
                for rig in range(rigs):
                    connection.publish(f"thermedge/v1/rig{rig}/telemetry", payload)
                time.sleep(1)
            listed = json.load(urllib.request.urlopen(f"{url}api/rigs"))["rigs"]
            print(f"{sum(not rig['stale'] for rig in listed)} live, {process.cpu_percent()} % CPU")
            tab.goto(url)
            began_s = time.perf_counter()
            tab.click("text=Week")
            expect(tab.locator("#chart")).to_have_attribute("data-points", re.compile(r"\d{4}"))
            print(f"A week is drawn in {time.perf_counter() - began_s:.2f} s.")
            page.terminate()


if __name__ == "__main__":
    main()
