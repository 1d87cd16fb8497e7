"""A learned model, ready to forecast."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from edge.arrays import Floats, bridged
from edge.errors import InputError
from edge.model.bundle import Bundle
from edge.model.linearization import as_control, at_rest
from edge.model.manifest import AMBIENT, Curve, Dynamics
from edge.model.predictor import DESCRIPTION, FILE_NAME, Predictor
from edge.model.rollout import MEMORY, OBSERVER_MEMORY, Predict, filter_gains, roll_out
from edge.model.state_space import StateSpace

FLOAT32_NUDGE = 2.0**-7
"""Large beside the graph's rounding, and small beside its curvature."""


class Model:
    def __init__(self, period_s: float, dynamics: Dynamics, graph: bytes | None = None) -> None:
        """With no TFLite `graph`, it predicts with the linearisation."""
        self.period_s = period_s
        self.dynamics = dynamics
        self.jacobian = np.array(dynamics.jacobian)
        self._bias = np.array(dynamics.bias)
        self.predict: Predict = _checked(graph, dynamics) if graph else self._predict_linearly

    @classmethod
    def from_bundle(cls, bundle: Bundle, *, linear: bool = False) -> Self:
        manifest = bundle.manifest
        dynamics = manifest.linear_model if linear else manifest.model
        if dynamics is None or FILE_NAME not in bundle.files:
            raise InputError("This bundle has no model. Run `thermedge fit` or `commission`.")
        return cls(manifest.period_s, dynamics, None if linear else bundle.files[FILE_NAME])

    def forecast(
        self,
        temperatures: ArrayLike,
        drives: ArrayLike,
        ambients: ArrayLike | None = None,
        inputs: Mapping[str, ArrayLike] | None = None,
    ) -> Floats:
        """Samples n to m, from n temperatures and m ≥ n drives. `drives[k]` acts from k to k+1.

        With several zones, temperatures and drives have a column for each. The ambient and each
        input, by name, have a value for each drive; one that is left out keeps its usual value.
        """
        layout = self.dynamics.layout
        readings_c = _interpolate_gaps(
            "temperature", _table("temperatures", temperatures, layout.zones)
        )
        drives = _table("drives", drives, layout.zones)
        if len(readings_c) > len(drives):
            raise InputError(
                f"There are {len(readings_c)} temperatures and {len(drives)} drives. Give at least "
                "as many drives as temperatures."
            )
        signals = self._signals(len(drives), ambients, {} if inputs is None else inputs)
        if not (np.abs(drives) <= 1 + 1e-6).all():
            raise InputError("Drives must be fractions of full command, from -1 to 1.")
        known = min(len(readings_c) - 1, MEMORY) if self.dynamics.noises else OBSERVER_MEMORY - 1
        start = len(readings_c) - 1 - known

        def since(first: int, table: Floats) -> Floats:
            """Before the first sample, the rig is taken to have stood as it did then."""
            return table[np.arange(first, len(table)).clip(0), None]

        forecast_c = roll_out(
            self.dynamics,
            self.predict,
            self._gains,
            since(start, readings_c),
            since(start - layout.past_drives, efforts_of(self.dynamics.curves, drives)),
            since(start - layout.signal_lags + 1, signals),
        )[known:, 0]
        return forecast_c[:, 0] if np.ndim(temperatures) == 1 else forecast_c

    def to_control(self, at_c: ArrayLike | None = None) -> Any:
        """A discrete `control.StateSpace`, in deviations from rest.

        It is the mean linearisation that the MPC is tuned on, from effort. With a temperature for
        each zone it is the network's there, from drive.
        """
        dynamics, zones = self.dynamics, self.dynamics.layout.zones
        if at_c is None:
            system = StateSpace(dynamics.layout, self.jacobian)
            return as_control(system, self.period_s, np.ones(zones), "effort")
        temperatures_c = _table("at_c", np.atleast_1d(at_c), 1)[:, 0]
        if len(temperatures_c) != zones or not np.isfinite(temperatures_c).all():
            raise InputError(f"Give at_c as a temperature for each of the {zones} zone(s).")
        system, efforts = at_rest(self.predict, dynamics, temperatures_c, FLOAT32_NUDGE)
        slopes = [
            curve.slopes[np.searchsorted(curve.efforts[1:-1], effort)]
            for curve, effort in zip(dynamics.curves, efforts, strict=True)
        ]
        return as_control(system, self.period_s, np.array(slopes), "drive")

    @cached_property
    def _gains(self) -> Floats:
        return filter_gains(self.dynamics, MEMORY)

    def _signals(
        self, count: int, ambients: ArrayLike | None, inputs: Mapping[str, ArrayLike]
    ) -> Floats:
        layout = self.dynamics.layout
        if unknown := [name for name in inputs if name not in layout.inputs]:
            known = ", ".join(layout.inputs) or "none"
            raise InputError(f"The model has no input {unknown[0]!r}. Its inputs: {known}.")
        given = {AMBIENT: ambients, **inputs}
        signals = np.tile(self.dynamics.usual_signals, (count, 1))
        for name, column in zip(layout.signal_names, signals.T, strict=True):
            if (values := given.get(name)) is not None:
                table = _interpolate_gaps(name, _table(name, values, 1))
                if len(table) != count:
                    raise InputError(f"Give one {name} for each drive: {count}, not {len(table)}.")
                column[:] = table[:, 0]
        return signals

    def _predict_linearly(self, rows: Floats) -> Floats:
        return rows @ self.jacobian.T + self._bias


def _checked(graph: bytes, dynamics: Dynamics) -> Predictor:
    """The estimator and the tuning are of one network, and control badly with another."""
    predictor = Predictor(graph)
    if DESCRIPTION.encode() not in graph or predictor.width != dynamics.layout.width:
        raise InputError(
            "The bundle's TFLite file is not the one that it was fitted with. To use your own "
            "network, run `thermedge fit LOG --network FILE`."
        )
    return predictor


def _table(name: str, values: ArrayLike, columns: int) -> Floats:
    try:
        table = np.array(values, dtype=float)
        return table.reshape(max(len(table), 1), columns)
    except (TypeError, ValueError):
        raise InputError(f"Give {name} as one or more samples of {columns} number(s).") from None


def _interpolate_gaps(name: str, table: Floats) -> Floats:
    if not np.isfinite(table).any(axis=0).all():
        raise InputError(f"A forecast needs at least one {name} that is a number.")
    return np.column_stack([bridged(column) for column in table.T])


def efforts_of(curves: Sequence[Curve], drives: Floats) -> Floats:
    """Each zone's column of drives, through its actuator curve."""
    pairs = zip(drives.T, curves, strict=True)
    return np.column_stack([np.interp(x, curve.drives, curve.efforts) for x, curve in pairs])
