"""The memory of everything that a rig runs, all at once, under a cap.

The service and its keeper hold a setpoint, while the learner fits a commissioning run and `tune`
searches. Each process counts at its own peak, whether or not the peaks coincide. A library that
several have mapped counts once, as it does in RAM. All are ended if the total passes the cap.
"""

import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

import click
import psutil

from benchmarks.commands import THERMEDGE, write_rig
from edge.commission.fitter import CHILD

POLL_S = 0.1


class Peaks:
    """In MiB: what each role has had to itself, and what has been resident of each file."""

    def __init__(self) -> None:
        self.private, self.files = Counter(), Counter()

    def look(self, role: str, process: psutil.Process) -> None:
        with suppress(psutil.NoSuchProcess):
            maps = process.memory_maps()
            self.private |= Counter({role: sum(m.anonymous for m in maps) / 2**20})
            self.files |= Counter({m.path: (m.rss - m.anonymous) / 2**20 for m in maps})

    @contextmanager
    def of_this_family(self) -> Iterator[Self]:
        """Watch this process, and its children, which run one at a time."""
        own, ended = psutil.Process(), threading.Event()

        def watch() -> None:
            while not ended.wait(POLL_S):
                for process in own, *own.children():
                    self.look("own" if process is own else "child", process)

        with ThreadPoolExecutor(1) as pool:
            pool.submit(watch)
            try:
                yield self
            finally:
                ended.set()

    @property
    def total(self) -> float:
        return self.private.total() + self.files.total()


def children(parent: psutil.Popen, module: str) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        return [child for child in parent.children() if module in " ".join(child.cmdline())]
    return []


@click.command(help=__doc__)
@click.option("--cap", "cap_mib", default=300, help="In MiB.")
def main(cap_mib: int) -> None:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:

        def start(*arguments: object) -> psutil.Popen:
            command = [*THERMEDGE, *map(str, arguments)]
            process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(lambda: process.poll() is None and process.terminate())
            return process

        folder, peaks = Path(scratch), Peaks()
        held, learned = (write_rig(folder / f"{name}.toml", "heater") for name in ("held", "new"))
        start("board", held, folder / "board").stdout.readline()
        service = start("run", held, "--board", folder / "board", "--setpoint", 60)
        commission = start("commission", learned, "--sim")  # only its learner is counted
        tune = start("tune", write_rig(folder / "tec.toml", "tec"), "--sim")
        while None in (commission.poll(), tune.poll()):
            keepers, learners = children(service, "keeper"), children(commission, CHILD)
            roles = {"service": [service], "keeper": keepers, "learner": learners, "tune": [tune]}
            for role, processes in roles.items():
                for process in processes:
                    peaks.look(role, process)
            if peaks.total > cap_mib:
                break
            time.sleep(POLL_S)
        for role, mib in *peaks.private.items(), ("libraries", peaks.files.total()):
            print(f"{role:10}{mib:4.0f} MiB")
        print(f"{'together':10}{peaks.total:4.0f} MiB")
        if peaks.total > cap_mib:
            raise click.ClickException(f"That is over the cap of {cap_mib} MiB.")
        if service.poll() is not None or commission.returncode or tune.returncode:
            raise click.ClickException("A command failed.")


if __name__ == "__main__":
    main()
