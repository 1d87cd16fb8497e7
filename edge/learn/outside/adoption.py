"""Check a network against a log, and derive what the laws need beside it, as for our own."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs
from scipy import linalg
from threadpoolctl import threadpool_limits

from edge.arrays import Floats
from edge.errors import InputError
from edge.learn.assembly import assemble
from edge.learn.design import Designer, Trust
from edge.learn.fit import Fitted
from edge.learn.inner import fit_inners
from edge.learn.outside.diagnosis import check_meaning
from edge.learn.outside.graph import Outside
from edge.learn.outside.meaning import Meaning, as_text
from edge.learn.period import on_a_divisor_of
from edge.learn.pilot import fit_pilot
from edge.learn.power import fit_power
from edge.learn.record import Record
from edge.learn.refusals import check_length, check_records
from edge.learn.samples import Samples
from edge.learn.scoring import Forecasts, Trial
from edge.learn.selection import candidates
from edge.learn.stability import stability_report
from edge.learn.validation import WEAK_SKILL, validate
from edge.model.bundle import Bundle
from edge.model.linearization import slopes_along
from edge.model.manifest import (
    AMBIENT,
    FORMAT,
    MAX_LAGS,
    Choices,
    Curve,
    Dynamics,
    Layout,
    Manifest,
    Noise,
    Origin,
    OutsideNetwork,
    ZoneEntry,
)
from edge.model.predictor import FILE_NAME, Predictor
from edge.model.rollout import Predict
from edge.model.state_space import StateSpace

NUDGE = 0.2
"""In standard deviations of the log's rows. It spans many int8 steps, and stays among the data."""
MEAN_ROWS = 1000
IMPULSE_STDS, STEP_STDS = (0.03, 0.3, 3.0), (0.001, 0.01, 0.1, 1.0)
"""The disturbances that are tried for the forecast's filter, in the reading's noise."""
UNKNOWN_STD = 100.0
LOAD_STEPS = 100
"""At the first reading, the load has wandered for so many periods."""


def adopt(
    network: bytes,
    described: OutsideNetwork,
    records: Sequence[Record],
    zones: Sequence[ZoneEntry],
    origin: Origin,
    *,
    period_s: float | None = None,
    choices: Choices,
    advance: Callable[[], object] = lambda: None,
) -> Fitted:
    """The period is the log's, unless it is given. Raises InputError, with the cause."""
    if choices.hidden is not None or not choices.int8:
        raise InputError("A network is used as it is. Leave out --hidden and --float.")
    check_records(records, origin)
    meaning = Meaning.parse(described.rows, described.gives, len(zones), [*records[0].signals])
    outside = _matching(Outside(network), meaning)
    power, period_s = fit_power(records), period_s or records[0].period_s
    records = on_a_divisor_of(period_s, [_with_only(meaning.signals, each) for each in records])
    check_length(records, factor := round(period_s / records[0].period_s), origin)
    with threadpool_limits(1):
        check_meaning(outside.bare(), meaning, max(records, key=len), factor)
        advance()
        trial, simplest = fit_pilot(records, zones, origin, "narx", period_s)
        two_linear = itertools.islice(candidates(trial, simplest, "narx"), 2)
        linear = min(two_linear, key=lambda each: each.score)
        advance()
        graph, samples = outside.as_predictor(meaning), trial.samples
        predict, nudges = Predictor(graph), _nudges(meaning, samples)
        dynamics, forecasts = _with_filter(
            _linearised(predict, nudges, meaning, samples), predict, trial
        )
        _check_skill(forecasts, outside, meaning)
        _check_physics(dynamics)
        advance()
        own = validate(linear, linear, origin)
        error_c, best_c = forecasts.error_c, min(forecasts.error_c, own.error_c)
        designer = Designer(samples, zones, max(each.noise_c for each in linear.models), choices)
        thinned = [record.thinned(factor) for record in records]

        def tuned(model: Dynamics, model_c: float) -> Dynamics:
            excess_c = math.sqrt(model_c**2 - best_c**2)
            trust = Trust(best_c, own.persistence_c, own.response_error, excess_c)
            inners = fit_inners(thinned, model.curves)
            return structs.replace(designer.tuned(model, trust), inners=inners)

        dynamics = tuned(dynamics, error_c)
        manifest = Manifest(
            format=FORMAT,
            origin=origin,
            period_s=samples.period_s,
            zones=designer.zone_entries(dynamics),
            model=dynamics,
            linear_model=tuned(assemble(linear.models).dynamics, own.error_c),
            power=power,
            choices=choices,
            outside=structs.replace(
                described, rows=as_text(meaning.rows), gives=as_text(meaning.gives)
            ),
            validation=structs.replace(
                own, error_c=error_c, worst_c=forecasts.worst_c, unquantized_c=error_c
            ),
            stability=stability_report(predict, dynamics, samples),
        )
    return Fitted(Bundle(manifest, {FILE_NAME: graph}), forecasts, linear.held_out)


def _matching(outside: Outside, meaning: Meaning) -> Outside:
    for option, what, count, named in (
        ("--rows", "input", outside.width, meaning.rows),
        ("--gives", "output", outside.outputs, meaning.gives),
    ):
        if count != len(named):
            raise InputError(
                f'The network has {count} {what}(s), and {option} "{as_text(named)}" names '
                f"{len(named)}. Say what each one is."
            )
    return outside


def _with_only(signals: Sequence[str], record: Record) -> Record:
    """So that the linear rival knows no more than the network does."""
    inputs = {name: record.signals[name] for name in signals}
    return replace(record, ambients_c=inputs.pop(AMBIENT, None), inputs=inputs)


def _nudges(meaning: Meaning, samples: Samples) -> Floats:
    """Along the principal axes of the log's regressors, in the columns that the network reads.

    Successive temperatures nearly agree, so a nudge of one alone would leave all that it has seen.
    """
    weights = np.vstack([meaning.on_regressor(part)[0] for part in (meaning.rows, meaning.gives)])
    read = np.union1d(weights.nonzero()[1], range(meaning.zones))  # a change is from y(k)
    covariance = np.cov(samples.regressors(meaning.layout)[:, read].T)
    stds = np.sqrt(covariance.diagonal()).clip(1e-2)
    variances, axes = linalg.eigh(covariance / np.outer(stds, stds))
    return NUDGE * (np.sqrt(variances.clip(1e-6)) * axes).T * stds @ np.eye(weights.shape[1])[read]


def _linearised(predict: Predict, nudges: Floats, meaning: Meaning, samples: Samples) -> Dynamics:
    """By its mean slopes over the log. Any curve of the actuator is within the network."""
    layout, usual = meaning.layout, samples.signals.mean(axis=0)
    rows = samples.regressors(layout)[:: math.ceil(len(samples) / MEAN_ROWS)]
    jacobian = slopes_along(predict, rows, nudges)
    if not np.isfinite(jacobian).all():
        raise InputError("For some rows of this log, the network's output is not a number.")
    knots = tuple(samples.knots.tolist())
    return Dynamics(
        layout=layout,
        curves=(Curve(knots, knots),) * layout.zones,
        jacobian=jacobian.tolist(),
        bias=(predict(rows) - rows @ jacobian.T).mean(axis=0).tolist(),
        noises=_noises(1.0, 1.0, layout),
        nudges=nudges.tolist(),
        ambient_c=float(usual[0]) if layout.ambient else 0.0,
        input_means=tuple(usual[layout.ambient :].tolist()),
    )


def _noises(impulse_std: float, step_std: float, layout: Layout) -> tuple[Noise, ...]:
    """Loads that last one period, and loads that stay.

    What came before the first reading is unknown, and acts for as long as the regressor holds it.
    """
    impulses = np.eye(min(max(layout.past_drives, layout.lags) + 1, MAX_LAGS))
    step = np.ones(len(impulses))
    steady = np.array([impulse_std * impulses[0], step_std * step])
    initial = np.vstack([UNKNOWN_STD * impulses[:-1], LOAD_STEPS**0.5 * step_std * step])
    return (Noise(steady=steady.tolist(), initial=initial.tolist()),) * layout.zones


def _with_filter(dynamics: Dynamics, predict: Predict, trial: Trial) -> tuple[Dynamics, Forecasts]:
    """With the disturbances under which it forecasts best."""
    models = [
        structs.replace(dynamics, noises=_noises(*stds, dynamics.layout))
        for stds in itertools.product(IMPULSE_STDS, STEP_STDS)
    ]
    scored = [(model, trial.forecast([(model, predict)])) for model in models]
    return min(scored, key=lambda pair: pair[1].error_c)


def _check_skill(forecasts: Forecasts, outside: Outside, meaning: Meaning) -> None:
    trial = forecasts.trial
    if forecasts.error_c <= WEAK_SKILL * trial.unchanged.error_c:
        return
    advice = "Check --rows, --gives and --period, with any scaling that it was trained with."
    step_c = outside.output_step / np.abs(meaning.coming).max()
    if step_c > (usual_c := np.median(np.abs(np.diff(trial.samples.temperatures_c, axis=0)))):
        advice += (
            f" Its int8 output has steps of {step_c:.2g} °C, and a period's usual change is "
            f"{usual_c:.2g}: train it on differences, such as y(k+1) - y(k)."
        )
    raise InputError(
        f"Over {trial.horizon} periods the network is off by {forecasts.error_c:.3g} °C on this "
        f"log, and expecting no change by {trial.unchanged.error_c:.3g}. {advice}"
    )


def _check_physics(dynamics: Dynamics) -> None:
    system = StateSpace(dynamics.layout, np.array(dynamics.jacobian))
    if (system.input_gain.diagonal() <= 0).any():
        raise InputError("In the network, more drive makes it colder. A positive drive must heat.")
    if (pole := np.abs(system.poles()).max()) >= 1:
        raise InputError(
            f"Under a steady drive the network never settles: it has a pole at {pole:.4f}. Train "
            "it on longer holds, or at a longer period."
        )
