"""A zone's linear dynamics: a chain of first-order lags, the last of which is read.

Heat may enter before any lag. Whatever the time constants, the chain is stable and does not swing.
Heat is measured by the steady rise that it gives, in °C. See "Model" in docs/theory.md.
"""

import cmath
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edge.arrays import Floats

REFERENCE_ANGLE = 0.1
"""In radians per period. At this frequency, a disturbance of size one moves the reading as much as
its noise does. A filter for such disturbances trusts the model over about ten periods."""


class Chain(NamedTuple):
    """A(q)·y(k+1) = Σⱼ Eⱼ(q)·heatⱼ(k), in powers of the delay q⁻¹."""

    lags: Floats
    """The time constants, in periods."""
    denominator: Floats
    entries: Floats
    """Eⱼ, in a row for each lag. Eⱼ/A is that lag and those after it."""
    loss: float
    """A(1), which is also each Eⱼ(1)."""
    offsets: Floats
    """The equation errors that follow from 1 °C more in each lag, and from a lasting load of 1 °C.

    Each row runs over the coming periods, and its last value lasts.
    """
    disturbances: Floats
    """`offsets`, scaled to what arises anew in each period, in units of the reading's noise."""
    spectral_factor: Floats
    """The monic, stable C for which (1 - q⁻¹)·(equation error) = C·(white innovations)."""

    @property
    def innovation_std(self) -> float:
        """In units of the reading's noise. At zero frequency only the lasting load is left."""
        return float(self.disturbances[-1, -1] / self.spectral_factor.sum())


@lru_cache(32)  # most of a Jacobian's columns share one chain
def chain_of(log_lags: tuple[float, ...], log_sizes: tuple[float, ...]) -> Chain:
    """`log_sizes` are those of white heat before each lag, and then of a load's random walk."""
    lags = np.exp(np.clip(log_lags, -3, 12))
    poles, leaks, count = np.exp(-1 / lags), -np.expm1(-1 / lags), len(lags)
    # Row j is the product of 1 - p·q⁻¹ over the lags before j. Its squared magnitude is kept as a
    # polynomial in x = |1 - q⁻¹|², whose roots stay well conditioned however slow the poles are.
    products, squares = np.zeros((2, count + 1, count + 1))
    products[0, 0] = squares[0, 0] = 1
    for index, (pole, leak) in enumerate(zip(poles, leaks, strict=True)):
        products[index + 1] = np.convolve(products[index], [1, -pole])[:-1]
        squares[index + 1] = np.convolve(squares[index], [leak**2, pole])[:-1]
    gains = np.cumprod(leaks[::-1])[::-1]
    entries = gains[:, None] * products[:-1]
    offsets = np.vstack([entries / leaks[:, None], np.full(count + 1, gains[0])])

    at_reference = np.sqrt(squares @ REFERENCE_ANGLE ** (2 * np.arange(count + 1)))
    units = at_reference[-1] / (gains * at_reference[:-1])
    *heats, walk = np.exp(np.clip(log_sizes, -20, 12)) * [*units, REFERENCE_ANGLE * units[0]]
    spectrum = np.append((walk * gains[0]) ** 2, np.append(heats * gains, 1) ** 2 @ squares)
    return Chain(
        lags=lags,
        denominator=products[-1],
        entries=entries[:, :-1],
        loss=gains[0],
        offsets=offsets,
        disturbances=np.append(heats * leaks, walk)[:, None] * offsets,
        spectral_factor=_stable_factor(spectrum),
    )


def _stable_factor(spectrum: Floats) -> Floats:
    """From rising powers of x = 2 - z - 1/z. Each root in x is a pair z and 1/z; one is stable."""
    companion = np.eye(len(spectrum) - 1, k=1)
    companion[:, 0] = -spectrum[1:] / spectrum[0]
    factor = np.ones(1)
    for inverse in np.linalg.eigvals(companion).astype(complex):  # 1/x, finite as a lag vanishes
        middle, half_gap = inverse - 0.5, cmath.sqrt(0.25 - inverse)
        root = inverse / max(middle + half_gap, middle - half_gap, key=abs)
        factor = np.convolve(factor, [1, -root])
    return factor.real
