"""Whether each of a model's zones is driven by its own output."""

import itertools

import numpy as np

from edge.model.manifest import Manifest
from edge.model.state_space import StateSpace


def crossed_zones(manifest: Manifest) -> tuple[str, str] | None:
    """Two zones that answer each other's output more than their own, as swapped probes make them.

    Their relative gain (Bristol) is then negative, however unlike the outputs' powers are.
    """
    if (model := manifest.model) is None:
        return None
    system = StateSpace(model.layout, np.array(model.jacobian))
    gains = np.linalg.pinv(system.loss) @ system.input_gain
    for one, other in itertools.combinations(range(len(gains)), 2):
        if gains[one, other] * gains[other, one] > gains[one, one] * gains[other, other]:
            return manifest.zones[one].name, manifest.zones[other].name
    return None
