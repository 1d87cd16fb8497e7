import numpy as np
import pytest

from edge.config.rig_file import load_rig
from edge.control.law import Reading, Reference, Status
from edge.control.policy import Policy
from edge.errors import InputError
from tests.rigs import ROOT, write_rig

gymnasium = pytest.importorskip("gymnasium")
from gymnasium.utils.env_checker import check_env  # noqa: E402

from firmware_sim.gym import RigEnv  # noqa: E402

COIL = ROOT / "deploy/examples/coil.toml"
LAW = """
import numpy as np
from edge.control.policy import Policy

def Learned(zones, bundle):
    return Policy(zones, lambda seen: np.dot({}, seen), period_s=3)
"""


def episode(env, act, **reset):
    seen, rows, over = env.reset(**reset)[0], [], False
    while not over:
        seen, reward, terminated, truncated, info = env.step(np.ravel(act(seen)))
        rows.append((reward, info["true_c"], terminated, *seen))
        over = terminated or truncated
    return np.array(rows)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["heater", "tec", "room"])
def test_it_passes_check_env(tmp_path, kind):
    check_env(gymnasium.make("thermedge/Rig-v0", rig=write_rig(tmp_path, kind)).unwrapped)


def test_a_seed_fixes_the_setpoint_and_the_noise():
    env = RigEnv(COIL)
    first, other, again = (episode(env, lambda _: 0.5, seed=seed) for seed in (1, 2, 1))
    assert (first == again).all() and len(first) == 8 * 90 / 3
    assert (first[:, 1] == other[:, 1]).all() and (first[:, 3:5] != other[:, 3:5]).all()


def test_passing_a_limit_ends_an_episode_and_bad_input_is_named(tmp_path):
    env = RigEnv(write_rig(tmp_path, zone={"max_c": 60}, programs=[]), setpoint_c=50)
    *_, (_, before_c, *_), (_, true_c, terminated, *_) = episode(env, lambda _: 7)
    assert terminated and before_c <= 60 < true_c
    with pytest.raises(InputError, match="outside"):
        env.reset(options={"setpoint_c": 70})
    with pytest.raises(InputError, match="NaN"):
        env.step([np.nan])


def test_a_plug_keeps_its_minimum_times():
    env = RigEnv(ROOT / "deploy/examples/plug-room.toml", period_s=10)
    applied = episode(env, lambda _: 0.3, seed=0)[:, 5]
    edges = np.flatnonzero(np.diff(applied > 0.5))
    assert applied.mean() == pytest.approx(0.3, abs=0.02) and np.diff(edges).min() >= 6


def test_a_law_sees_what_the_environment_showed():
    env, seen = RigEnv(COIL, setpoint_c=35), []
    (zone,) = zones = load_rig(COIL).law_zones()
    law = Policy(zones, lambda observation: seen.append(observation) or 0.25, env.period_s)
    shown = [env.reset(seed=0)[0], *(env.step([0.25])[0] for _ in range(20))]
    for k, observation in enumerate(shown):
        reading_c = 35 - observation[1] * (zone.max_c - zone.min_c) / 2
        law.update(3 * k, [Reading("main", 3 * k, reading_c)], [0.25 * (k > 0)], [Reference(35)])
    assert np.array(seen) == pytest.approx(np.array(shown), abs=1e-6)
    assert law.update(2e9, [], [0.25], [Reference(35)]) == ((0,), Status.BLIND)


def test_a_trained_policy_runs_under_the_guards(tmp_path, start):
    env = RigEnv(write_rig(tmp_path, sim={"noise_c": 0}), setpoint_c=80, episode_s=300)
    trials = np.random.default_rng(0).normal(0, 10, (30, 9)) * [0, 1, 0, 1, 0, 1, 0, 1, 0]
    best = max(trials, key=lambda weights: episode(env, weights.dot)[:, 0].sum())

    def play(weights, duration_s):
        (tmp_path / "mine.py").write_text(LAW.format(weights))
        rig = start(
            "heater", 80, sim={"noise_c": 0}, control={"law": f"{tmp_path}/mine.py:Learned"}
        )
        return [moment.true_c for moment in rig.play(duration_s)], rig.service.state.fault

    true_c, fault = play(best.tolist(), 300)
    assert fault is None and true_c[-1] == pytest.approx(80, abs=4)
    assert true_c[-1] == pytest.approx(episode(env, best.dot)[-1, 1], abs=0.3)
    full_drive = np.array([1e3, *[0] * 8])
    assert episode(RigEnv(tmp_path / "rig.toml", 80), full_drive.dot)[-1, 2], "it passes max_c"
    assert max(play(full_drive.tolist(), 900)[0]) < 115
