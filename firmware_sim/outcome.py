"""Score and draw a scenario's first zone, by its true temperature."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from edge.messages import Account, FaultReport
from edge.service.service import Service
from firmware_sim.scenario import Moment

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BAND = 0.02
MAX_POINTS = 5000


class Outcome(Struct, frozen=True):
    """Overshoot and settling refer to the first setpoint, and are None for a ramp or bounds."""

    law: str | None
    duration_s: float
    setpoint_c: float
    overshoot_c: float | None
    settling_s: float | None
    final_error_c: float
    """RMS over the last fifth of the time that it was on."""
    hottest_c: float
    coldest_c: float
    fault: FaultReport | None
    warnings: tuple[str, ...]
    """As they stood at the end."""
    withheld_s: float
    """The time for which the guards gave less drive than the law asked."""
    note: str | None
    """Why it went off by itself, as when a program ends."""
    scheduled: bool
    account: Account
    """Of all zones, as the service counted it."""
    currency: str


def judge(moments: Sequence[Moment], service: Service) -> Outcome:
    zone = moments[0].zone
    rows = [(m.time_s, m.true_c, m.setpoint_c) for m in moments if m.zone == zone]
    times_s, true_c, setpoints_c = np.array(rows).T
    errors_c = (true_c - setpoints_c)[~np.isnan(setpoints_c)]
    first_c = (true_c - setpoints_c)[np.logical_and.accumulate(setpoints_c == setpoints_c[0])]
    overshoot_c = settling_s = None
    scheduled = not math.isnan(moments[0].low_c)
    if len(first_c) > 1 and not scheduled:
        overshoot_c = float((-np.sign(first_c[0]) * first_c).max(initial=0))
        outside = np.abs(first_c) > max(BAND * abs(first_c[0]), service.rig.step_c(zone))
        if not outside[-1]:
            settling_s = float(times_s[np.flatnonzero(outside).max(initial=-1) + 1] - times_s[0])
    last_c = errors_c[-(len(errors_c) // 5 + 1) :]
    snapshot = service.snapshot()
    return Outcome(
        law=snapshot.law,
        duration_s=float(service.board.now() - times_s[0]),
        setpoint_c=float(setpoints_c[0]),
        overshoot_c=overshoot_c,
        settling_s=settling_s,
        final_error_c=float(np.linalg.norm(last_c) / max(len(last_c), 1) ** 0.5),
        hottest_c=float(true_c.max()),
        coldest_c=float(true_c.min()),
        fault=service.state.fault,
        warnings=snapshot.warnings,
        withheld_s=service.guards.withheld_s,
        note=service.note,
        scheduled=scheduled,
        account=snapshot.account,
        currency=snapshot.currency,
    )


def describe(outcome: Outcome) -> str:
    sentences = [f"{outcome.law}, {outcome.duration_s:.0f} s simulated."]
    if outcome.overshoot_c is not None:
        settling_s = outcome.settling_s
        settling = "not settled" if settling_s is None else f"settled in {settling_s:.1f} s"
        overshoot = f"overshoot {outcome.overshoot_c:.2f} °C"
        sentences.append(f"To {outcome.setpoint_c:.1f} °C: {settling}, {overshoot}.")
    if not outcome.scheduled:
        sentences.append(f"RMS error at the end: {outcome.final_error_c:.3f} °C.")
    if outcome.scheduled or outcome.account.energy_kwh is not None:
        sentences.append(f"In all: {outcome.account.words(outcome.currency, outcome.scheduled)}.")
    if outcome.withheld_s:
        sentences.append(f"The guards withheld drive for {outcome.withheld_s:.0f} s.")
    return " ".join(filter(None, [*sentences, outcome.note, *outcome.warnings]))


def plot_moments(moments: Sequence[Moment]) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 6), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    for zone in dict.fromkeys(moment.zone for moment in moments):
        own = [moment for moment in moments if moment.zone == zone]
        times_s, _, true_c, _, setpoints_c, drives, lows_c, highs_c = zip(
            *own[:: len(own) // MAX_POINTS + 1], strict=True
        )
        (line,) = above.plot(times_s, true_c, label=zone)
        aims_c = [setpoints_c] if math.isnan(lows_c[0]) else [lows_c, highs_c]
        above.plot(times_s, np.transpose(aims_c), "--", color=line.get_color(), lw=1)
        below.plot(times_s, drives, lw=1)
    above.set(ylabel="true °C")
    above.legend()
    below.set(xlabel="seconds", ylabel="drive")
    return figure
