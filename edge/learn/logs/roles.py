"""Decide which column is the temperature, the drive and the ambient."""

from collections.abc import Callable
from typing import NamedTuple

from edge.errors import InputError
from edge.learn.logs.column import Column, find_column, listing, split_words, without
from edge.learn.logs.options import LogOptions

_LIKE_TEMPERATURE = split_words("t y c f k pv ti tin indoor inside measured actual")
_AMBIENT = split_words("ambient amb tamb ta tout oa oat outside outdoor outdoors external exterior")
_COOLER = split_words("cool cooler cooling chiller compressor fridge")
_DRIVE = _COOLER | split_words(
    "drive u q ph heater heat heating power pwm duty output out op mv valve relay ssr switch "
    "boiler burner furnace action control current voltage peltier tec"
)
_NEITHER = split_words(
    "set setpoint sp sv soll sollwert target ref reference r error limit mode setting alarm "
    "humidity rh battery fan sink heatsink dew cpu soc pressure rssi kwh wh energy"
)


class Roles(NamedTuple):
    """Those of one zone, as in `LogOptions`."""

    temperature: Column
    drives: dict[int, Column]
    """The heater under 1, and the cooler under -1."""
    direction: Column | None
    enable: Column | None
    ambient: Column | None
    inner: Column | None
    power: Column | None
    inputs: tuple[Column, ...]

    @property
    def columns(self) -> list[Column]:
        return [*(c for c in self if isinstance(c, Column)), *self.drives.values(), *self.inputs]


def assign_roles(columns: list[Column], options: LogOptions) -> Roles:
    def find(name: str | None) -> Column | None:
        return None if name is None else find_column(columns, name)

    direction, enable, power = map(find, (options.direction, options.enable, options.power))
    asked = options.temperature, options.drive, options.cool_drive, options.ambient, options.inner
    temperature, drive, cooler, ambient, inner = given = [*map(find, asked)]
    inputs = tuple(find_column(columns, name) for name in options.inputs)
    named = [*filter(None, [*given, direction, enable]), *inputs]  # the power may be the drive too
    if len(set(named)) < len(named):
        raise InputError(f"Two options name {max(named, key=named.count)}. Give each its own.")
    for column in filter(None, [*named, power]):
        if not column.has_numbers and column is not direction:
            raise InputError(f"There are no numbers in {column}. Choose another.{listing(columns)}")

    free = [c for c in without(columns, options.ignore) if c not in named and _is_open(c)]
    ambient = ambient or _only([*filter(_is_ambient, free)], lambda c: c.name == "ambient_c")
    free = [c for c in free if not c.words & _AMBIENT]
    likely = [c for c in free if c.words & _DRIVE and not c.in_degrees]
    if drive is None:
        left = _narrow_drives(_prefer(likely, lambda column: column is not power), temperature)
        by_name = not (options.cooling or direction or cooler)
        coolers = [column for column in left if by_name and column.words & _COOLER]
        heaters = [column for column in left if column not in coolers]
        if len(heaters) < 2 and len(coolers) < 2:
            drive, cooler = _only(heaters), cooler or _only(coolers)
    signed = (-1 if options.cooling else 1, drive), (-1, cooler)
    drives = {sign: column for sign, column in signed if column}
    free = [c for c in free if c not in likely and c is not power]
    temperature = temperature or _find_temperature(free, drive or cooler)
    if not (temperature and drives):
        missing = ["--temperature COL"] * (not temperature) + ["--drive COL"] * (not drives)
        raise InputError(
            f"Its headers do not say which column is which. Give {' and '.join(missing)}."
            f"{listing(columns)}\nIf a column says which point each row is of, give --points COL."
        )
    return Roles(temperature, drives, direction, enable, ambient, inner, power, inputs)


def _is_open(column: Column) -> bool:
    """Not what its header rules out, such as a setpoint or a mode, and not a count of the rows."""
    steps = column.numbers.diff()
    counts = ((steps == steps.median()) & (steps != 0)).mean() > 0.9
    return column.has_numbers and not (column.words & _NEITHER or counts)


def _is_ambient(column: Column) -> bool:
    """Not the sun or the wind outside."""
    others = column.words - _AMBIENT - _LIKE_TEMPERATURE - {"air", "deg", "sensor", "value"}
    return bool(column.words & _AMBIENT) and (column.in_degrees or not others)


def _narrow_drives(likely: list[Column], temperature: Column | None) -> list[Column]:
    """A drive acts, and a cooler is off at times, as a thermometer named after one is not."""
    return _prefer(
        likely,
        lambda column: column.name.lower() == "drive",
        lambda column: column.numbers.abs().max() > 0,
        lambda column: column.varies,
        lambda column: _same_number(column, temperature),
        lambda column: not column.words & _COOLER or (column.numbers.dropna() == 0).mean() > 0.01,
    )


def _find_temperature(free: list[Column], drive: Column | None) -> Column | None:
    """One that is named as such, or else the only measurement that is left."""
    return _only(
        [column for column in free if column.name and not column.is_on_off],
        lambda column: column.in_degrees or bool(column.words & _LIKE_TEMPERATURE),
        lambda column: column.name.lower() == "temperature_c",
        lambda column: column.name.endswith(".current_temperature"),
        lambda column: column.varies,
        lambda column: _same_number(column, drive),
    )


def _same_number(column: Column, other: Column | None) -> bool:
    """Whether the two are a pair, like Q1 and T1."""
    return other is not None and any(word.isdigit() for word in column.words & other.words)


def _prefer(columns: list[Column], *tests: Callable[[Column], bool]) -> list[Column]:
    """Narrow them down by each test in turn that any of them passes."""
    for test in tests:
        columns = [*filter(test, columns)] or columns
    return columns


def _only(columns: list[Column], *tests: Callable[[Column], bool]) -> Column | None:
    columns = _prefer(columns, *tests)
    return columns[0] if len(columns) == 1 else None
