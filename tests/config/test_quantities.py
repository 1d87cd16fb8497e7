"""Times, temperatures and rates in people's own units."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.cli.numbers import CELSIUS, HOURS, SECONDS
from edge.config.spelling import _readers
from edge.errors import InputError
from edge.quantities import celsius, kelvins, kelvins_per_minute, seconds
from tests.rigs import make_rig

READ = {
    seconds: {
        432_000: ["432000", "5d", "5 days", " 5\u00a0Days ", "120 h", "4.32e5"],
        5400: ["1 h 30 min", "1h30m", "1,5 h", "1:30:00", "1 hour and 30 minutes", "90 min."],
        0.25: ["250 ms", ".25", "0,250 s"],
    },
    celsius: {
        60: ["60", "60 C", "140F", "140 °F", "140℉", "140 ºF", "140 deg F", "333.15 K"],
        -40: ["-40 F", "\u221240 degrees Celsius"],
        20.5: ["20,5", "68.9 fahrenheit"],
    },
    kelvins: {5: ["5", "9 F", "5 K", "5 °C"], 0.01: ["10 mK"]},
    kelvins_per_minute: {5: ["5", "540 F/h", "300 °C / hr", "9 F per minute"], 60: ["1 K/s"]},
}
REFUSED = {
    seconds: ["", "1:30", "1h30", "1,500 s", "10 C", "1 month", "1 h -5 min", "5 s 5 s", "nan"],
    celsius: ["2,232 F", "1 200 C", "140°", "60 C/h", "6o", "1.2.3", "10 min", "300 mK"],
    kelvins: ["1 s"],
    kelvins_per_minute: ["5 C", "5/h", "5 C/x"],
}


@pytest.mark.parametrize("read", READ)
def test_each_spelling_has_its_value_or_is_refused(read):
    for value, texts in READ[read].items():
        assert [*map(read, texts)] == [value] * len(texts)
    for text in REFUSED[read]:
        with pytest.raises(InputError, match="Write"):
            read(text)


@given(st.sampled_from([*READ]), st.text("0123456789 .,:-+e/°cfkhms", max_size=12))
def test_any_text_is_a_number_or_clearly_refused(read, text):
    with contextlib.suppress(InputError):
        assert isinstance(read(text), float)


def test_a_rig_file_in_other_units_is_the_same_rig():
    def rig(max_c, band_c, respond_s, rate, expiry_s, keep_days):
        step = {"to_c": 20, "rate_c_per_min": rate}
        return make_rig(
            "plug-room",
            zone={"max_c": max_c, "respond_s": respond_s},
            output={"expiry_s": expiry_s},
            history={"keep_days": keep_days},
            programs=[{"name": "5 days", "band_c": band_c, "steps": [step]}],
        )

    typed = rig("95 F", "1.8 F", "45 min", "540 F/h", "1 min", "2 weeks")
    assert typed == rig(35, 1, 2700, 5, 60, 14)


def test_no_temperature_of_the_rig_file_is_taken_for_a_difference():
    differences = {key.rpartition(".")[2] for key, read in _readers().items() if read is kelvins}
    zone, sensor = (
        {"stable_c", "comfort_c", "band_c", "tolerance_c"},
        {"offset_c", "max_jump_c", "dtmax_k"},
    )
    assert differences == zone | sensor | {"noise_c", "on_change_c", "off_target_c"}


def test_options_take_units():
    assert (CELSIUS("68F"), SECONDS("2w"), HOURS("90 min"), HOURS("2")) == (20, 1_209_600, 1.5, 2)
