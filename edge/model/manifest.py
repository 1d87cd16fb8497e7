"""What a bundle says about itself: the schema of its `bundle.json`."""

import itertools
from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from edge.model.power import Finite, Power

FORMAT = 3
"""Format 2 adds inputs, lags of the signals, inner sensors and power. Format 3 has a model of the
noise in place of an observer's gain, and a bound on the forecast error."""
MAX_ZONES = 16
MAX_DELAY = 120
MAX_INPUTS = 16
MAX_LAGS, MAX_HORIZON, MAX_HIDDEN = 16, 240, 64
MAX_SYMBOLS, MAX_ORDER = 32, 10
AMBIENT = "ambient"
"""The ambient's name among the signals."""

Positive = Annotated[float, Meta(gt=0, le=1e12)]
NonNegative = Annotated[float, Meta(ge=0, le=1e12)]
Modest = Annotated[float, Meta(ge=0, le=1e3)]
Lags = Annotated[int, Meta(ge=2, le=MAX_LAGS)]
Steps = Annotated[int, Meta(ge=2, le=MAX_HORIZON)]
MoveWeight = Annotated[float, Meta(ge=1e-9, le=1e5)]
Matrix = list[list[float]]
Causes = Annotated[
    list[Annotated[list[Finite], Meta(min_length=1, max_length=16)]], Meta(min_length=1)
]
Structure = Literal["narx", "hammerstein", "anarx", "sanarx", "paper"]


class PidGains(Struct, frozen=True, forbid_unknown_fields=True):
    """In drive per °C, per °C·s and per °C/s; `filter_s` smooths the derivative."""

    kp: NonNegative
    ki: NonNegative = 0.0
    kd: NonNegative = 0.0
    filter_s: NonNegative = 0.0


class Curve(Struct, frozen=True):
    """The actuator's static nonlinearity, piecewise linear. The dynamics take effort as input."""

    drives: tuple[float, ...] = (-1.0, 1.0)
    efforts: tuple[float, ...] = (-1.0, 1.0)

    def __post_init__(self) -> None:
        rising = all(list(axis) == sorted(set(axis)) for axis in (self.drives, self.efforts))
        sized = max(map(abs, [*self.drives, *self.efforts, 0])) < 1e4
        if not (rising and sized and len(self.drives) == len(self.efforts) > 1):
            raise ValueError("an actuator curve must rise, with one effort for each drive")

    @property
    def slopes(self) -> list[float]:
        points = itertools.pairwise(zip(self.drives, self.efforts, strict=True))
        return [
            (next_effort - effort) / (next_drive - drive)
            for (drive, effort), (next_drive, next_effort) in points
        ]


class Response(Struct, frozen=True, kw_only=True):
    """A zone's identified response, as two lags and a dead time. Guards take thresholds from it."""

    lag_s: Positive
    """Dead time and small lags together."""
    delay_s: NonNegative
    time_constant_s: Positive
    gain_c: Positive
    """The steady rise for a unit of effort."""
    rest_c: float
    """The steady temperature with no drive."""
    noise_c: NonNegative
    curve: Curve = Curve()


class ZoneEntry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    min_drive: Annotated[float, Meta(ge=-1, le=0)]
    max_drive: Annotated[float, Meta(ge=0, le=1)]
    probe_lag_s: NonNegative | None = None
    """As the user stated it. No log can tell it from the actuator's lag."""
    trained_c: tuple[float, float] | None = None
    response: Response | None = None
    pid: PidGains | None = None

    def __post_init__(self) -> None:
        if self.min_drive == self.max_drive:
            raise ValueError("a zone must heat or cool")


class Layout(Struct, frozen=True, kw_only=True):
    """The regressor, which is the predictor's input at sample k. Each lag has a value per zone.

    Temperatures at k, k-1, …, then efforts at k-delay, k-delay-1, …, then the signals at k, k-1, …
    The signals are the ambient, if it is used, and then the inputs.
    """

    zones: Annotated[int, Meta(ge=1, le=MAX_ZONES)] = 1
    lags: Lags
    drive_lags: Annotated[int, Meta(ge=2, le=MAX_LAGS + MAX_DELAY)]
    """They also span the differences between the zones' dead times."""
    delay: Annotated[int, Meta(ge=0, le=MAX_DELAY)]
    ambient: bool
    inputs: Annotated[tuple[str, ...], Meta(max_length=MAX_INPUTS)] = ()
    signal_lags: Annotated[int, Meta(ge=1)] = 1

    def __post_init__(self) -> None:
        if self.signal_lags > self.lags:
            raise ValueError("the signals may not have more lags than the temperatures")

    @property
    def signal_names(self) -> tuple[str, ...]:
        return (AMBIENT,) * self.ambient + self.inputs

    @property
    def signals(self) -> int:
        return len(self.signal_names)

    @property
    def temperatures(self) -> slice:
        return slice(0, self.lags * self.zones)

    @property
    def efforts(self) -> slice:
        return slice(self.temperatures.stop, (self.lags + self.drive_lags) * self.zones)

    @property
    def measured(self) -> slice:
        return slice(self.efforts.stop, self.efforts.stop + self.signal_lags * self.signals)

    @property
    def width(self) -> int:
        return self.measured.stop

    @property
    def past_drives(self) -> int:
        """How many efforts before the present one the state must hold."""
        return self.delay + self.drive_lags - 1

    def at_rest(
        self, temperatures_c: Iterable[float], efforts: Iterable[float], signals: Iterable[float]
    ) -> list[float]:
        """The regressor when these have not changed."""
        lagged = [*temperatures_c] * self.lags + [*efforts] * self.drive_lags
        return lagged + [*signals] * self.signal_lags


class Tuning(Struct, frozen=True, kw_only=True):
    """The MPC's and the estimator's settings. `name` is a field's key in bundle.json."""

    horizon: Steps = 30
    """Periods, counted from the end of the dead time."""
    move_weight_c: MoveWeight = field(default=1.0, name="move_c")
    """λ: the tracking error that costs as much as a unit change of effort."""
    lead: Modest = 0.0
    """The MPC controls the reading plus this many periods of its slope, since a probe lags."""
    step_std: Modest = field(default=0.01, name="drift")
    """The standard deviation of the load's step in each period, in efforts per °C of noise."""
    impulse_std: Modest = field(default=0.0, name="jolt")
    """The same for a load that lasts one period."""
    quiet_share: Annotated[float, Meta(gt=0, le=1)] = 0.2
    """The share of both that is assumed for the low gain."""
    innovation_threshold_c: NonNegative = field(default=0.0, name="lean_c")
    """The estimator uses its high gain while the innovations' moving average is this large."""
    averaging_periods: Annotated[float, Meta(ge=1, le=1e3)] = field(default=1.0, name="memory")
    """The time constant of that average."""


class Inner(Struct, frozen=True, kw_only=True):
    """An inner sensor's reading x, from the efforts u with no dead time and the zones' readings y.

    x(k+1) = own·[x(k), x(k-1)] + efforts·[u(k), u(k-1)] + zones·y(k) + ambient·ambient(k) + bias
    """

    zone: Annotated[int, Meta(ge=0)]
    own: tuple[Finite, Finite]
    efforts: tuple[list[Finite], list[Finite]]
    zones: list[Finite]
    ambient: Finite
    bias: Finite
    error_c: NonNegative
    """The RMS error of its forecasts in training."""


class Noise(Struct, frozen=True, kw_only=True):
    """What disturbs a zone, in standard deviations of its reading's noise.

    Each row is an independent cause. It has that cause's effect on the change of temperature in
    each coming period, and the last effect lasts.
    """

    steady: Causes
    """Causes that act anew in every period."""
    initial: Causes
    """What is not known at the first reading."""


class Dynamics(Struct, frozen=True, kw_only=True):
    """A model's structure, actuator curves, linearisation and tuning. Its network is in a file."""

    layout: Layout
    curves: tuple[Curve, ...]
    jacobian: Matrix
    """With `bias`, the change of temperature in a period, linearised over the training data."""
    bias: list[float]
    noises: tuple[Noise, ...] = ()
    """Each zone's. A Kalman filter for them estimates a forecast's initial state."""
    observer: Matrix = []
    """The constant gain that does so in formats 1 and 2."""
    nudges: Matrix = []
    """For an outside network: the steps of the regressor over which its slopes are taken."""
    ambient_c: float = 0.0
    """The mean in training, which stands in when no ambient is given."""
    input_means: tuple[Finite, ...] = ()
    inners: tuple[Inner, ...] = ()
    structure: Structure = "narx"
    hidden_units: int = 0
    tuning: Tuning = Tuning()

    def __post_init__(self) -> None:
        layout, zones = self.layout, self.layout.zones
        by_zone = [part for inner in self.inners for part in (*inner.efforts, inner.zones)]
        causes = [part for noise in self.noises for part in (noise.steady, noise.initial)]
        if (
            list(map(len, self.jacobian)) != [layout.width] * zones
            or any(len(row) != layout.width for row in self.nudges)
            or len(self.noises) not in (0, zones)
            or len(self.observer) != (0 if self.noises else (layout.lags + 1) * zones)
            or len({len(row) for part in causes for row in part}) > 1
            or set(map(len, [self.curves, self.bias, *by_zone, *self.observer])) != {zones}
            or any(inner.zone >= zones for inner in self.inners)
            or len(self.input_means) != len(layout.inputs)
        ):
            raise ValueError("the model's matrices do not match its layout")

    @property
    def usual_signals(self) -> list[float]:
        """Each signal's mean in training, which stands in when it is not given."""
        return [self.ambient_c] * self.layout.ambient + [*self.input_means]


class Validation(Struct, frozen=True, kw_only=True):
    """RMS forecast errors over `horizon` periods, each by a model not trained on those samples."""

    samples: int
    horizon: int
    error_c: float
    worst_c: float | None = None
    """The error to allow for on fresh data within the trained range. It is new in format 3."""
    unquantized_c: float
    linear_c: float
    persistence_c: float
    """The error of forecasting that the temperature stays as it is."""
    response_error: float = 0.0
    """The standard error of the step response, as a share of it. It is new in format 3."""
    cautions: tuple[str, ...] = ()
    """Reasons to doubt that the model is fit for control, as sentences."""


class Margins(Struct, frozen=True, kw_only=True):
    """The MPC's loop, with no constraint active, around one temperature."""

    temperature_c: float
    poles: list[tuple[float, float]]
    """The slowest few, as real and imaginary parts."""
    peak_sensitivity: float
    gain_margin: float
    """The factor by which the gain may rise, up to 20."""
    gain_reduction_margin: float | None = None
    """The factor by which it may fall, up to 20. None in a bundle that does not record it."""
    delay_margin_s: float
    lyapunov: bool
    """Whether the quadratic Lyapunov candidate, common to all temperatures, decreases here."""


class Symbols(Struct, frozen=True, kw_only=True):
    """A symbolic controller's alphabets, orders and graph of outputs."""

    inputs: Annotated[list[str], Meta(min_length=2, max_length=MAX_SYMBOLS)]
    outputs: Annotated[list[str], Meta(min_length=2, max_length=MAX_SYMBOLS)]
    past: Annotated[int, Meta(ge=0, le=MAX_ORDER)]
    """The earlier outputs, and the inputs, that the classifier sees."""
    ahead: Annotated[int, Meta(ge=1, le=MAX_ORDER)]
    edges: list[tuple[str, str]]
    """The outputs that border each other."""
    holdable: list[str]


class Choices(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the user has fixed, and adaptation keeps to. None is automatic."""

    hidden: Annotated[int, Meta(ge=0, le=MAX_HIDDEN)] | None = None
    int8: bool = True
    horizon: Steps | None = None
    move_weight_c: MoveWeight | None = None


AUTOMATIC = Choices()


class OutsideNetwork(Struct, frozen=True):
    """One that was trained elsewhere, with what its user said that its inputs and outputs are."""

    name: str
    rows: str
    gives: str


class Origin(Struct, frozen=True):
    """Where the data came from. A bundle of kind "simulation" is refused on hardware."""

    kind: Literal["log", "hardware", "simulation", "datasheet"]
    sources: tuple[str, ...] = ()


class Manifest(Struct, frozen=True, kw_only=True, omit_defaults=True):
    format: int
    origin: Origin
    period_s: Positive
    zones: Annotated[tuple[ZoneEntry, ...], Meta(min_length=1, max_length=MAX_ZONES)]
    model: Dynamics | None = None
    linear_model: Dynamics | None = None
    power: Power | None = None
    symbols: Symbols | None = None
    choices: Choices = AUTOMATIC
    outside: OutsideNetwork | None = None
    validation: Validation | None = None
    stability: tuple[Margins, ...] = ()
    adapted_from: str | None = None
    """The identity of the bundle that online adaptation started from."""
    checksums: dict[str, str] = {}
    """The SHA-256 of each other file, by name. Saving fills it in."""

    def __post_init__(self) -> None:
        if self.power and any(draw.zone >= len(self.zones) for draw in self.power.draws):
            raise ValueError("the power model names a zone that the bundle does not have")
