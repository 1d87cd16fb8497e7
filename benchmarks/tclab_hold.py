"""Log the tclab package's simulator, fit it, and hold 50 °C through the service, over Mosquitto."""

import contextlib
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec
import numpy as np
import tclab

from benchmarks.rigs import tables_of
from firmware_sim.mosquitto import Mosquitto
from firmware_sim.plants import Plant

STEP_C = 0.3223
THERMEDGE = [sys.executable, "-m", "edge"]


class PackagedTclab(Plant):
    """The package's own model, noise and rounding, as a plug-in plant."""

    def __init__(self, zones: int = 1) -> None:
        self.zones = zones
        super().__init__(ambient_c=21, max_step_s=1)
        with contextlib.redirect_stdout(None):  # it greets
            self.lab, self._clock_s = tclab.TCLabModel(synced=False), 0.0
        self.lab.update(0)

    def evolve(self, dt_s, drives) -> None:
        for heater, drive in zip((self.lab.Q1, self.lab.Q2), drives, strict=False):
            heater(100 * drive)
        self._clock_s += dt_s
        self.lab.update(self._clock_s)
        self.temperatures_c[:] = [self.lab.T1, self.lab.T2][: self.zones]


def write_log(path: Path) -> None:
    plant, chance, rows, percent = PackagedTclab(), random.Random(0), ["Time,T1,Q1"], 0
    for second in range(3000):
        percent = chance.choice([0, 25, 50, 75, 100]) if chance.random() < 1 / 80 else percent
        rows.append(f"{second},{plant.lab.T1:.4f},{percent}")
        plant.advance(1, [percent / 100])
    path.write_text("\n".join(rows))


def main() -> None:
    random.seed(0)
    with tempfile.TemporaryDirectory() as scratch, Mosquitto(folder := Path(scratch)) as broker:
        write_log(folder / "log.csv")
        subprocess.run([*THERMEDGE, "fit", folder / "log.csv", "--out", folder / "lab"], check=True)
        tables = tables_of("heater") | {"control": {"bundle": "lab"}}
        tables["sim"] = {"plant": "benchmarks.tclab_hold:PackagedTclab"}
        tables["mqtt"] = {"host": broker.host, "port": broker.port, "interval_s": 0.01}
        (folder / "lab.toml").write_bytes(msgspec.toml.encode(tables))
        follow = [
            "mosquitto_sub",
            "-h",
            broker.host,
            "-p",
            str(broker.port),
            "-t",
            "thermedge/v1/+/telemetry",
        ]
        with (
            (folder / "heard").open("w") as file,
            subprocess.Popen(follow, stdout=file) as listener,
        ):
            options = ["--sim", "--setpoint", "50", "--speed", "200", "--duration", "2000"]
            subprocess.run([*THERMEDGE, "run", folder / "lab.toml", *options], check=True)
            listener.terminate()
        lines = (folder / "heard").read_text().splitlines()
    readings_c = np.array([json.loads(line)["zones"][0]["temperature_c"] for line in lines])
    offset_c = readings_c[len(lines) // 2 :].mean() - 50
    print(
        f"mosquitto_sub heard {len(lines)} messages. Offset {offset_c:+.3f} °C; a step is {STEP_C}."
    )


if __name__ == "__main__":
    main()
