"""Against NIST's type K table and the chips' documented words, then against the simulated chips."""

import struct
from contextlib import suppress

import pytest

from edge.errors import InputError
from edge.hardware import sensors
from edge.hardware.sensors import BadSample
from edge.hardware.sensors.thermocouple import type_k_c, type_k_mv
from firmware_sim.board import SimulatedBoard
from tests.rigs import make_rig

NIST_MV = {-199: -5.876, -100: -3.554, 25: 1, 100: 4.096, 800: 33.275, 1200: 48.838, 1300: 52.41}
KINDS = "max31855", "max31856", "mcp9600", "mcp9601"


def connect(kind, true_c, *faults, **keys):
    rig = make_rig(
        "kiln",
        sensors=[{"name": "t", "kind": kind} | keys],
        plant={"start_c": true_c, "ambient_c": 25},
        zone={"max_c": 800},
        sim={"noise_c": 0},
        faults=[{"kind": fault} for fault in faults],
        programs=[],
    )
    return rig.sensors[0].connect(SimulatedBoard(rig))


def read(kind, true_c, *faults, **keys):
    return connect(kind, true_c, *faults, **keys)()[0]


def answering(mocker, frame):
    return mocker.Mock(**{"spi.return_value": frame})


@pytest.mark.parametrize(("true_c", "voltage_mv"), NIST_MV.items())
def test_type_k_is_nists_table(true_c, voltage_mv):
    assert type_k_mv(true_c) == pytest.approx(voltage_mv, abs=0.0006)
    assert type_k_c(type_k_mv(true_c)) == pytest.approx(true_c, abs=0.001)


@pytest.mark.parametrize(("true_c", "voltage_mv"), NIST_MV.items())
def test_the_max31855s_straight_line_is_undone(mocker, true_c, voltage_mv):
    linear_c = 25 + (voltage_mv - NIST_MV[25]) / 0.041276
    board = answering(mocker, struct.pack(">hh", round(4 * linear_c) << 2, 25 * 16 << 4))
    assert sensors.Max31855(name="t").measure(board)[0] == pytest.approx(true_c, abs=0.35)


@pytest.mark.parametrize(
    ("frame", "problem"),
    [("00000000", "answer"), ("ffffffff", "answer"), ("7ffd1901", "open"), ("7ffd1902", "ground")],
)
def test_the_max31855s_bad_frames(mocker, frame, problem):
    with pytest.raises(BadSample, match=problem):
        sensors.Max31855(name="t").measure(answering(mocker, bytes.fromhex(frame)))


def test_the_max31856s_words_and_a_true_zero(mocker):
    def readings(*words):
        board = mocker.Mock()
        measure = sensors.Max31856(name="t").connect(board)
        for word in words:
            board.spi.return_value = bytes.fromhex(f"00 1103 {'00' * 10} {word} 00")
            yield measure()[0]

    assert [*readings("640000", "064f00", "f06000")] == [1600, 100.9375, -250]
    assert [*readings("fffc00", "000000")] == [-0.25, 0]
    with pytest.raises(BadSample, match="no thermocouple"):
        list(readings("064f00", "000000"))


@pytest.mark.parametrize("true_c", [-40, 22, 800, 1300])
@pytest.mark.parametrize("kind", KINDS)
def test_each_driver_reads_its_simulated_chip(kind, true_c):
    assert read(kind, true_c) == pytest.approx(true_c, abs=0.2)


@pytest.mark.parametrize("kind", ["max31856", "mcp9600"])
def test_the_chip_is_set_for_the_probes_type(kind):
    assert read(kind, 1500, thermocouple="S") == 1500
    with pytest.raises(BadSample):
        read(kind, 1500, "power-on", thermocouple="S")
    with pytest.raises(InputError, match="reads only from -200 to 400"):
        read(kind, 20, thermocouple="T")


@pytest.mark.parametrize(("fault", "problem"), [("open", "open"), ("supply-short", "supply")])
@pytest.mark.parametrize("kind", ["max31855", "max31856", "mcp9601"])
def test_a_flagged_fault_is_a_failed_sample(kind, fault, problem):
    with pytest.raises(BadSample, match=problem):
        read(kind, 900, fault)


@pytest.mark.parametrize(
    ("kind", "glitch"),
    [(kind, "repeated-byte" if kind == "mcp9600" else "false-short") for kind in KINDS],
)
def test_a_glitch_never_passes_as_a_reading(kind, glitch):
    measure, readings_c = connect(kind, 1200, glitch), []
    for _ in range(100):
        with suppress(BadSample):
            readings_c.append(measure()[0])
    assert len(readings_c) > 33  # one conversion in five is good
    assert readings_c == pytest.approx([1200] * len(readings_c), abs=0.2)


@pytest.mark.parametrize(
    ("kind", "glitch"), [("max31855", "false-short"), ("mcp9600", "repeated-byte")]
)
def test_a_firing_goes_on_through_glitches(start, kind, glitch):
    sensors, faults = [{"name": "t", "kind": kind}], [{"kind": glitch, "at_s": 5}]
    rig = start("kiln", 1100, sensors=sensors, faults=faults, plant={"start_c": 1000})
    list(rig.play(5))
    assert not any(rig.service.snapshot().blind for _ in rig.play(300))
    assert not rig.service.state.fault


@pytest.mark.parametrize("true_c", [0, 0x0101 / 16, 0x4B4B / 16])
def test_a_word_of_equal_bytes_may_be_true(true_c):
    assert read("mcp9600", true_c) == true_c


def test_a_chip_that_always_repeats_gives_no_reading(mocker):
    mocker.patch("firmware_sim.thermocouples.GLITCH_SHARE", 1)
    with pytest.raises(BadSample, match="repeats bytes"):
        read("mcp9600", 1200, "repeated-byte")


@pytest.mark.parametrize("kind", KINDS)
def test_shorted_and_reversed_leads_read_as_physics_says(kind):
    assert read(kind, 900, "shorted") == pytest.approx(25, abs=0.2)
    # 2 × 1.000 - 4.096 mV is -2.096, between NIST's -2.067 at -55 °C and -2.103 at -56.
    assert read(kind, 100, "reversed") == pytest.approx(-55.8, abs=0.25)
    with pytest.raises(BadSample, match="reversed"):
        read(kind, 900, "reversed")


@pytest.mark.parametrize("fault", ["open", "shorted", "supply-short"])
def test_the_max31865_runs_its_fault_cycle(fault):
    with pytest.raises(BadSample, match="shorted"):
        read("max31865", 100, fault)
