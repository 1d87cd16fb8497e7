"""Each command's time and memory, at its usual size and at ten times that."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click
import msgspec
import numpy as np
import psutil

from benchmarks.rigs import tables_of

THERMEDGE = [sys.executable, "-m", "edge"]
POLL_S = 0.01


def memory_mib(pid: int) -> float:
    family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    return sum(process.memory_info().rss for process in family) / 2**20


def measure(*arguments: object) -> tuple[float, float]:
    """Seconds, and the most MiB that its processes held together."""
    began_s, most_mib, looked_s = time.perf_counter(), 0.0, 0.0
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
    return time.perf_counter() - began_s, most_mib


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
    yield f"{3 * size} sensors", ["check", crowded, "--sim"]
    yield f"{900 * size} s", ["simulate", heater, "--duration", 900 * size, *drawn]
    yield f"{8640 * size} s", ["run", heater, *fast, "--duration", 8640 * size]
    yield f"{8640 * size} rows", ["export", heater, "--sim"]
    yield f"respond_s = {90 * size}", ["commission", slow, "--sim"]
    for rows in [3000] if size == 1 else [30_000, 1_000_000]:
        yield f"{rows} rows", ["fit", write_log(folder / "log.csv", rows), "--out", folder / "out"]
    yield f"{2500 * size} scenarios", ["tune", tec, "--sim", "--scenarios", 2500 * size]
    yield f"{5 * size} seeds", ["compare", "square-law", "--seeds", 5 * size, "--out", folder]
    yield f"{2000 * size} periods", ["profile", "--periods", 2000 * size]


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
def main(names: tuple[str, ...]) -> None:
    for size in 1, 10:
        with tempfile.TemporaryDirectory() as scratch:
            for what, arguments in jobs(Path(scratch), size):
                if arguments[0] in names or not names:
                    took_s, mib = measure(*arguments)
                    print(f"{arguments[0]:12}{what:18}{took_s:7.1f} s{mib:6.0f} MiB", flush=True)


if __name__ == "__main__":
    main()
