"""The service's start-up and memory, beside a process that only sets up do-mpc's controller."""

import os
import pickle
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import msgspec

from benchmarks import do_mpc_alone
from benchmarks.commands import THERMEDGE, measure, memory_mib
from benchmarks.rigs import tables_of
from benchmarks.rivals import Ipopt
from benchmarks.step import controller_of, rival_of, with_horizon
from edge.model.bundle import load_bundle, shipped
from firmware_sim.mosquitto import Mosquitto

PIPE = subprocess.PIPE


def do_mpc_footprint(folder: Path) -> tuple[float, float]:
    bundle = with_horizon(load_bundle(shipped("heater")), 30)
    posed = folder / "posed"
    posed.write_bytes(
        pickle.dumps(tuple(rival_of(Ipopt, controller_of(bundle, "heater"), bundle).posed))
    )
    began_s = time.perf_counter()
    command = [sys.executable, "-Wignore", "-P", do_mpc_alone.__file__, posed]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as rival:
        assert rival.stdout.readline()
        footprint = time.perf_counter() - began_s, memory_mib(rival.pid)
        rival.communicate("\n")
    return footprint


def service_footprint(folder: Path, broker: Mosquitto) -> tuple[float, float]:
    """With its keeper, a broker and a running MPC. The simulated board is not counted."""
    rig, mqtt = folder / "rig.toml", {"host": broker.host, "port": broker.port}
    rig.write_bytes(msgspec.toml.encode(tables_of("heater") | {"mqtt": mqtt}))
    flags = [rig, "--board", folder / "board"]
    env = os.environ | {"NOTIFY_SOCKET": str(folder / "notify")}
    with (
        subprocess.Popen([*THERMEDGE, "board", rig, folder / "board"], stdout=PIPE) as board,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd,
    ):
        systemd.bind(env["NOTIFY_SOCKET"])
        board.stdout.readline()
        time.sleep(0.5)
        began_s, command = time.perf_counter(), [*THERMEDGE, "run", *flags, "--setpoint", "60"]
        with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as run:
            while systemd.recv(64) != b"WATCHDOG=1":
                pass
            took_s = time.perf_counter() - began_s
            time.sleep(5)
            footprint = took_s, memory_mib(run.pid)
            quick = [["status", *flags], ["set", *flags, "--setpoint", 50], ["reset", *flags]]
            for arguments in ["--help"], *quick, ["off", *flags]:
                print(f"{arguments[0]}: {min(measure(*arguments) for _ in range(3))[0]:.2f} s")
            run.terminate()
        board.terminate()
    return footprint


@click.command(help=__doc__)
def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, Mosquitto(Path(scratch)) as broker:
        theirs, ours = do_mpc_footprint(Path(scratch)), service_footprint(Path(scratch), broker)
    for name, (took_s, mib) in ("do-mpc", theirs), ("thermedge", ours):
        print(f"{name}: {took_s:.2f} s, {mib:.0f} MiB")
    print(f"Ratios: {ours[0] / theirs[0]:.2f} in time, {ours[1] / theirs[1]:.2f} in memory")


if __name__ == "__main__":
    main()
