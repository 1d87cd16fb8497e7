"""How the MPC's smooth plan meets an output that is either on or off."""

import math

import numpy as np

from edge.arrays import Floats
from edge.control.horizon import Horizon
from edge.control.law import Switch

SHORTEST_CYCLE = 0.4
"""In windows."""
NO_HURRY = 2.0
"""The opposite output starts only for a surplus of this many times the switch's own ripple."""
SHYNESS_KEPT, BOLD = 0.9, 0.05
"""At each turn, and where it counts as gone."""
CARRY_CYCLES = 4
NEW_AIM_C = 0.1


class Window:
    """A quick switch makes up each pulse that it owes, so the plan must not do that too."""

    def __init__(self, switch: Switch, zone: int, horizon: Horizon, period_s: float) -> None:
        self._sign = switch.sign
        self._asked, self._applied = horizon.asked.start + zone, horizon.applied.start + zone
        self._pulse = np.zeros(horizon.size)
        self._pulse[horizon.state] = switch.sign * horizon.system.b[:, zone]
        self._kept = math.exp(-period_s / switch.window_s)
        self._most = switch.window_s / period_s / 2
        self._owed = 0.0

    def paid(self, knowns: Floats) -> Floats:
        """The knowns as they would be if nothing were owed. Call it once a period."""
        asked, applied = (max(self._sign * knowns.item(i), 0) for i in (self._asked, self._applied))
        self._owed = min(max(self._kept * self._owed + asked - applied, -self._most), self._most)
        return knowns + self._owed * self._pulse


class Cycler:
    """Times a switch whose minimum times outlast a period, and so cause a ripple.

    The plan's moves, less its last one, add up to the heat that the zone lacks. The switch turns
    when that is half of what its coming minimum time will undo, which centres the ripple on the
    setpoint. At a new setpoint it is shy at first, and keeps the ripple on the near side.
    """

    def __init__(
        self, switch: Switch, zone: int, horizon: Horizon, period_s: float, full: float
    ) -> None:
        """`full` is the effort while it is on."""
        self.zone = zone
        self._horizon, self._full = horizon, full
        self._lengths = np.diff(horizon.starts)
        self._min_on, self._min_off = switch.min_on_s / period_s, switch.min_off_s / period_s
        self._cycle = SHORTEST_CYCLE * switch.window_s / period_s
        self._carry_periods = CARRY_CYCLES * max(self._min_on + self._min_off, self._cycle)
        self._carried = 0.0
        self._aim_c = math.inf
        self._shyness = 0.0
        """Up to 1 after a run towards the setpoint, and down to -1 after a rest."""

    def effort(self, knowns: Floats, wanted: float) -> float:
        """What to ask for in place of `wanted`, which passes only if it is for the other output."""
        horizon, zone, full = self._horizon, self.zone, self._full
        aim_c = knowns[horizon.targets][zone]
        if abs(aim_c - self._aim_c) > NEW_AIM_C:
            self._shyness = np.sign((aim_c - knowns[zone]) * full)
        self._aim_c = aim_c

        shares = knowns[horizon.moves][zone :: horizon.system.layout.zones] / full
        duty = shares[-1].clip(0, 1)
        lacking = (shares[:-1] - duty).dot(self._lengths)
        # It turns only on whole periods. What that leaves over is carried to the next cycles.
        carried = self._carried + lacking / self._carry_periods if abs(self._shyness) < BOLD else 0
        self._carried = min(max(carried, -1), 1)
        cycling = min(8 * duty * (1 - duty), 1)  # a plan for all or nothing is followed as it is
        lacking += cycling * self._carried + (duty - 0.5) / 2
        on_above = (1 - duty) * max(self._min_on, duty * self._cycle) / 2
        off_below = -duty * max(self._min_off, (1 - duty) * self._cycle) / 2
        was_on = knowns[horizon.asked][zone] == full
        if was_on:
            on = lacking > off_below * (1 - max(self._shyness, 0))
        else:
            on = lacking > on_above * (1 + min(self._shyness, 0))
        if on != was_on:
            self._shyness *= SHYNESS_KEPT
        if on:
            return full
        resting = duty > 0 and lacking > -NO_HURRY * max(on_above, -off_below)
        return 0.0 if resting or wanted * full > 0 else wanted
