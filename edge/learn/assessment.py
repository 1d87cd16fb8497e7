"""Grade a model's figures against their good ranges, and give a verdict in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

from edge.learn.plots import time_unit
from edge.learn.refusals import remedy
from edge.learn.tuning import LAG_AS_DELAY, MISMATCH, MISMATCHED_PEAK
from edge.learn.validation import WEAK_SKILL
from edge.model.manifest import Manifest, Validation

GOOD_SKILL = 0.1
"""A forecast error up to this share of the change leaves control little to correct."""
SAME_ERROR = 1.15
"""Held-out errors within this ratio cannot be told apart on a few forecasts."""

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
        least = Grade.FAIR if self.cautions else Grade.GOOD
        return max(least, *(finding.grade for finding in self.findings))

    @property
    def advice(self) -> list[str]:
        worst_first = sorted(self.findings, key=lambda finding: -finding.grade)
        mends = [finding.advice for finding in worst_first if finding.grade > Grade.GOOD]
        return list(dict.fromkeys([*self.cautions, *mends]))


def assess(manifest: Manifest) -> Assessment:
    assert manifest.validation
    measured, derived = list(_forecasts(manifest, manifest.validation)), list(_margins(manifest))
    if any(finding.grade == Grade.POOR for finding in measured):
        derived = [replace(finding, grade=Grade.UNKNOWN) for finding in derived]
    return Assessment([*measured, *derived], manifest.validation.cautions)


def spoken(span_s: float) -> str:
    unit, unit_s = time_unit(span_s)
    return f"{span_s / unit_s:.3g} {unit}"


def _at_most(value: float, good: float, fair: float = float("inf")) -> Grade:
    return Grade.GOOD if value <= good else Grade.FAIR if value <= fair else Grade.POOR


def _forecasts(manifest: Manifest, errors: Validation) -> Iterator[Finding]:
    more = remedy(
        manifest.origin, "Log larger changes, and what else warms the zone as an --input."
    )
    share = errors.error_c / errors.persistence_c
    yield Finding(
        "Forecast error",
        f"{errors.error_c:.2g} °C, {share:.0%} of the change",
        f"up to {GOOD_SKILL:.0%}; poor above {WEAK_SKILL:.0%}",
        _at_most(share, GOOD_SKILL, WEAK_SKILL),
        f"How far it is off, looking up to {spoken(errors.horizon * manifest.period_s)} ahead on "
        "each part of the data after learning from the rest. In that time the temperature itself "
        f"changed by {errors.persistence_c:.2g} °C.",
        more,
    )
    yield Finding(
        "Doubt about the drive",
        f"{errors.response_error:.0%}",
        f"up to {MISMATCH / 2:.0%}; poor above {MISMATCH:.0%}",
        _at_most(errors.response_error, MISMATCH / 2, MISMATCH),
        "How far the data leaves open how soon and how strongly the drive acts.",
        more,
    )
    if manifest.outside or (manifest.model and manifest.model.hidden_units):
        ratio = errors.error_c / errors.linear_c
        yield Finding(
            "Beside a linear model",
            f"{ratio:.2f} times its error",
            f"up to {SAME_ERROR}",
            _at_most(ratio, SAME_ERROR),
            "A neural network should forecast better than the simplest model does.",
            "The network adds nothing here. Use the law `linear-mpc`.",
        )
    if manifest.model and manifest.model.hidden_units and manifest.choices.int8:
        ratio = errors.error_c / errors.unquantized_c
        yield Finding(
            "Cost of 8-bit numbers",
            f"{ratio:.2f} times the error",
            f"up to {SAME_ERROR}",
            _at_most(ratio, SAME_ERROR),
            "The network is stored with less precision, so that it runs quickly.",
            "Rounding costs accuracy. Learn over only the range of temperatures that you use.",
        )


def _margins(manifest: Manifest) -> Iterator[Finding]:
    """Each at the temperature where it is worst."""
    points = manifest.stability
    gain = min(min(p.gain_margin, p.gain_reduction_margin or p.gain_margin) for p in points)
    yield Finding(
        "Gain margin",
        f"{gain:.1f} times",
        f"{1 / (1 - MISMATCH):.1f} or more; poor under {1 + MISMATCH}",
        _at_most(-gain, -1 / (1 - MISMATCH), -1 - MISMATCH),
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
        f"up to {1 / MISMATCH:.1f}; poor above {MISMATCHED_PEAK}",
        _at_most(round(peak, 1), 1 / MISMATCH, MISMATCHED_PEAK),
        "The most by which control can enlarge a disturbance that comes at the worst rhythm.",
        _GENTLE,
    )
