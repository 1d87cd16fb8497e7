"""The exact Kalman filter of a zone, run over every sample at once.

A steady filter is the recursion 1/C(q), which is a banded triangular solve. What is unknown at the
start of each record is then estimated by least squares under its prior, which makes the filter
exact: this is the augmented form of the Kalman filter. See "Training" in docs/theory.md.
"""

import numpy as np
from scipy.linalg import lapack

from edge.arrays import Floats
from edge.learn.samples import Samples


def through_poles(denominator: Floats, columns: Floats) -> Floats:
    """Each column through 1/(a₀ + a₁·q⁻¹ + …), from rest. The a may differ from row to row.

    scipy.signal has such a filter, but takes a tenth of a whole fit to import.
    """
    bands = np.broadcast_to(denominator.T, (len(columns), len(denominator))).T
    return lapack.dtbtrs(bands, columns, uplo="L")[0]


class Filter:
    def __init__(self, samples: Samples, spectral_factor: Floats, unknowns: Floats) -> None:
        """Each row of `unknowns` is the equation errors of one cause, from a record's start on.

        It is for one prior standard deviation, in units of the innovations'. Its last value lasts.
        """
        self._samples = samples
        reach = np.arange(len(spectral_factor))[:, None] <= samples.remaining
        self._bands = np.asfortranarray(spectral_factor[:, None] * reach)
        effects = self.changes(unknowns.T.take(samples.ages, axis=0, mode="clip"))
        prior = np.eye(len(unknowns))
        self._bases = [
            np.linalg.qr(np.vstack([part, prior]))[0] for part in self._by_record(effects)
        ]

    def changes(self, errors: Floats) -> Floats:
        """(1 - q⁻¹)·errors, from zero at the start of each record."""
        changes, firsts = errors.copy(), self._samples.firsts
        changes[1:] -= errors[:-1]
        changes[firsts] = errors[firsts]
        return changes

    def __call__(self, changes: Floats) -> Floats:
        """For each column: its innovations, and then the estimates of each record's unknowns."""
        innovations, estimates = [], []
        for basis, part in zip(self._bases, self._by_record(changes), strict=True):
            effects, prior = basis[: len(part)], basis[len(part) :]
            explained = effects.T @ part
            innovations.append(part - effects @ explained)
            estimates.append(prior @ explained)
        return np.vstack(innovations + estimates)

    def _by_record(self, changes: Floats) -> list[Floats]:
        """Each column through 1/C, from rest at the start of each record."""
        return np.split(through_poles(self._bands, changes), self._samples.firsts[1:])
