"""Time each stage of the service's tick, on this machine and a simulated board."""

import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np
import psutil

from edge.control.arbiter import Arbiter
from edge.messages import Command
from firmware_sim.scenario import Scenario

SETPOINT_CHANGES = 8
NAPS, NAP_S = 100, 0.005


class Spread(msgspec.Struct, frozen=True):
    median_us: float
    p99_us: float
    worst_us: float

    @classmethod
    def of(cls, times_s: list[float]) -> "Spread":
        return cls(*(1e6 * np.quantile(times_s, [0.5, 0.99, 1])).round(1).tolist())


class Timing(msgspec.Struct, frozen=True):
    stages: dict[str, Spread]
    """"law" includes "estimate", "TFLite" and "QP"; "tick" includes all but "publish"."""
    histogram: list[tuple[float, int]]
    """Ticks that took up to each number of microseconds."""
    tick_s: float
    missed_deadlines: int
    memory_mib: float


def time_law(scenario: Scenario, law: str, periods: int, late_s: float) -> Timing:
    """`late_s` is how late a tick may wake, and counts against its deadline."""
    service, times_s = scenario.service, defaultdict(list)
    low_c, high_c = service.rig.zones[0].setpoints_c
    trained_c = service.models.bundle and service.models.bundle.manifest.zones[0].trained_c
    low_c, high_c = np.clip(trained_c or (low_c, high_c), low_c, high_c).tolist()
    setpoints_c = [low_c + share * (high_c - low_c) for share in (0.5, 0.65)]
    scenario.command(Command(mode="on", law=law, setpoint_c=setpoints_c[0]))
    assert service.scheduler

    def timed(stage: str, call: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*arguments: Any, **options: Any) -> Any:
            began_s = time.perf_counter()
            result = call(*arguments, **options)
            times_s[stage].append(time.perf_counter() - began_s)
            return result

        return wrapper

    stages: list[tuple[str, Any, str]] = [
        ("read", service.measurements, "read"),
        ("guard", service.guards, "check"),
    ]
    if isinstance(service.scheduler.law, Arbiter):
        primary = service.scheduler.law.primary
        stages += [("estimate", primary.estimator, "correct"), ("TFLite", primary.model, "predict")]
        stages += [("QP", primary.qp, "solve")] if hasattr(primary, "qp") else []
    stages += [("law", service.scheduler.law, "update"), ("write", service.supervisor, "drive")]
    for stage, owner, name in [
        *stages,
        ("record", service.recorder, "add"),
        ("tick", service, "tick"),
    ]:
        setattr(owner, name, timed(stage, getattr(owner, name)))

    publish = timed("publish", lambda: msgspec.json.encode(service.snapshot()))
    tick_s, period_s = service.periods_s
    for change in range(SETPOINT_CHANGES):
        scenario.command(Command(setpoint_c=setpoints_c[change % 2]))
        for _ in scenario.play(periods * period_s / SETPOINT_CHANGES):
            publish()
    ticks_us = 1e6 * np.array(times_s["tick"])
    edges_us, counts = np.unique(2 ** np.ceil(np.log2(ticks_us)), return_counts=True)
    return Timing(
        stages={stage: Spread.of(each) for stage, each in times_s.items()},
        histogram=list(zip(edges_us.tolist(), counts.tolist(), strict=True)),
        tick_s=tick_s,
        missed_deadlines=int((ticks_us / 1e6 + late_s > tick_s).sum()),
        memory_mib=round(psutil.Process().memory_info().rss / 2**20, 1),
    )


def wake_up_jitter() -> Spread:
    lates_s = []
    for _ in range(NAPS):
        due_s = time.perf_counter() + NAP_S
        time.sleep(NAP_S)
        lates_s.append(time.perf_counter() - due_s)
    return Spread.of(lates_s)
