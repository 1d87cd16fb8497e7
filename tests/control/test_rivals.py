"""The rivals and the varied rigs, against python-control and a heat balance."""

import json

import control
import numpy as np
import pytest
from click.testing import CliRunner

from edge.cli import compare
from edge.cli.init import template
from edge.model.manifest import PidGains
from firmware_sim.bench import Bench, Case
from firmware_sim.compare.rivals import relay_test, tyreus_luyben
from firmware_sim.compare.robust_pid import WeightedPid, robust_gains
from firmware_sim.compare.trial import run_trial
from firmware_sim.compare.varied import varied_rig
from firmware_sim.plants import Network

LINEAR = Case(
    plant="network",
    parameters={"masses_j_per_k": [100], "delay_s": 5, "sensor_lag_s": 10, "max_step_s": 0.1},
    step_c=0.001,
    noise_c=0,
    max_c=100,
    setpoints_c=(60,),
    hold_s=300,
    load_w=-10,
)
"""100·exp(-5s) / ((100s + 1)(10s + 1))"""


def test_tyreus_luyben_follows_its_table():
    gains = tyreus_luyben(PidGains(0.6 * 11, 0.6 * 11 / 31.5))  # Ku = 11, Pu = 63
    assert (gains.kp, gains.kp / gains.ki, gains.kd / gains.kp) == pytest.approx((5, 138.6, 10))


def test_the_robust_pid_uses_its_whole_sensitivity():
    gains, z = robust_gains(LINEAR, relay_test(LINEAR)[0]), control.tf("z")
    plant = control.c2d(control.tf(100, [1000, 110, 1]), 1) / z**5
    pid = gains.kp + gains.ki * z / (z - 1) + gains.kd * (z - 1) / (z + gains.filter_s * (z - 1))
    peak = np.abs(1 / (1 + (plant * pid)(np.exp(1j * np.geomspace(1e-3, 3, 500))))).max()
    assert peak == pytest.approx(1.6, abs=0.06)


def test_a_setpoint_weight_scales_the_first_move():
    law = WeightedPid(LINEAR, PidGains(0.01), 0.5)
    assert Bench(LINEAR).run(law, [62], 1).asked[0] == pytest.approx(0.01 * 0.5 * 40)


def test_a_network_with_no_loss_keeps_its_heat():
    masses = [10, 100, 50]
    plant = Network(masses_j_per_k=masses, links_w_per_k=[2, 1], zone_at=1, zone_loss_w_per_k=0)
    plant.advance(30, [0.5])
    assert np.dot(masses, np.subtract(plant.chain_c, 22)) == pytest.approx(30 * 50)


def test_the_varied_rigs_differ_in_structure():
    plants = [varied_rig(seed).case.parameters for seed in range(30)]
    assert {len(plant["masses_j_per_k"]) for plant in plants} == {1, 2, 3, 4, 5}
    assert {np.sign(plant["load_at"] - plant["zone_at"]) for plant in plants} == {-1, 0, 1}


def test_a_trial_meets_the_targets_on_a_plain_rig():
    trial = run_trial(18)
    assert trial.first.settling >= 1
    assert all(met for target, met in trial.verdicts.items() if "robust" not in target)


def test_compare_gives_a_schedules_accounts_under_each_law(tmp_path):
    (path := tmp_path / "room.toml").write_bytes(template("room"))
    result = CliRunner().invoke(compare.command, [str(path), "--days", "0.15", "--json"])
    laws = json.loads(result.stdout)[str(path)]["laws"]
    assert not any(account["fault"] for account in laws.values())
    constant, scheduled = laws["on/off, constant"], laws["on/off, optimal start"]
    assert laws["mpc"]["cost"] > 0 < scheduled["cost"] < constant["cost"]
    assert constant["cost"] == pytest.approx(0.18 * constant["energy_kwh"])  # the night's price
