"""Every check that can stop the rig or limit its drive. docs/guards.md has their equations."""

from collections.abc import Iterator, Sequence

from edge.config.rig import Rig
from edge.control.law import Reference
from edge.model.manifest import Response
from edge.safety.current_limit import CurrentLimit
from edge.safety.dew_point import DewPoint
from edge.safety.frozen_sensor import frozen_sensor_guards
from edge.safety.inner_bounds import InnerBounds
from edge.safety.limits import Limits
from edge.safety.probe_comparison import ProbeComparison
from edge.safety.probe_test import ProbeTest
from edge.safety.sensor_loss import SensorLoss
from edge.safety.side import sides_of
from edge.safety.stuck_output import StuckOutput
from edge.safety.trip import Trip
from edge.safety.view import View

__all__ = ["Guards", "Trip"]


class Guards:
    def __init__(self, rig: Rig, responses: Sequence[Response | None]) -> None:
        """`responses` are as commissioned. No guard follows an adapted model."""
        self.intervening = False
        """Whether a test or a bound changed the last drives."""
        self._asked = [0.0] * len(rig.zones)
        self._loss, self._limits = SensorLoss(), Limits(rig)
        self._dew_points = list(map(DewPoint, rig.zones, rig.law_zones()))
        self._inner_bounds = [InnerBounds(rig, zone) for zone in rig.law_zones()]
        self._currents = [CurrentLimit(rig, zone) for zone in range(len(rig.zones))]
        self._comparisons = list(map(ProbeComparison, rig.zones))
        self._frozen = frozen_sensor_guards(rig)
        by_zone = sides_of(rig, responses)
        self._sides = [side for sides in by_zone for side in sides]
        self._probe_tests = list(map(ProbeTest, by_zone, self._comparisons))
        self._stuck = [StuckOutput(side, rig.has_enable_line) for side in self._sides]

    @property
    def blind(self) -> bool:
        """Whether a sensor is lost without which nothing may be driven."""
        return self._loss.waiting

    @property
    def in_doubt(self) -> bool:
        """Whether a test of a probe or an output is under way."""
        return self._testing_outputs or any(test.testing for test in self._probe_tests)

    def check(
        self,
        view: View,
        elapsed_s: float,
        applied: Sequence[float],
        setpoints_c: Sequence[float | None],
        on: bool,
    ) -> None:
        """Raises `Trip`."""
        self._loss.check(view, on)
        self._limits.check(view, on)
        for frozen in self._frozen:
            frozen.check(view, on)
        for zone, setpoint_c in enumerate(setpoints_c):
            self._comparisons[zone].update(view.probes_c[zone])
            self._dew_points[zone].update(view.temperatures_c[zone], view.dew_point_c, setpoint_c)
            self._currents[zone].update(view)
            self._inner_bounds[zone].update(view, applied[zone])
        active = on and not self.blind
        for side in self._sides:
            side.update(view, elapsed_s, applied[side.zone], setpoints_c[side.zone])
        dipping = {zone for zone, test in enumerate(self._probe_tests) if test.dipping}
        for side, stuck in zip(self._sides, self._stuck, strict=True):
            asked = None if side.zone in dipping else self._asked[side.zone]
            stuck.check(active, any(applied), asked)
        for probe_test in self._probe_tests:
            probe_test.check(active and not self._testing_outputs)

    def narrowed(self, references: Sequence[Reference]) -> list[Reference]:
        """As a law should see them: above the dew point, and with the drives that can be had."""
        dry = map(DewPoint.raised, self._dew_points, references)
        pairs = zip(dry, self._currents, strict=True)
        return [reference._replace(drives=current.drives) for reference, current in pairs]

    def limit(self, drives: Sequence[float]) -> list[float] | None:
        """The drives that may be applied, or None while a test needs the enable line dropped."""
        bounded = map(
            InnerBounds.limit, self._inner_bounds, map(CurrentLimit.limit, self._currents, drives)
        )
        self._asked = dry = list(map(DewPoint.limit, self._dew_points, bounded))
        allowed = [0.0] * len(dry) if self._testing_outputs else dry[:]
        for zone, probe_test in enumerate(self._probe_tests):
            allowed[zone] = probe_test.limit(allowed[zone])
        self.intervening = allowed != dry
        return None if any(stuck.cutting for stuck in self._stuck) else allowed

    def warnings(self) -> Iterator[str]:
        sensors = self._comparisons, self._frozen, self._inner_bounds
        groups = self._dew_points, *sensors, self._probe_tests, self._stuck
        yield from (guard.warning for group in groups for guard in group if guard.warning)

    @property
    def _testing_outputs(self) -> bool:
        return any(stuck.testing for stuck in self._stuck)
