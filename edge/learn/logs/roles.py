"""Decide which column is the time, the temperature, the drive and the ambient."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from edge.errors import InputError
from edge.learn.logs.column import Column, split_words
from edge.learn.logs.options import LogOptions
from edge.learn.logs.stamps import is_clock
from edge.learn.logs.times import CALENDAR, SECONDS_IN, TIME_WORDS, Source

_UNITS = SECONDS_IN.keys() - {"d"}
_TIME = TIME_WORDS | _UNITS | {"runtime"}
_TEMPERATURE = split_words("temperature temp temperatur tempc tempf degc degf celsius fahrenheit")
_LIKE_TEMPERATURE = split_words("t y c f k pv ti tin indoor inside sensor measured actual")
_AMBIENT = split_words("ambient amb tamb ta tout oa oat outside outdoor outdoors external exterior")
_COOLER = split_words("cool cooler cooling chiller compressor fridge")
_DRIVE = _COOLER | split_words(
    "drive u q ph heater heat heating power pwm duty output out op mv valve relay ssr switch "
    "boiler action control current voltage peltier tec"
)
_NEITHER = split_words(
    "set setpoint sp sv soll sollwert target ref reference r error limit humidity rh battery fan "
    "sink heatsink dew cpu soc pressure rssi kwh wh energy"
)
_RESTING_SHARE = 0.01


@dataclass(frozen=True)
class Roles:
    """Those of one zone."""

    temperature: Column
    heater: Column | None
    """A drive whose positive values heat."""
    cooler: Column | None
    direction: Column | None
    """Where it says so, `heater` cools."""
    enable: Column | None
    """Where it is off, the drive was not applied."""
    ambient: Column | None
    inner: Column | None
    inputs: tuple[Column, ...]
    power: Column | None
    clocks: tuple[Source, ...]
    """Whatever may be the time, the likeliest first. Empty with --log-period."""

    @property
    def columns(self) -> list[Column]:
        """All but the time."""
        single = (
            self.temperature,
            self.heater,
            self.cooler,
            self.direction,
            self.enable,
            self.ambient,
        )
        return [*filter(None, [*single, self.inner, self.power]), *self.inputs]


def without(columns: list[Column], names: Sequence[str]) -> list[Column]:
    ignored = [find_column(columns, name) for name in names]
    return [column for column in columns if column not in ignored]


def assign_roles(columns: list[Column], options: LogOptions) -> Roles:
    def find(name: str | None) -> Column | None:
        return None if name is None else find_column(columns, name)

    time, power = find(options.time), find(options.power)
    direction, enable = find(options.direction), find(options.enable)
    asked = options.temperature, options.drive, options.cool_drive, options.ambient, options.inner
    temperature, drive, cooler, ambient, inner = given = [*map(find, asked)]
    inputs = tuple(find_column(columns, name) for name in options.inputs)
    measured = [*filter(None, given), *inputs]
    named = [*measured, *filter(None, [time, direction, enable])]
    if len(set(named)) < len(named):
        raise InputError(f"Two options name {max(named, key=named.count)}. Give each its own.")
    for column in filter(None, [*measured, power, enable]):  # which may be the drive as well
        if not column.has_numbers:
            raise InputError(f"There are no numbers in {column.describe()} Choose another.")

    free = [column for column in columns if column not in named]
    clocks = () if options.log_period_s else _clocks(free, time)
    free = [c for c in free if not any(c in clock for clock in clocks) and not c.is_stamp]
    free = [c for c in free if c.has_numbers and not c.words & _NEITHER]
    ambients = [c for c in free if c.words & _AMBIENT and _is_ambient(c)]
    ambient = ambient or _only(_prefer(ambients, lambda column: column.name == "ambient_c"))
    free = [c for c in free if not c.words & _AMBIENT]
    drives = [c for c in free if (c.words & _DRIVE or c.is_switch) and not in_degrees(c)]
    cooling = options.cooling
    if drive is None:
        unmetered = _prefer(drives, lambda column: column is not power)
        drive, cooler, cooling = _drives(unmetered, temperature, cooler, cooling or bool(direction))
    free = [c for c in free if c not in drives and c is not power]
    temperature = temperature or _temperature(free, drive)

    needs = {
        "--time COL (or --log-period SECONDS)": clocks or options.log_period_s,
        "--temperature COL": temperature,
        "--drive COL": drive or cooler,
    }
    if temperature is None or not all(needs.values()):
        missing = " and ".join(option for option, found in needs.items() if not found)
        raise InputError(
            f"Its headers do not say which column is which. Give {missing}.{_listing(columns)}"
        )
    heater, cooler = (None, drive) if cooling and not direction else (drive, cooler)
    return Roles(
        temperature, heater, cooler, direction, enable, ambient, inner, inputs, power, clocks
    )


def in_degrees(column: Column) -> bool:
    return bool(column.words & (_TEMPERATURE | {"c", "f"}))


def find_column(columns: list[Column], name: str) -> Column:
    wanted = name.strip().casefold()
    tests: list[Callable[[Column], bool]] = [
        lambda column: column.name == name,
        lambda column: column.name.casefold() == wanted,
        lambda column: str(column.position) == wanted,
        lambda column: column.name.casefold().split("(")[0].split("[")[0].strip() == wanted,
        lambda column: re.sub(r"[ _]", "", column.name.casefold()) == re.sub(r"[ _]", "", wanted),
    ]
    for test in tests:
        if found := [column for column in columns if test(column)]:
            if len(found) > 1:
                raise InputError(f"Several columns are {name!r}. Give a position.{_listing(found)}")
            return found[0]
    raise InputError(f"It has no column {name!r} with values in it.{_listing(columns)}")


def _clocks(free: list[Column], given: Column | None) -> tuple[Source, ...]:
    columns = [*filter(None, [given]), *free]
    stamps = [c for c in columns if c.is_stamp]
    dates = [c for c in stamps if not re.search(r":|\d{8}[T_ \d]", c.sample[0])]
    times = [c for c in stamps if is_clock(c.sample[0])]
    headless = not any(column.name for column in free)
    counters = [c for c in free if c.words & _TIME or (headless and c.position == 1)]
    counters = [c for c in counters if c not in stamps and c.has_numbers and _counts_on(c)]
    counters.sort(key=lambda column: -column.numbers.nunique())  # the hour of the day comes last
    calendar = _calendar(columns)
    whole: list[Source] = [(dates[0], times[0])] if dates and times else []
    whole += [calendar] if calendar else []
    single = [c for c in [*stamps, *counters] if c not in dates and not any(c in w for w in whole)]
    clocks = [*whole, *((column,) for column in single)] or [(c,) for c in dates[:1]]
    if given:
        first = next((clock for clock in clocks if given in clock), (given,))
        return first, *(clock for clock in clocks if clock != first)
    return tuple(clocks)


def _calendar(columns: list[Column]) -> Source:
    """Columns for the year, month, day, hour and so on, if it has at least those four."""
    named = {column.name.lower().removesuffix("s"): column for column in columns}
    fields = [named.get(name) or named.get(name[:3]) for name in CALENDAR]
    found = tuple(filter(None, takewhile(bool, fields)))
    return found if len(found) >= 4 else ()


def _counts_on(column: Column) -> bool:
    """Whether it moves one way in nearly every row, as no temperature does for long."""
    steps = column.numbers.dropna().diff().dropna()
    moves = steps[steps != 0]
    one_way = max((moves > 0).mean(), (moves < 0).mean()) > 0.9
    header = column.name.lower()
    plain = column.name == "t" or column.words & (TIME_WORDS - {"t"}) or header in _UNITS
    return bool(plain or (one_way and len(moves) > 0.9 * len(steps))) and not in_degrees(column)


def _is_ambient(column: Column) -> bool:
    """Not the sun or the wind outside, and not a sensor that is mostly silent."""
    others = column.words - _AMBIENT - _LIKE_TEMPERATURE - {"air", "deg"}
    return (in_degrees(column) or not others) and column.numbers.notna().any()


def _drives(
    drives: list[Column], temperature: Column | None, cooler: Column | None, cooling: bool
) -> tuple[Column | None, Column | None, bool]:
    """The drive, a separate cooler, and whether the drive itself cools."""
    drives = _prefer(drives, lambda column: column.name.lower() == "drive")
    drives = _prefer(drives, lambda column: column.numbers.abs().max() > 0)
    drives = _prefer(drives, lambda column: column.numbers.nunique() > 1)
    drives = _prefer(drives, lambda column: _same_number(column, temperature))
    drives = _prefer(drives, lambda column: not column.words & _COOLER or _rests(column))
    coolers = [column for column in drives if column.words & _COOLER]
    if cooling or cooler or len(coolers) != 1:
        return _only(drives), cooler, cooling
    if drives == coolers:
        return coolers[0], None, True
    heater = _only([column for column in drives if column not in coolers])
    return heater, coolers[0] if heater else None, False


def _rests(column: Column) -> bool:
    """A cooler is off at times. A thermometer that is named after one is not at zero."""
    return bool((column.numbers.dropna() == 0).mean() > _RESTING_SHARE)


def _temperature(free: list[Column], drive: Column | None) -> Column | None:
    found = [c for c in free if c.words & (_TEMPERATURE | _LIKE_TEMPERATURE) and not c.is_switch]
    found = _prefer(found or free, lambda column: column.name.lower() == "temperature_c")
    found = _prefer(found, lambda column: column.name.endswith(".current_temperature"))
    found = _prefer(found, lambda column: column.numbers.nunique() > 1)
    found = _prefer(found, lambda column: _same_number(column, drive))
    return _only(found) if drive or any(column.name for column in found) else None


def _same_number(column: Column, other: Column | None) -> bool:
    """Whether the two are a pair, like Q1 and T1."""
    return other is not None and any(word.isdigit() for word in column.words & other.words)


def _prefer(columns: list[Column], test: Callable[[Column], bool]) -> list[Column]:
    return [column for column in columns if test(column)] or columns


def _only(columns: list[Column]) -> Column | None:
    return columns[0] if len(columns) == 1 else None


def _listing(columns: list[Column]) -> str:
    return "".join(f"\n  {column.describe()}" for column in columns[:40])
