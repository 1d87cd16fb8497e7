"""Score a program's run as it goes. The tally is part of its place, so it outlasts a restart.

A deviation is the reading less the setpoint, in the zone that is furthest off. It counts all along
a ramp. A step with no rate asks for a jump that no rig can make, so there it counts from when the
zone arrives; a zone that never does is scored by the nearest that it came.
"""

from collections.abc import Sequence

from edge.config.rig import Rig
from edge.durations import HOUR_S
from edge.runs import RunEnding, RunRecord
from edge.service.program import Run
from edge.storage.state import Place, Tally

TOLERANCE_BANDS, TOLERANCE_SHARE = 2, 0.01
"""The usual tolerance is the larger of so many `band_c` and this share of the zone's range."""


def score(run: Run, unix_s: float, temperatures_c: Sequence[float]) -> None:
    """Before the run moves on from the setpoint that these readings were to meet."""
    place = run.place
    if run.finished or not place.started or not temperatures_c:
        return
    step = run.steps[place.step]
    if place.tally is None:
        place.tally = Tally(unix_s, unix_s, [*place.zones], max(temperatures_c))
    tally = place.tally
    tally.last_unix_s, tally.peak_c = unix_s, max(tally.peak_c, *temperatures_c)
    if (tally.step, tally.offset_c) != (place.step, place.offset_c):
        shifted = tally.step == place.step  # which is a jump, too
        if not shifted:
            _close_step(tally)
        tally.step, tally.offset_c, tally.nearest_c = place.step, place.offset_c, None
        tally.arrived = bool(step.rate_c_per_min) and not shifted
    if step.drive is not None or step.to_c is None:
        return
    aim_c = place.setpoint_c if step.rate_c_per_min else step.to_c
    tally.wanted_peak_c = aim_c if tally.wanted_peak_c is None else max(tally.wanted_peak_c, aim_c)
    deviation_c = max((value_c - aim_c for value_c in temperatures_c), key=abs)
    nearest_c = deviation_c if tally.nearest_c is None else tally.nearest_c
    tally.arrived |= abs(deviation_c) <= run.program.band_c or deviation_c * nearest_c < 0
    tally.nearest_c = None if tally.arrived else min(nearest_c, deviation_c, key=abs)
    if tally.arrived:
        _count(tally, deviation_c)


def charge(
    tally: Tally, elapsed_s: float, powers_w: Sequence[float | None], price: float | None
) -> None:
    for power_w in (power_w for power_w in powers_w if power_w is not None):
        energy_kwh = max(power_w, 0.0) * elapsed_s / HOUR_S / 1000
        tally.energy_kwh = (tally.energy_kwh or 0.0) + energy_kwh
        if price is not None:
            tally.cost = (tally.cost or 0.0) + price * energy_kwh


def conclude(place: Place, rig: Rig, otherwise: RunEnding) -> RunRecord | None:
    """None if it never began. It ended `otherwise` if it has steps left."""
    tally, program = place.tally, place.as_run
    if tally is None or program is None:
        return None
    finished = place.step >= sum(step.count for step in program.steps)
    ending = "finished" if finished else otherwise
    if ending in ("finished", "stalled"):
        _close_step(tally)
    range_c = min((z.range_c for z in rig.zones if z.name in tally.zones), default=0.0)
    usual_c = max(TOLERANCE_BANDS * program.band_c, TOLERANCE_SHARE * range_c)
    tolerance_c = program.tolerance_c or usual_c
    whole = finished or (program.then == "repeat" and ending == "stopped")
    return RunRecord(
        program=program.name,
        zones=tuple(tally.zones),
        began_unix_s=round(tally.began_unix_s, 3),
        ended_unix_s=round(tally.last_unix_s, 3),
        ending=ending,
        met=whole and not tally.skips and abs(tally.worst_c) <= tolerance_c,
        peak_c=round(tally.peak_c, 3),
        wanted_peak_c=tally.wanted_peak_c and round(tally.wanted_peak_c, 3),
        worst_c=round(tally.worst_c, 3),
        worst_step=tally.worst_step,
        tolerance_c=round(tolerance_c, 3),
        skips=tally.skips,
        energy_kwh=tally.energy_kwh and round(tally.energy_kwh, 6),
        cost=tally.cost and round(tally.cost, 6),
        currency=rig.tariff.currency,
    )


def _close_step(tally: Tally) -> None:
    if tally.nearest_c is not None:
        _count(tally, tally.nearest_c)


def _count(tally: Tally, deviation_c: float) -> None:
    if tally.step is not None and abs(deviation_c) > abs(tally.worst_c):
        tally.worst_c, tally.worst_step = deviation_c, tally.step + 1
