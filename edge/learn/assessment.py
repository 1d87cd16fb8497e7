"""Grade a model's figures against their good ranges, and give a verdict in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

from edge.learn.plots import time_unit
from edge.learn.skill import MORE_DATA, SAME_ERROR, WEAK_SKILL
from edge.learn.tuning import (
    GOOD_MODEL,
    LAG_AS_DELAY,
    MISMATCH,
    MISMATCHED_PEAK,
    MPC_PEAK,
)
from edge.model.manifest import Manifest, Validation

GOOD_GAIN_MARGIN = 1.5
"""About what `MPC_PEAK` implies, Ms/(Ms - 1)."""
GOOD_TIME_CONSTANTS = 3
"""A step has then come within 5 % of its end, so the steady gain is seen and not extrapolated."""

_GENTLE = "Watch the first run for swinging. If it swings, use the law `pid` or `adaptive`."


class Grade(IntEnum):
    UNKNOWN = -1
    """For a figure that is worked out from a model that cannot be trusted."""
    GOOD = 0
    FAIR = 1
    POOR = 2


@dataclass(frozen=True)
class Finding:
    name: str
    value: str
    good_range: str
    grade: Grade
    meaning: str
    advice: str
    """For a grade other than good."""


@dataclass(frozen=True)
class Assessment:
    findings: list[Finding]
    cautions: tuple[str, ...]
    """The fit's own, which `fit` also prints."""

    @property
    def grade(self) -> Grade:
        return Grade.POOR if self.cautions else max(finding.grade for finding in self.findings)

    @property
    def advice(self) -> list[str]:
        worst_first = sorted(self.findings, key=lambda finding: -finding.grade)
        mends = [finding.advice for finding in worst_first if finding.grade > Grade.GOOD]
        return list(dict.fromkeys([*self.cautions, *mends]))


def assess(manifest: Manifest, duration_s: float) -> Assessment:
    """`duration_s` is that of the data."""
    assert manifest.validation
    cautions = manifest.validation.cautions
    derived = [*_coverage(manifest, duration_s), *_margins(manifest)]
    if cautions:
        derived = [replace(finding, grade=Grade.UNKNOWN) for finding in derived]
    return Assessment([*_forecasts(manifest, manifest.validation), *derived], cautions)


def spoken(span_s: float) -> str:
    unit, unit_s = time_unit(span_s)
    return f"{span_s / unit_s:.3g} {unit}"


def _at_most(value: float, good: float, fair: float = float("inf")) -> Grade:
    return Grade.GOOD if value <= good else Grade.FAIR if value <= fair else Grade.POOR


def _forecasts(manifest: Manifest, errors: Validation) -> Iterator[Finding]:
    share = errors.error_c / max(errors.persistence_c, 1e-9)
    yield Finding(
        "Forecast error",
        f"{errors.error_c:.2g} °C, {share:.0%} of the change",
        f"up to {GOOD_MODEL:.0%}; poor above {WEAK_SKILL:.0%}",
        _at_most(share, GOOD_MODEL, WEAK_SKILL),
        f"How far it is off, looking up to {spoken(errors.horizon * manifest.period_s)} ahead on "
        f"{errors.samples:,} samples that were set aside for this. In that time the temperature "
        f"itself changed by {errors.persistence_c:.2g} °C.",
        MORE_DATA,
    )
    if manifest.model and manifest.model.hidden_units:
        ratio = errors.error_c / max(errors.linear_c, 1e-9)
        yield Finding(
            "Beside a linear model",
            f"{ratio:.2f} times its error",
            f"up to {SAME_ERROR}",
            _at_most(ratio, SAME_ERROR),
            "A neural network should forecast better than the simplest model does.",
            "The network adds nothing here. Use the law `linear-mpc`, or record for longer.",
        )
        ratio = errors.error_c / max(errors.unquantized_c, 1e-9)
        yield Finding(
            "Cost of 8-bit numbers",
            f"{ratio:.2f} times the error",
            f"up to {SAME_ERROR}",
            _at_most(ratio, SAME_ERROR),
            "The network is stored with less precision, so that it runs quickly.",
            "Rounding costs accuracy. Learn over only the range of temperatures that you use.",
        )


def _coverage(manifest: Manifest, duration_s: float) -> Iterator[Finding]:
    slowest_s = max(zone.response.time_constant_s for zone in manifest.zones if zone.response)
    yield Finding(
        "Length of the data",
        f"{duration_s / slowest_s:.1f} time constants",
        f"{GOOD_TIME_CONSTANTS} or more",
        _at_most(GOOD_TIME_CONSTANTS * slowest_s, duration_s),
        f"It lasts {spoken(duration_s)}. Short data does not show where the temperature settles.",
        MORE_DATA,
    )


def _margins(manifest: Manifest) -> Iterator[Finding]:
    """Each at the temperature where it is worst."""
    points = manifest.stability
    gain = min(min(p.gain_margin, p.gain_reduction_margin or p.gain_margin) for p in points)
    yield Finding(
        "Gain margin",
        f"{gain:.1f} times",
        f"{GOOD_GAIN_MARGIN} or more; poor under {1 + MISMATCH}",
        _at_most(-gain, -GOOD_GAIN_MARGIN, -1 - MISMATCH),
        "How much more or less strongly the rig may react, as with another load, before the "
        "temperature swings.",
        _GENTLE,
    )
    delay_s = min(point.delay_margin_s for point in points)
    lag_s = min(zone.response.lag_s for zone in manifest.zones if zone.response)
    needed_s = MISMATCH * LAG_AS_DELAY * lag_s
    yield Finding(
        "Delay margin",
        spoken(delay_s),
        f"{spoken(needed_s)} or more",
        _at_most(needed_s, delay_s),
        "How much later the rig may react, as with a probe that is moved, before it swings.",
        _GENTLE,
    )
    peak = max(point.peak_sensitivity for point in points)
    yield Finding(
        "Peak sensitivity",
        f"{peak:.1f}",
        f"up to {MPC_PEAK}; poor above {MISMATCHED_PEAK}",
        _at_most(round(peak, 1), MPC_PEAK, MISMATCHED_PEAK),
        "The most by which control can enlarge a disturbance that comes at the worst rhythm.",
        _GENTLE,
    )
