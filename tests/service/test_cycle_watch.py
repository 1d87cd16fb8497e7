import numpy as np
import pytest

from edge.control.law import Reference
from edge.service.cycle_watch import CycleWatch
from tests.rigs import make_rig

TIMES_S = np.arange(1200.0)
WAVE = np.sin(2 * np.pi * TIMES_S / 100)


@pytest.mark.parametrize(
    ("errors_c", "swing_c"),
    [
        (0.8 * WAVE, 0.8),
        (0.15 * WAVE, None),
        (3 * WAVE * np.exp(-TIMES_S / 100), None),
        (0.8 * WAVE * (TIMES_S < 800), None),
        (np.random.default_rng(0).normal(0, 0.25, 1200), None),
    ],
    ids=["steady", "within stable_c", "dying away", "ended", "noise"],
)
def test_only_a_steady_cycle_is_reported(errors_c, swing_c):
    watch = CycleWatch(make_rig("heater").zones[0], step_c=1 / 16)
    for error_c in errors_c:
        watch.update(1, 60 + error_c, Reference(60))
    assert watch.swing_c == (swing_c and pytest.approx(swing_c, rel=0.1))


def test_a_loop_with_too_much_gain_is_warned_of(start):
    rig = start("heater", 60, law="pid", zone={"pid": {"kp": 3, "ki": 0.05}})
    list(rig.play(700))
    assert "cycles by" in " ".join(rig.service.warnings)
