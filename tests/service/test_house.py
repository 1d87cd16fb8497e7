"""A house that was never commissioned: its first days, and its bills."""

import copy

import pytest

from benchmarks.rooms import MONDAY_UNIX_S, house, live, rival, switched_on
from edge.messages import BillReport


def test_it_plans_by_its_third_day_and_knows_what_a_thermostat_would_have_cost():
    tables = house(2, "electric", 3)
    with switched_on(tables, MONDAY_UNIX_S) as scenario:
        service = scenario.service
        live(scenario, 2)
        assert service.law_in_charge == "mpc"
        plant, unix_s = copy.deepcopy(scenario.world.plant), service.wall()
        ours, snapshot = live(scenario, 1), service.snapshot()
    plain = rival(tables, "on/off, plain", plant, unix_s, 1)
    assert ours.cold_k_h < plain.cold_k_h / 5
    assert ours.starts < 2 * plain.starts
    assert snapshot.today.used == pytest.approx(ours.cost, rel=0.02)
    assert snapshot.today.thermostat == pytest.approx(plain.cost, abs=snapshot.today.doubt)
    assert snapshot.this_month.used > 2 * snapshot.today.used


@pytest.mark.parametrize(
    ("thermostat", "words"),
    [(12, "A saving of 2.00 EUR"), (10.5, "No clear saving"), (9, "No saving")],
)
def test_a_saving_is_claimed_only_beyond_its_uncertainty(thermostat, words):
    assert words in BillReport(unit="EUR", used=10, thermostat=thermostat, doubt=1).worded().words
