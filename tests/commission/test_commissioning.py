from concurrent.futures import Future

import pytest

from edge.commission.excitation import Excitation
from edge.control.law import Reading, Zone
from edge.messages import Command
from edge.model.bundle import load_bundle

UNKNOWN = {"bundle": None}


def test_an_interrupted_commissioning_carries_on_to_good_control(start, paths):
    changes = {"sim": UNKNOWN, "plant": {"exponent": 2, "delay_s": 6, "power_w": 55}}
    first = start("heater", **changes)
    first.service.commission()
    moments = list(first.play(500))
    done = first.service.state.attempt.rounds
    assert 0 < done < 1
    assert "left" in first.service.snapshot().progress

    changes["plant"]["start_c"] = moments[-1].true_c
    rig = start("heater", **changes)
    assert rig.service.state.attempt.rounds == done
    moments += rig.commission()
    assert max(moment.true_c for moment in moments) < 110
    assert rig.service.state.mode == "off"
    assert "<img" in paths.report.read_text()
    assert load_bundle(paths.bundle).manifest.origin.kind == "simulation"

    list(rig.play(400))
    rig.command(Command(mode="on", setpoint_c=80))
    held = list(rig.play(300))
    assert max(moment.true_c for moment in held) < 80.4
    assert held[-1].true_c == pytest.approx(80, abs=1 / 16)


def test_a_model_that_is_not_installed_leaves_the_report_alone(start, paths, mocker):
    mocker.patch("edge.commission.sequence.good_enough", return_value=False)
    rig = start("heater")
    paths.report.write_text("Of the installed model.")
    rig.service.commission()
    while not rig.service.fitter.proposal_report.exists():
        list(rig.play(10))
    rig.command(Command(mode="off"))
    rig.service.models.stored.result()
    assert paths.report.read_text() == "Of the installed model."


def test_the_first_small_pulse_finds_swapped_leads(start):
    rig = start("tec", faults=[{"kind": "swapped"}])
    moments = rig.commission()
    assert "Swap the Peltier's leads" in rig.service.note
    assert max(abs(moment.drive) for moment in moments) <= 0.15
    assert moments[-1].drive == 0


def test_a_fault_drops_what_was_logged_before_it(start):
    rig = start("heater", faults=[{"kind": "detach", "at_s": 300}])
    rig.commission()
    assert rig.service.state.fault
    assert rig.service.state.attempt is None


def test_a_dead_heater_ends_with_a_reason_and_the_output_off(start):
    rig = start("heater", faults=[{"kind": "dead"}])
    rig.commission()
    assert "did not move" in rig.service.note or rig.service.state.fault.code == "no-heating"
    assert rig.world.pins.high_shares[17] == 0


def test_the_deadline_ends_it_and_the_old_model_stays(start, paths):
    rig = start("heater", control={"commission_within_s": 25})
    rig.commission()
    assert "deadline" in rig.service.note
    assert not paths.bundle.exists()
    assert "mpc" in rig.service.models.laws


def test_adaptation_takes_over_after_drift_and_can_be_rolled_back(start):
    rig = start("heater", 50, plant={"power_w": 52}, control={"adapt": True})
    for setpoint_c in [50, 70, 55, 80, 60, 75, 50, 65]:
        rig.command(Command(setpoint_c=setpoint_c))
        moments = list(rig.play(200))
    assert rig.service.models.adapted
    assert moments[-1].true_c == pytest.approx(65, abs=0.1)

    list(rig.play(1500))
    learned = rig.service.models.bundle
    list(rig.play(4000))
    assert rig.service.models.bundle is learned  # one setpoint teaches nothing, and erases nothing

    rig.command(Command(rollback=True))
    assert all(abs(moment.true_c - 65) < 0.2 for moment in rig.play(100))
    assert not rig.service.models.adapted


def test_control_goes_on_if_adaptation_cannot_start(start, mocker):
    mocker.patch("edge.commission.adaptation.WINDOW_PERIODS", 200)
    popen = mocker.patch(
        "edge.commission.fitter.subprocess.Popen", side_effect=OSError("no memory")
    )
    rig = start("heater", 50, control={"adapt": True})
    list(rig.play(100))
    rig.command(Command(setpoint_c=75))
    moments = list(rig.play(400))
    assert popen.called
    assert (rig.service.state.mode, rig.service.state.fault) == ("on", None)
    assert moments[-1].true_c == pytest.approx(75, abs=0.1)


def test_a_rise_that_the_weather_takes_back_leaves_the_excitation_a_rate():
    law = Excitation(Zone("main", 0, 1, min_c=0, max_c=40, respond_s=60, step_c=0.01), 1.0)
    drives = [0.0]
    for time_s in range(300):
        reading = Reading("main", time_s, 20.5 if time_s == 30 else 20.0)
        drives += law.update(time_s, [reading], drives[-1:], []).drives
    assert max(drives[100:]) > 0


def test_a_fit_that_takes_long_is_not_taken_for_a_dead_heater(start, mocker):
    """The outputs are off meanwhile, whatever the excitation last asked for."""
    mocker.patch("edge.commission.fitter.Fitter.start", return_value=Future())
    rig = start("heater", sim={"bundle": None})
    rig.service.commission()
    next(moment for moment in rig.play(2000) if rig.service.commissioning.fitting)
    list(rig.play(6000))
    assert (rig.service.state.fault, rig.service.commissioning.fitting) == (None, True)
