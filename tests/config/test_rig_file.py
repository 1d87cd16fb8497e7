import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.cli.init import template
from edge.config.rig_file import load_rig, parse_rig
from edge.errors import InputError
from firmware_sim.board import SimulatedBoard
from tests.rigs import EXAMPLES, tables_of

HEATER = template("heater").decode()


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_every_example_loads_and_has_a_plant(path):
    assert SimulatedBoard(load_rig(path)).world.drives()[0] == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("max_c = 110", "max_C = 110", r"zones #1.*`max_C`.*Did you mean `max_c`"),
        ("max_c = 110", "", "Add the key `max_c`"),
        ("max_c = 110", "max_c = nan", "max_c"),
        ("max_c = 110", "max_c = 110,5", "decimals with a point"),
        ("max_c = 110", 'max_c = "110 min"', "zones #1.max_c: '110 min' is not a temperature"),
        ("max_c = 110", "max_c = 230 F", "units in straight quotes"),
        ("pin = 22", 'pin = "22 C"', "pin: Expected a whole number"),
        ('"ds18b20"', '"ds1820"', "Use one of: bme280, contacts, ds18b20"),
        ('active = "high"', 'active = "on"', "Use one of: high, low"),
        ("pin = 22", "pin = 17", "GPIO17 is used twice"),
        ("to_c = 90", "to_c = 190", "In the program bake"),
        ("format = 1", "format = 2", "Upgrade"),
        ("[[zones]]", "[zones]", r"\[\[like this\]\]"),
    ],
)
def test_an_error_names_the_key_and_the_mend(tmp_path, old, new, message):
    (tmp_path / "rig.toml").write_text(HEATER.replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        load_rig(tmp_path / "rig.toml")


def test_notepads_mark_line_ends_and_capitals_change_nothing(tmp_path):
    path = tmp_path / "rig.toml"
    path.write_text(HEATER)
    clean = load_rig(path)
    typed = HEATER.replace('"pwm"', '"PWM"').replace('"high"', '"High"')
    path.write_bytes(typed.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_rig(path) == clean


VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
)


@given(st.sampled_from(["heater", "tec", "room", "climate-room"]), st.data(), VALUES)
def test_any_value_anywhere_is_taken_or_clearly_refused(kind, data, value):
    tables = tables_of(kind)
    table = data.draw(
        st.sampled_from([tables, *tables["zones"], *tables["sensors"], *tables["outputs"]])
    )
    table[data.draw(st.sampled_from(sorted(table)))] = value
    try:
        assert parse_rig(tables).law_zones()
    except InputError as error:
        assert len(str(error)) > 20


@pytest.mark.parametrize(
    ("table", "change", "message"),
    [
        ("windows", {"frost_c": 45}, "never pause"),
        ("windows", {"max_pause_s": 10}, "longer than delay_s"),
        (
            "outputs",
            {"format": "zigbee2mqtt", "topic": "zigbee2mqtt/plug/set"},
            "'zigbee2mqtt/plug'",
        ),
    ],
)
def test_a_window_or_plug_that_could_never_work_is_refused(table, change, message):
    tables = tables_of("plug-room")
    tables[table][0] |= change
    with pytest.raises(InputError, match=message):
        parse_rig(tables)
