"""Thousands of closed loops as one NumPy batch, and what each costs."""

import itertools
from collections import deque
from collections.abc import Callable

import numpy as np

from edge.arrays import Floats
from edge.learn.gains.problem import LOAD_STEP, TOLERANCES, Problem
from edge.model.ensemble import gains_from_logs

LOAD_AT = 0.6
OVERSHOOT_WEIGHT, TRAVEL_WEIGHT = 1.0, 1.5
BATCH = 8192
"""Larger batches fall out of the processor's cache."""

NOMINAL = np.ones(4)
LEAST_DAMPED = 1 + TOLERANCES * [[1, -1, 1, 0], [1, -1, -1, 0]]
"""A strong module on a light block, with a slow probe and a quick one."""
CORNERS = 1 + TOLERANCES * np.array(list(itertools.product((-1, 1), repeat=4)))

Control = Callable[[Floats, Floats], Floats]
"""From readings and setpoints to drives."""
Controller = Callable[[Floats, Floats], Control]
"""From the starting temperatures and the drives that hold them."""


def batch_pid(problem: Problem, logs: Floats) -> Controller:
    """`edge.control.pid.Pid` on arrays."""
    kp, ki, kd, filter_s = (gain.astype(np.float32) for gain in gains_from_logs(logs))
    period_s, low, high = problem.period_s, problem.min_drive, problem.max_drive
    filter_pole, derivative_gain, ki = (
        filter_s / (filter_s + period_s),
        kd / (filter_s + period_s),
        ki * period_s,
    )

    def start(last_c: Floats, integral: Floats) -> Control:
        derivative = np.zeros_like(last_c)

        def control(readings_c: Floats, setpoints_c: Floats) -> Floats:
            nonlocal last_c, integral, derivative
            derivative, last_c = (
                filter_pole * derivative + derivative_gain * (readings_c - last_c),
                readings_c,
            )
            errors_c = setpoints_c - readings_c
            pd_terms = kp * errors_c - derivative
            least, most = (
                np.minimum(low - pd_terms, integral),
                np.maximum(high - pd_terms, integral),
            )
            integral = np.minimum(np.maximum(integral + ki * errors_c, least), most).clip(low, high)
            return (pd_terms + integral).clip(low, high)

        return control

    return start


def with_start(problem: Problem, scenarios: Floats) -> Floats:
    """Append the equilibrium drive and sink temperature at each scenario's start."""
    _, starts_c, ambients_c, loads = scenarios.T
    drives = problem.holding_drives(starts_c, ambients_c, loads)
    return np.column_stack(
        [scenarios, drives, problem.physics.steady_sink_c(drives, starts_c, ambients_c)]
    )


def simulate(
    problem: Problem, rows: Floats, plants: Floats, controller: Controller
) -> tuple[Floats, Floats]:
    """Each row's cost, and its residual oscillation. `rows` come from `with_start`.

    A step of the setpoint comes first, then a step of load. The cost is in "Tuning" in
    docs/theory.md. The oscillation is the error's total variation less its net change, over the
    last tenth of the run, in units of the error that the load causes in one lag.
    """
    physics, period_s = problem.physics, problem.period_s
    setpoints_c, block_c, ambients_c, loads, drives, sink_c = np.array(
        rows.T, np.float32, order="C"
    )
    strength, capacity, lags, sink_factor = np.array(
        np.broadcast_to(plants, (len(rows), 4)).T, np.float32
    )
    steps = round(problem.duration_s / period_s)
    load_at, load_step = round(LOAD_AT * steps), LOAD_STEP * problem.authority
    noises_c = np.random.default_rng(0).normal(0, problem.noise_c, steps).tolist()
    warming = period_s / (physics.capacity * capacity)
    probe_gain = -np.expm1(-period_s / (physics.sensor_lag_s * lags + 1e-9))
    sizes_c = np.maximum(np.abs(setpoints_c - block_c), 0.05 * np.ptp(problem.range_c))
    directions = np.sign(setpoints_c - block_c)
    drives = drives / strength
    control, probes_c = controller(block_c, drives), block_c
    delay_line = deque([drives] * round(physics.delay_s / period_s))
    errors_c = np.zeros((2, len(rows)), np.float32)
    overshoots_c, travel, variation_c, net_change_c = np.zeros((4, len(rows)), np.float32)

    for step, noise_c in enumerate(noises_c):
        loads = loads + load_step if step == load_at else loads
        last, drives = drives, control(probes_c + noise_c, setpoints_c)
        delay_line.append(drives)
        heat, sink_c_per_s = physics.flows(
            strength * delay_line.popleft(), block_c, sink_c, ambients_c, sink_factor
        )
        risen_c = warming * (heat + loads)
        probes_c = probes_c + probe_gain * (block_c + risen_c / 2 - probes_c)
        block_c, sink_c = block_c + risen_c, sink_c + period_s * sink_c_per_s
        error_c = block_c - setpoints_c
        errors_c[int(step >= load_at)] += np.abs(error_c)
        travel += np.abs(drives - last)
        if step < load_at:
            np.maximum(overshoots_c, directions * error_c, out=overshoots_c)
        elif step > steps - steps // 10:
            variation_c += np.abs(risen_c)
            net_change_c += risen_c

    load_error_c = load_step * problem.lag_s / physics.capacity
    costs = (
        errors_c[0] / (load_at * sizes_c)
        + errors_c[1] / ((steps - load_at) * load_error_c)
        + OVERSHOOT_WEIGHT * overshoots_c / sizes_c
        + TRAVEL_WEIGHT * travel / (steps * (problem.max_drive - problem.min_drive))
    )
    oscillation_c = variation_c - np.abs(net_change_c)
    return np.nan_to_num(costs, nan=1e6).astype(float), oscillation_c / load_error_c


def pid_costs(problem: Problem, rows: Floats, plants: Floats, logs: Floats) -> Floats:
    """One cost for each of `rows`, with the plant and the gains in the same place."""
    plants = np.broadcast_to(plants, (len(rows), 4))
    parts = np.array_split(np.arange(len(rows)), len(rows) // BATCH + 1)
    return np.concatenate(
        [simulate(problem, rows[p], plants[p], batch_pid(problem, logs[p]))[0] for p in parts]
    )
