"""A model's linearisation at rest at a temperature, and as a python-control system."""

from typing import Any

import numpy as np

from edge.arrays import Floats
from edge.extras import import_extra
from edge.model.manifest import Dynamics
from edge.model.rollout import Predict
from edge.model.state_space import StateSpace

NEWTON_STEPS = 3
CLOUD_ROWS = 64


def slopes_along(predict: Predict, rows: Floats, nudges: Floats) -> Floats:
    """The mean Jacobian at these regressors, by a central difference along each row of `nudges`."""
    ups, downs = (predict(np.concatenate(rows[:, None] + sign * nudges)) for sign in (1, -1))
    changes_c = (ups - downs).reshape(len(rows), len(nudges), -1).mean(axis=0, dtype=float)
    return (np.linalg.pinv(nudges) @ changes_c).T / 2


def _smoothed(predict: Predict, nudges: Floats) -> Predict:
    """The mean over a cloud of the nudges' size, since ReLUs have corners and int8 has steps."""
    half = np.random.default_rng(0).uniform(-1, 1, (CLOUD_ROWS // 2, len(nudges))) @ nudges
    cloud = np.vstack([half, -half])

    def mean(rows: Floats) -> Floats:
        changes_c = predict(np.concatenate(rows[:, None] + cloud))
        return changes_c.reshape(len(rows), len(cloud), -1).mean(axis=1, dtype=float)

    return mean


def at_rest(
    predict: Predict, dynamics: Dynamics, temperatures_c: Floats, nudge: float = 1e-4
) -> tuple[StateSpace, Floats]:
    """With the efforts that hold them, as far as the drive reaches, by Newton's method."""
    layout, nudges = dynamics.layout, nudge * np.eye(dynamics.layout.width)
    if dynamics.nudges:
        predict = _smoothed(predict, nudges := np.array(dynamics.nudges))
    least, most = np.transpose([(curve.efforts[0], curve.efforts[-1]) for curve in dynamics.curves])
    efforts = (least + most) / 2
    for _ in range(NEWTON_STEPS):
        row = np.array([layout.at_rest(temperatures_c, efforts, dynamics.usual_signals)])
        system = StateSpace(layout, slopes_along(predict, row, nudges))
        step = np.linalg.lstsq(system.input_gain, predict(row)[0])[0]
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
