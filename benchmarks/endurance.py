"""Kills while writing, a month of running, and a room on wireless nodes."""

import multiprocessing
import random
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import click
import numpy as np
import psutil

from benchmarks.rigs import scenario_of, tables_of
from edge.config.rig_file import parse_rig
from edge.durations import DAY_S
from edge.messages import Command
from edge.storage.history import FLUSH_S, History, Row, read_history
from edge.storage.state import Saver, State, load_state

main = click.Group(help=__doc__)


def write_for_ever(folder: Path, first: int, reached) -> None:
    """A second for each millisecond, with the state saved at each."""
    history, saver = History(folder / "history", 30), Saver(folder / "state")
    for second in range(first, 10**9):
        history.add(second, [Row(second, "main", 20, 20, 0, None, "on")])
        saver.save(State(alive_unix_s=second))
        reached.value = second
        time.sleep(0.001)


@main.command()
def kills(count: int = 200) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, chance, lost_s, last = Path(scratch), random.Random(0), [], 0
        for _ in range(count):
            reached = multiprocessing.RawValue("q", last)
            writer = multiprocessing.Process(
                target=write_for_ever, args=(folder, last + 1, reached)
            )
            writer.start()
            goal = last + chance.uniform(40, 120)
            while reached.value < goal:
                time.sleep(chance.uniform(0, 0.002))
            writer.kill()
            writer.join()
            assert load_state(folder / "state", 0).fault is None
            with closing(sqlite3.connect(folder / "history")) as database:
                assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
            seconds = [row.unix_s for row in read_history(folder / "history")]
            assert seconds == list(range(1, len(seconds) + 1))
            lost_s.append(reached.value - (last := len(seconds)))
    print(f"{count} kills, all whole. Lost: {np.median(lost_s):.0f} s, at most {max(lost_s)};")
    print(f"it is flushed every {FLUSH_S:g} s, and here a write's milliseconds count as seconds.")


@main.command()
def month(days: int = 30) -> None:
    tables = tables_of("room") | {"history": {"keep_days": 7}, "control": {"adapt": False}}
    with scenario_of(parse_rig(tables), tick_s=15) as scenario:
        scenario.command(Command(program="day-night"))
        for day in range(1, days + 1):
            began_s = time.perf_counter()
            for _ in scenario.play(DAY_S):
                pass
            assert scenario.service.state.mode == "on"
            history = scenario.service.paths.history
            disk = sum(path.stat().st_size for path in history.parent.glob(f"{history.name}*"))
            if day in (1, 10, 20, days):
                print(
                    f"Day {day}: {psutil.Process().memory_info().rss / 2**20:.1f} MiB of memory, "
                    f"{disk / 2**20:.1f} of disk, in {time.perf_counter() - began_s:.0f} s."
                )


@main.command()
def wireless(days: int = 7) -> None:
    """A window for 20 minutes and sun for two hours, twice a day; then the batteries go flat."""
    faults = [
        {"kind": kind, "at_s": start_s + after_s, "for_s": for_s, "value": value}
        for start_s in range(0, days * DAY_S, DAY_S // 2)
        for kind, after_s, for_s, value in (
            ("window", 20_000, 1200, 3),
            ("load", 30_000, 7200, 400),
        )
    ]
    wired = tables_of("wireless-room") | {"sensors": [{"name": "air", "kind": "sht4x"}]}
    on_change = tables_of("wireless-room")
    on_change["sensors"] = [on_change["sensors"][0] | {"stale_s": 7500}]
    on_change["sim"]["radio"] = {"interval_s": 3600, "on_change_c": 0.2}
    cases = {
        "wired": wired,
        "60 s, 30 % loss": tables_of("wireless-room"),
        "0.2 °C or hourly": on_change,
    }
    for name, tables in cases.items():
        tables["sim"]["faults"] = faults
        tables["sim"]["radio"]["battery_s"] = days * DAY_S
        with scenario_of(parse_rig(tables | {"control": {"adapt": False}})) as scenario:
            scenario.command(Command(mode="on", setpoint_c=20))
            errors_c = [m.true_c - 20 for m in scenario.play(days * DAY_S) if m.time_s > 20_000]
            tripped = scenario.service.state.fault
            driven_s = [m.time_s - days * DAY_S for m in scenario.play(8000) if m.drive]
        silence = "" if name == "wired" else f"; off {max(driven_s):.0f} s into the silence"
        print(
            f"{name}: {np.sqrt(np.mean(np.square(errors_c))):.3f} °C RMS, trip {tripped}{silence}"
        )


if __name__ == "__main__":
    main()
