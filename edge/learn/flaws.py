"""What no thermal rig does: run away or swing under a steady drive, or cool when it is heated."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from edge.arrays import Floats
from edge.errors import InputError
from edge.learn.network import Network
from edge.learn.windows import Windows
from edge.model.state_space import StateSpace

UNSTABLE_POLE = 1.002
"""Chooses between two messages. Any pole of modulus 1 or more is rejected."""
MAX_UNDERSHOOT = 0.2
"""A step response may go the wrong way, at its start or later, by this share of its peak."""
MAX_AMBIENT_GAIN = 2
"""Conduction gives at most 1. The rest is for what rises with the ambient, such as the sun."""
MAX_DISAGREEMENT = 1 / 3
"""Of two step responses, as a share of the larger. It is about the error that tuning allows for."""
RESPONSE_FLOOR = 0.05
"""As a share of the largest response. It keeps the first, tiny steps from deciding."""
OWN_STEPS = 24
"""Past four times its horizon an anchor only extrapolates, and one zone of several would disagree
by chance. Feedback biases them all one way, so from there their mean is compared."""

BIASED = (
    "Feedback in this data biases a model of this structure. Leave out --structure, or log with "
    "larger changes of setpoint or drive."
)
WRONG_SIGN = (
    "More drive makes it colder in this data. Give --cooling if, and only if, the actuator cools, "
    "or --drive-range 1 0 if it is on when low; otherwise check the columns and the wiring. A log "
    "taken under feedback needs setpoint changes, and what disturbs it, such as the sun, as "
    "--input."
)
NO_EFFECT = (
    "The drive explains almost none of the temperature's changes. Check the columns and the "
    "wiring, or log larger and longer changes of drive."
)
UNSTABLE = (
    "The model that fits this data is unstable: its temperature runs away under a steady drive. "
    "Log for longer, with the drive held at several levels until the temperature levels off."
)
RINGS = (
    "The model that fits this data swings after a step of the drive, which heat alone does not. "
    "Log for longer, with more changes of drive."
)
WRONG_AMBIENT = (
    "The ambient has no physical effect in this data: a warmer one should warm the zone, by about "
    "as much or less. Check its column, or leave it out with --ignore COL."
)


class Unfit(InputError):
    """A model that must not be installed, though another candidate may do."""


@dataclass(frozen=True)
class Inspector:
    """Judges a model by its linearisation over these windows, and over their horizon."""

    windows: Windows
    anchor: Floats | None = None
    """A step response that a model's must agree with."""
    negative_gain: str = NO_EFFECT
    """What to say of one. Chance gives one half of the time, so `WRONG_SIGN` needs evidence."""

    def anchored_to(self, network: Network) -> Self:
        return replace(self, anchor=self._response(network))

    @np.errstate(all="ignore")
    def flaw(self, network: Network) -> str | None:
        """The message for a model that must not be used, or else None."""
        inputs = network.regressors(self.windows)
        if not np.isfinite(inputs).all():
            return UNSTABLE
        system = StateSpace(network.layout, network.mean_jacobian(inputs))
        if (slowest := np.abs(system.poles()).max()) > UNSTABLE_POLE:
            return UNSTABLE
        steps = system.step_response(network.layout.delay + len(self.windows.targets_c))
        own = steps.diagonal(axis1=1, axis2=2)
        if (own[-1] <= 0).any() or (own.min(axis=0) < -MAX_UNDERSHOOT * own.max(axis=0)).any():
            return self.negative_gain
        if slowest >= 1:
            return UNSTABLE
        if (np.maximum.accumulate(own) - own > MAX_UNDERSHOOT * own.max(axis=0)).any():
            return RINGS
        if (np.linalg.solve(system.loss, system.input_gain).diagonal() <= 0).any():
            return self.negative_gain
        gains = np.linalg.solve(system.loss, system.signal_gain[:, : network.layout.ambient])
        if ((gains < 0) | (gains > MAX_AMBIENT_GAIN)).any():
            return WRONG_AMBIENT
        return None if self.agrees(network) else BIASED

    @np.errstate(all="ignore")
    def agrees(self, network: Network) -> bool:
        if self.anchor is None:
            return True
        response, anchor = _pooled(self._response(network)), _pooled(self.anchor)
        larger = np.maximum(np.abs(response), np.abs(anchor))
        allowed = MAX_DISAGREEMENT * (larger + RESPONSE_FLOOR * larger.max(axis=0))
        return bool((np.abs(response - anchor) < allowed).all())

    def _response(self, network: Network) -> Floats:
        """Each zone's rise for a unit step of its own drive, with the curve at its mean slope."""
        windows, layout = self.windows, network.layout
        system = StateSpace(layout, network.mean_jacobian(network.regressors(windows)))
        drives = windows.segments_of(layout).sum(axis=2)
        slopes = network.efforts(windows).std(axis=(0, 1)) / drives.std(axis=(0, 2))
        return slopes * system.step_response(len(windows.targets_c)).diagonal(axis1=1, axis2=2)


def _pooled(response: Floats) -> Floats:
    """By step and zone, with the zones' mean after `OWN_STEPS`."""
    early = np.arange(len(response))[:, None] <= OWN_STEPS
    return np.where(early, response, response.mean(axis=1, keepdims=True))
