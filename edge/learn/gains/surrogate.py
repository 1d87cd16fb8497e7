"""A small network that is trained during a search, as a surrogate or to adapt coefficients."""

import warnings

import numpy as np

from edge.arrays import Floats

MAX_SAMPLES = 6000
EPOCHS = 4


class OnlineRegressor:
    """Inputs and outputs should be of about unit size. The last axis holds the features."""

    def __init__(self, random: np.random.Generator, units: tuple[int, ...] = (32, 32)) -> None:
        from sklearn.neural_network import MLPRegressor  # the default search does without it

        self.trained = False
        self._random = random
        self._batches: list[tuple[Floats, Floats]] = []
        self._network = MLPRegressor(
            hidden_layer_sizes=units,
            learning_rate_init=0.01,
            batch_size=128,
            max_iter=EPOCHS,
            warm_start=True,
            random_state=int(random.integers(2**31)),
        )

    def learn(self, inputs: Floats, outputs: Floats) -> None:
        """Train on this batch and the two before it."""
        if len(inputs := inputs.reshape(-1, inputs.shape[-1])):
            self._batches = [*self._batches[-2:], (inputs, outputs.reshape(len(inputs), -1))]
            inputs, outputs = map(np.concatenate, zip(*self._batches, strict=True))
            chosen = self._random.permutation(len(inputs))[:MAX_SAMPLES]
            self._network.set_params(batch_size=min(128, len(chosen)))
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # "not converged"
                self._network.fit(
                    inputs[chosen], outputs[chosen, 0] if outputs.shape[1] == 1 else outputs[chosen]
                )
            self.trained = True

    def __call__(self, inputs: Floats) -> Floats:
        outputs = self._network.predict(inputs.reshape(-1, inputs.shape[-1]))
        return outputs.reshape(*inputs.shape[:-1], *outputs.shape[1:])
