"""A model's linearisation at rest at a temperature, and as a python-control system."""

from typing import Any

import numpy as np

from edge.arrays import Floats
from edge.extras import import_extra
from edge.model.manifest import Dynamics
from edge.model.rollout import Predict
from edge.model.state_space import StateSpace

NEWTON_STEPS = 3


def at_rest(
    predict: Predict, dynamics: Dynamics, temperatures_c: Floats, nudge: float = 1e-4
) -> tuple[StateSpace, Floats]:
    """With the efforts that hold them, as far as the drive reaches, by Newton's method."""
    layout = dynamics.layout
    nudges = nudge * np.eye(layout.width)
    least, most = np.transpose([(curve.efforts[0], curve.efforts[-1]) for curve in dynamics.curves])
    efforts = (least + most) / 2
    for _ in range(NEWTON_STEPS):
        row = np.array(layout.at_rest(temperatures_c, efforts, dynamics.usual_signals))
        system = StateSpace(layout, (predict(row + nudges) - predict(row - nudges)).T / 2 / nudge)
        step = np.linalg.lstsq(system.input_gain, predict(row[None])[0])[0]
        efforts = (efforts - step).clip(least, most)
    return system, efforts


def as_control(system: StateSpace, period_s: float, slopes: Floats, driven_by: str) -> Any:
    """Its inputs are each zone's, times its slope, and then the signals. It has no disturbance."""
    layout, count = system.layout, system.layout.signals
    physical = np.delete(np.arange(system.size), system.disturbance)
    present, past = np.split(system.e[physical] @ system.signal_jacobian, [count], axis=1)
    held = past.shape[1]  # the signals' older lags are further states
    a = np.block(
        [
            [system.a[physical][:, physical], past],
            [np.zeros((held, len(physical))), np.eye(held, k=-count)],
        ]
    )
    b = np.block(
        [
            [system.b[physical] * slopes, present],
            [np.zeros((held, layout.zones)), np.eye(held, count)],
        ]
    )
    zones = [""] if layout.zones == 1 else [f"[{zone}]" for zone in range(layout.zones)]
    signals = [name.replace(".", "_") for name in layout.signal_names]  # a dot names a subsystem
    return import_extra("control", "control").ss(
        a,
        b,
        np.eye(layout.zones, len(a)),
        0,
        period_s,
        inputs=[*(driven_by + zone for zone in zones), *signals],
        outputs=["temperature" + zone for zone in zones],
    )
