"""The fast routines of training, each against a plain oracle."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, signal

from edge.learn import family
from edge.learn.assembly import assemble
from edge.learn.chain import chain_of
from edge.learn.innovations import Filter
from edge.learn.record import Record
from edge.learn.samples import knots_of, samples_of
from edge.learn.scoring import FOLDS, Trial
from edge.learn.selection import candidates
from edge.learn.train import train, train_in_stages
from edge.learn.zone_model import ZoneData
from tests.learn.rigs import ZONES, logged

KNOTS = knots_of(ZONES)
LOG_LAGS = st.tuples(st.floats(2, 7), st.floats(0, 4), st.floats(-1, 2))
LOG_SIZES = st.tuples(*[st.floats(-3, 3)] * 4)


@given(LOG_LAGS, LOG_SIZES)
def test_the_chain_is_its_lags_in_series(log_lags, log_sizes):
    chain, rises = chain_of(log_lags, log_sizes), np.ones(200)
    for lag, entry in zip(np.exp(log_lags)[::-1], chain.entries[::-1], strict=True):
        rises = signal.lfilter([1 - np.exp(-1 / lag)], [1, -np.exp(-1 / lag)], rises)
        assert signal.lfilter(entry, chain.denominator, np.ones(200)) == pytest.approx(rises)


@given(LOG_LAGS, LOG_SIZES)
def test_the_spectral_factor_is_stable_and_has_the_errors_spectrum(log_lags, log_sizes):
    chain, angles = chain_of(log_lags, log_sizes), np.geomspace(1e-3, 3, 30)

    def power(polynomial):
        return np.abs(signal.freqz(polynomial, worN=angles)[1]) ** 2

    causes = [*np.diff(chain.disturbances, prepend=0), np.convolve(chain.denominator, [1, -1])]
    factored = chain.innovation_std**2 * power(chain.spectral_factor)
    assert factored == pytest.approx(sum(map(power, causes)), rel=1e-3)
    assert np.abs(np.roots(chain.spectral_factor)).max() < 1


def test_the_filter_gives_the_exact_gaussian_likelihood_of_each_record():
    random, factor = np.random.default_rng(0), np.poly([0.9, 0.5, -0.2])
    samples = samples_of([logged(50), logged(25)], 1, KNOTS)
    unknowns, changes = random.normal(size=(2, 4)), random.normal(size=(75, 1))

    def quadratic_form(part):
        moving_average = linalg.convolution_matrix(factor, len(part))[: len(part)]
        starts = np.pad(np.diff(unknowns, prepend=0), [(0, 0), (0, len(part) - 4)])
        return part @ np.linalg.solve(moving_average @ moving_average.T + starts.T @ starts, part)

    residuals = Filter(samples, factor, unknowns)(changes)
    expected = quadratic_form(changes[:50, 0]) + quadratic_form(changes[50:, 0])
    assert np.sum(residuals**2) == pytest.approx(expected)


def coupled_models(structure):
    """Two zones with an ambient and an input, and every weight away from its start."""
    random, one, other = np.random.default_rng(0), logged(200), logged(200, seed=1)
    pair = Record(
        1,
        np.hstack([one.temperatures_c, other.temperatures_c]),
        np.hstack([one.drives, other.drives]),
        20 + random.normal(size=200),
        {"sun": random.random(200)},
    )
    samples, models = samples_of([pair[:120], pair[120:]], 1, KNOTS), []
    for zone in range(2):
        model = family.linear(structure, ZoneData(samples, zone), 60, 8, 3.4 + 2 * zone)
        model = family.with_network(family.with_curve(family.with_another_lag(model)), structure)
        stds = model.prior_std.flat()[model.free]
        models.append(model.moved(random.normal(0, 0.1, len(stds)) * stds))
    efforts = [model.heat.efforts[:, None] for model in models]
    return [replace(model, neighbours=efforts[1 - zone]) for zone, model in enumerate(models)]


@pytest.mark.parametrize("structure", ["narx", "sanarx"])
def test_the_jacobian_gives_the_gradient_of_finite_differences(structure):
    model = coupled_models(structure)[0]

    def cost(change):
        return np.sum(model.moved(change).residuals ** 2) / 2

    nudges = 1e-5 * np.eye(model.free.sum())
    gradient = [(cost(nudge) - cost(-nudge)) / 2e-5 for nudge in nudges]
    assert model.residuals @ model.jacobian() == pytest.approx(gradient, rel=0.02, abs=1e-3)


@pytest.mark.parametrize("structure", ["narx", "anarx", "sanarx"])
def test_the_assembled_predictor_is_the_equation_that_was_trained(structure):
    models = coupled_models(structure)
    (dynamics, network), samples = assemble(models, int8=False), models[0].data.samples
    layout, regressors = dynamics.layout, samples.regressors(dynamics.layout)
    efforts = samples.lagged(samples.efforts(dynamics.curves), layout.drive_lags, layout.delay)
    regressors[:, layout.efforts] = np.hstack(efforts)
    misses_c = np.diff(samples.temperatures_c, axis=0) - network(regressors)[:-1]
    errors_c = np.transpose([model._errors(model.equation) for model in models])[1:]
    assert misses_c[:119] == pytest.approx(errors_c[:119], abs=1e-9)


def test_each_forecast_is_scored_only_on_samples_that_its_fold_was_not_trained_on():
    numbered = replace(logged(), temperatures_c=np.arange(1200.0)[:, None])
    trial = Trial(samples_of([numbered[:700], numbered[700:]], 1, KNOTS), 30)
    for fold in range(FOLDS):
        targets = trial.targets_c[:, trial.folds == fold]
        rows = targets[np.isfinite(targets)].astype(int)
        assert len(set(rows)) > 250
        assert not trial.training(fold)[rows].any()


def test_cross_validation_matches_training_from_the_start_without_each_fold():
    trial = Trial(samples_of([logged(600)], 1, KNOTS), 30)
    start = family.linear("narx", ZoneData(trial.samples, 0), 50, 5, 3)
    quick = next(candidates(trial, [train_in_stages(start)], "narx")).held_out
    calm = start.with_weights(log_disturbances=np.full(4, -3.0)).with_fixed("log_disturbances")
    afresh = [assemble([train(calm, 60, trial.training(fold)).model]) for fold in range(FOLDS)]
    assert quick.error_c == pytest.approx(trial.forecast(afresh).error_c, rel=0.15)
