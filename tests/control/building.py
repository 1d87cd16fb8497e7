"""Rooms of air and a slow mass in a row, and the exact model of one."""

import numpy as np
from scipy import linalg

from edge.api import Controller
from edge.control.law import Zone
from edge.control.mpc import Mpc
from edge.model.manifest import Curve, Dynamics, Layout, Tuning
from edge.model.model import Model

PERIOD_S, HOUR, DAY = 1800, 2, 48


class Rooms:
    """Full drive gives 4 kW, a unit of sun 4 W, and each room loses 100 W/K."""

    def __init__(self, zones=1, start_c=21.0, watts=4000.0):
        between = 60 * (np.ones((zones, zones)) - zones * np.eye(zones))
        one, none = np.eye(zones), np.zeros((zones, zones))
        a = np.block(
            [[(between - 600 * one) / 3e6, 500 * one / 3e6], [500 * one / 2e7, -500 * one / 2e7]]
        )
        b = (
            np.block(
                [
                    [watts * one, np.full((zones, 1), 100), np.full((zones, 1), 4)],
                    [none, np.zeros((zones, 2))],
                ]
            )
            / 3e6
        )
        whole = linalg.expm(PERIOD_S * np.block([[a, b], [np.zeros((zones + 2, 3 * zones + 2))]]))
        self.a, self.b = whole[: 2 * zones, : 2 * zones], whole[: 2 * zones, 2 * zones :]
        self.zones, self.state = zones, np.full(2 * zones, start_c)

    @property
    def air_c(self):
        return self.state[: self.zones].tolist() if self.zones > 1 else self.state[0]

    def advance(self, drives, ambient_c, sun=0.0):
        self.state = self.a @ self.state + self.b @ np.append(drives, [ambient_c, sun])

    def model(self):
        """The mass is eliminated, which leaves two lags of everything."""
        n = self.zones
        (a11, a12), (a21, a22) = (np.hsplit(rows, 2) for rows in np.vsplit(self.a, 2))
        slow = a12 @ a22 @ np.linalg.inv(a12)
        now, before = self.b[:n], a12 @ self.b[n:] - slow @ self.b[:n]
        lags = [a11 + slow - np.eye(n), a12 @ a21 - slow @ a11]
        dynamics = Dynamics(
            layout=Layout(
                zones=n, lags=2, drive_lags=2, delay=0, ambient=True, inputs=("sun",), signal_lags=2
            ),
            curves=(Curve(),) * n,
            jacobian=np.hstack(
                [*lags, now[:, :n], before[:, :n], now[:, n:], before[:, n:]]
            ).tolist(),
            bias=[0.0] * n,
            observer=np.eye(3 * n, n).tolist(),
            ambient_c=5.0,
            input_means=(50.0,),
            tuning=Tuning(move_weight_c=0.3, step_std=0.5, impulse_std=1.0),
        )
        return Model(PERIOD_S, dynamics)


def controller(*zones, power=None):
    zones = zones or [Zone()]
    return Controller(Mpc(zones, Rooms(len(zones)).model(), power=power), zones, ["sun"])
