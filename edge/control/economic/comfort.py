"""Turn comfort bounds into a setpoint, for the laws that do not plan within bounds."""

from collections.abc import Sequence

from edge.control.law import NO_OUTLOOK, Comfort, Outlook, Reference, Zone

MARGIN_C = 0.3
"""The aim is this far inside a bound: about half the ripple of a room thermostat."""
RECOVERY_RESPONDS = 2.0
"""The aim moves to meet a tighter bound by 1 °C in this many `respond_s`.

For a room that responds in 20 minutes that is 1.5 °C an hour, as thermostats assume of a heat pump.
"""


def reference_within(
    zone: Zone, time_s: float, comfort: Sequence[Comfort], outlook: Outlook = NO_OUTLOOK
) -> Reference:
    """`comfort` starts with the bounds in force at `time_s`.

    A zone that only heats aims just above the lower bound, and one that only cools just below the
    upper. One that does both gets the middle, and a band that reaches nearly to each bound.
    """
    later_s = time_s + zone.respond_s
    setpoint_c, band_c = _aim(zone, time_s, comfort)
    ahead = [(later_s, _aim(zone, later_s, comfort)[0])] if len(comfort) > 1 else []
    return Reference(setpoint_c, band_c, ahead, comfort, outlook)


def _aim(zone: Zone, time_s: float, comfort: Sequence[Comfort]) -> tuple[float, float]:
    """The setpoint and its band. The first bounds never lapse, so no law eases off early."""
    floor_c, ceiling_c = zone.target_range_c
    low_c = min(max(comfort[0].low_c, floor_c), ceiling_c)
    high_c = min(max(comfort[0].high_c, low_c), ceiling_c)
    for starts_s, next_low_c, next_high_c in comfort[1:]:
        slack_c = max(starts_s - time_s, 0) / (RECOVERY_RESPONDS * zone.respond_s)
        low_c = min(max(low_c, next_low_c - slack_c), high_c)
        high_c = max(min(high_c, next_high_c + slack_c), low_c)
    half_c = (high_c - low_c) / 2
    margin_c = min(MARGIN_C, half_c)
    if zone.min_drive == 0:
        return low_c + margin_c, 0.0
    if zone.max_drive == 0:
        return high_c - margin_c, 0.0
    return low_c + half_c, half_c - margin_c
