"""Each command's time and memory, and the client's, at the usual size and at ten times that.

NAMES chooses among the commands. "client" has those that talk to a running service, and "export"
needs "run". benchmarks.fleet times `dashboard` and its page; benchmarks.footprint uses `board`.
"""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import click
import msgspec
import numpy as np
import psutil

import edge
from benchmarks.rigs import tables_of
from edge.durations import DAY_S
from edge.errors import InputError

THERMEDGE = [sys.executable, "-m", "edge"]
POLL_S = 0.01
SPEED = 100
"""Of the service that the client talks to."""


class Usage(NamedTuple):
    wall_s: float
    cpu_s: float
    mib: float
    """The most that its processes held together."""

    def __str__(self) -> str:
        return f"{self.wall_s:7.1f} s{self.cpu_s:7.1f} s of CPU{self.mib:6.0f} MiB"


def memory_mib(pid: int) -> float:
    family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    return sum(process.memory_info().rss for process in family) / 2**20


def children_cpu_s() -> float:
    return os.times().children_user + os.times().children_system


def measure(*arguments: object) -> Usage:
    began_s, began_cpu_s, most_mib, looked_s = time.perf_counter(), children_cpu_s(), 0.0, 0.0
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen([*THERMEDGE, *map(str, arguments)], stdout=output, stderr=output)
        while child.poll() is None:
            if time.perf_counter() - looked_s > 10 * POLL_S:
                looked_s = time.perf_counter()
                with suppress(psutil.NoSuchProcess):
                    most_mib = max(most_mib, memory_mib(child.pid))
            time.sleep(POLL_S)
        output.seek(0)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, output.read()[-1000:])
    return Usage(time.perf_counter() - began_s, children_cpu_s() - began_cpu_s, most_mib)


def write_rig(path: Path, kind: str, slowness: int = 1, sensors: int = 0) -> Path:
    tables = tables_of(kind)
    del tables["mqtt"]
    tables["zones"][0]["respond_s"] *= slowness
    if slowness > 1:
        sizes = {"block_j_per_k": 45, "element_j_per_k": 6, "sensor_lag_s": 4}
        tables["sim"]["parameters"] = {key: slowness * size for key, size in sizes.items()}
    tables["sensors"] += [
        {"name": f"s{n}", "kind": "ds18b20", "role": "limit", "id": f"28-{n + 256:012x}"}
        for n in range(sensors)
    ]
    path.write_bytes(msgspec.toml.encode(tables))
    return path


def write_log(path: Path, rows: int) -> Path:
    drives = np.random.default_rng(0).random(rows // 50).repeat(50)
    rise_c, probe_c, lines = 0.0, 0.0, ["time_s,temp_c,drive"]
    for second, drive in enumerate(drives.tolist()):
        lines.append(f"{second},{round(16 * (22 + probe_c)) / 16},{drive:.3f}")
        rise_c += (120 * drive**2 - rise_c - rise_c**2 / 150) / 150
        probe_c += (rise_c - probe_c) / 10
    path.write_text("\n".join(lines))
    return path


def jobs(folder: Path, size: int) -> Iterator[tuple[str, list[object]]]:
    heater, tec = (write_rig(folder / f"{kind}.toml", kind) for kind in ("heater", "tec"))
    crowded = write_rig(folder / "crowded.toml", "heater", sensors=3 * size - 1)
    slow = write_rig(folder / "slow.toml", "heater", slowness=size)
    drawn = ["--plot", folder / "run.png", "--csv", folder / "run.csv"]
    fast = ["--sim", "--setpoint", 60, "--speed", "inf"]
    if size == 1:
        yield "", ["init", "heater", folder / "new.toml"]
        yield "headless", ["demo", "--headless"]
    yield f"{3 * size} sensors", ["check", crowded, "--sim"]
    yield f"{900 * size} s", ["simulate", heater, "--duration", 900 * size, *drawn]
    room = ["simulate", "room", "--duration", 1.4 * size * DAY_S]
    yield f"a room, {1.4 * size:g} days", [*room, "--setpoint", 21]
    yield "on its schedule", room
    yield f"{8640 * size} s", ["run", heater, *fast, "--duration", 8640 * size]
    yield f"{8640 * size} rows", ["export", heater, "--sim"]
    yield f"respond_s = {90 * size}", ["commission", slow, "--sim"]
    for rows in [3000] if size == 1 else [30_000, 1_000_000]:
        yield f"{rows} rows", ["fit", write_log(folder / "log.csv", rows), "--out", folder / "out"]
    yield f"{2500 * size} scenarios", ["tune", tec, "--sim", "--scenarios", 2500 * size]
    yield f"{5 * size} seeds", ["compare", "square-law", "--seeds", 5 * size, "--out", folder]
    yield f"{2000 * size} periods", ["profile", "--periods", 2000 * size]


def reach(rig: Path):
    """The client, once the service answers."""
    for _ in range(300):
        with suppress(InputError):
            return edge.connect(rig, sim=True, leave_on=True)
        time.sleep(0.1)
    raise TimeoutError("The service did not start.")


def median_ms(call: Callable[[], object], repeats: int) -> str:
    return f"{1000 * np.median(timeit.repeat(call, number=1, repeat=repeats)):7.1f} ms"


def conversation(folder: Path, size: int) -> Iterator[tuple[str, str, object]]:
    """With a service that has 3·`size` sensors, and 3,600·`size` rows of history."""
    rig, sensors = (
        write_rig(folder / "live.toml", "heater", sensors=3 * size - 1),
        f"{3 * size} sensors",
    )
    running = ["run", rig, "--sim", "--setpoint", 60, "--speed"]
    measure(*running, "inf", "--duration", 3600 * size)
    command = [*THERMEDGE, *map(str, running), str(SPEED)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as service:
        try:
            with reach(rig) as client:
                yield "client", f"read, {sensors}", median_ms(client.read, 50)
                yield "client", f"set, {sensors}", median_ms(lambda: client.set(60), 50)
                rows = len(client.history())
                yield "client", f"history, {rows} rows", median_ms(client.history, 3)
            for name, *options in ["status"], ["set", "--setpoint", 50], ["reset"], ["off"]:
                yield name, sensors, measure(name, rig, "--sim", *options)
            step = ["--drive", 0.3, "--for", SPEED * size, "--out", folder / "step.csv"]
            yield (
                "experiment",
                f"{size} s of waiting",
                measure("experiment", "step", rig, "--sim", *step),
            )
        finally:
            service.terminate()


def results(folder: Path, size: int, names: tuple[str, ...]) -> Iterator[tuple[str, str, object]]:
    for what, arguments in jobs(folder, size):
        if arguments[0] in names or not names:
            yield str(arguments[0]), what, measure(*arguments)
    if "client" in names or not names:
        yield from conversation(folder, size)


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
@click.option("--size", "sizes", multiple=True, default=(1, 10), help="Times the usual.")
def main(names: tuple[str, ...], sizes: tuple[int, ...]) -> None:
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            for name, what, result in results(Path(scratch), size, names):
                print(f"{name:12}{what:22}{result}", flush=True)


if __name__ == "__main__":
    main()
