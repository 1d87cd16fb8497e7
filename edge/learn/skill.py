"""Whether a model is fit for control: refuse it, caution against it, or pass it.

See "Skill" in docs/theory.md.
"""

from dataclasses import replace

import numpy as np

from edge.arrays import Floats
from edge.errors import InputError
from edge.learn.flaws import NO_EFFECT
from edge.learn.network import Network
from edge.learn.train import covariance
from edge.learn.windows import Windows
from edge.model.manifest import Validation
from edge.model.rollout import WARM_UP
from edge.model.state_space import StateSpace

MIN_EXPLAINED = 0.1
"""The share of the forecast error that knowing the drive must remove."""
DOUBTFUL_RESPONSE = 0.3
"""The error of gain that tuning allows for. A larger standard error brings a caution."""
UNKNOWN_RESPONSE = 0.5
"""At this standard error the response is within two of zero. Disturbed data is then refused."""
SAME_ERROR = 1.15
"""Held-out errors within this ratio cannot be told apart on a few forecasts."""
WEAK_SKILL = 0.8
"""A held-out error above this share of persistence's brings a caution."""

MORE_DATA = (
    "Log for longer, with larger changes of setpoint or drive, and give what else warms or cools "
    "the zone, such as the sun, as an input."
)


def check_explained(network: Network, windows: Windows) -> None:
    """The model must beat persistence, and itself with the future drive replaced by its mean."""
    past = windows.lead_in + WARM_UP - 1 - network.layout.delay
    segment_drives = windows.segment_drives.copy()
    segment_drives[past:] = segment_drives[:past].mean(axis=0)
    without_drive_c = network.error_c(replace(windows, segment_drives=segment_drives))
    baseline_c = min(without_drive_c, windows.error_c(windows.readings_c[-1]))
    if network.error_c(windows) > (1 - MIN_EXPLAINED) * baseline_c:
        raise InputError(NO_EFFECT)


def response_error(linear: Network, windows: Windows, horizon: int) -> float:
    """The step response's posterior standard deviation, as a share of it, in the worst zone.

    It is taken over the first third of the horizon past the dead time, where feedback acts.
    """
    count = linear.layout.delay + max((horizon - linear.layout.delay) // 3, 1)

    def response(change: Floats) -> Floats:
        network = linear.moved(change)
        system = StateSpace(network.layout, network.mean_jacobian(network.centre[None]))
        return system.step_response(count).diagonal(axis1=1, axis2=2)

    spread = covariance(linear, windows)
    nominal, nudge = response(np.zeros(len(spread))), 1e-7
    slopes = np.array([response(row) - nominal for row in nudge * np.eye(len(spread))]) / nudge
    variances = np.einsum("isz,ij,jsz->z", slopes, spread, slopes, optimize=True)
    return float(np.sqrt(np.abs(variances) / np.square(nominal).sum(axis=0)).max())


def check_known(response_error: float) -> None:
    if not response_error < UNKNOWN_RESPONSE:
        raise InputError(
            "The data cannot give a model fit for control: it leaves the drive's effect uncertain "
            f"by over {UNKNOWN_RESPONSE:.0%}. {MORE_DATA}"
        )


def cautions(validation: Validation, response_error: float, noise_c: float) -> tuple[str, ...]:
    """No forecast beats the sensor's noise, so a steady held-out stretch proves no weakness."""
    found = []
    if validation.error_c > max(WEAK_SKILL * validation.persistence_c, noise_c):
        how = "no" if validation.error_c >= validation.persistence_c else "hardly"
        found.append(f"On held-out samples it forecasts {how} better than expecting no change.")
    if response_error > DOUBTFUL_RESPONSE:
        doubt = f"{response_error:.0%}" if response_error < 1 else "over 100%"
        found.append(f"How soon and how strongly the drive acts is uncertain by {doubt}.")
    return (*found, MORE_DATA) if found else ()
