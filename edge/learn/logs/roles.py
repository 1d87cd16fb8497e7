"""Decide which column is the time, the temperature, the drive and the ambient."""

from collections.abc import Callable
from dataclasses import dataclass

from edge.errors import InputError
from edge.learn.logs.column import Column, is_stamp, split_words
from edge.learn.logs.options import LogOptions
from edge.learn.logs.times import SECONDS_IN

_TIME = split_words("time t timestamp datetime date elapsed epoch unix ts zeit") | {*SECONDS_IN}
_TEMPERATURE = split_words("temperature temp temperatur tempc tempf degc degf celsius fahrenheit")
_LIKE_TEMPERATURE = split_words("t y c f k pv ti tin indoor inside sensor measured actual")
_AMBIENT = split_words("ambient amb tamb ta tout outside outdoor outdoors external exterior")
_COOLER = split_words("cool cooler cooling chiller compressor fridge")
_DRIVE = _COOLER | split_words(
    "drive u q ph heater heat heating power pwm duty output out op mv valve relay ssr switch "
    "boiler action control current voltage peltier tec"
)
_NEITHER = split_words(
    "set setpoint sp target ref reference r error limit humidity rh battery fan sink heatsink dew"
)


@dataclass(frozen=True)
class Roles:
    time: tuple[Column, ...]
    """Empty with --log-period; two where the date has a column of its own."""
    temperature: Column
    heater: Column | None
    """A drive whose positive values heat."""
    cooler: Column | None
    ambient: Column | None


def assign_roles(columns: list[Column], options: LogOptions) -> Roles:
    asked = options.time, options.temperature, options.drive, options.cool_drive, options.ambient
    given = [None if name is None else _find(columns, name) for name in asked]
    time, temperature, drive, cooler, ambient = given
    named = [column for column in given if column]
    if len(set(named)) < len(named):
        raise InputError(f"Two options name {max(named, key=named.count)}. Give each its own.")
    for column in named:
        if column is not time and not column.has_numbers:
            raise InputError(f"There are no numbers in {column.describe()} Choose another.")

    free = [column for column in columns if column not in named]
    times = () if options.log_period_s else _times(free, time)
    free = [c for c in free if c not in times and not is_stamp(c.sample[0]) and c.has_numbers]
    free = [c for c in free if not c.words & _NEITHER]
    ambient = ambient or _only([c for c in free if c.words & _AMBIENT and _is_ambient(c)])
    free = [c for c in free if not c.words & _AMBIENT]
    drives = [c for c in free if (c.words & _DRIVE or c.is_switch) and not _in_degrees(c)]
    cooling = options.cooling
    if drive is None:
        drive, cooler, cooling = _drives(drives, temperature, cooler, cooling)
    temperature = temperature or _temperature([c for c in free if c not in drives], drive)

    needs = {
        "--time COL (or --log-period SECONDS)": times or options.log_period_s,
        "--temperature COL": temperature,
        "--drive COL": drive or cooler,
    }
    if temperature is None or not all(needs.values()):
        missing = " and ".join(option for option, found in needs.items() if not found)
        raise InputError(f"Its columns are not plain. Give {missing}.{_listing(columns)}")
    return Roles(times, temperature, *((None, drive) if cooling else (drive, cooler)), ambient)


def _find(columns: list[Column], name: str) -> Column:
    wanted = name.strip().casefold()
    tests: list[Callable[[Column], bool]] = [
        lambda column: column.name == name,
        lambda column: column.name.casefold() == wanted,
        lambda column: str(column.position) == wanted,
        lambda column: column.name.casefold().split("(")[0].split("[")[0].strip() == wanted,
    ]
    for test in tests:
        if found := [column for column in columns if test(column)]:
            if len(found) > 1:
                raise InputError(f"Several columns are {name!r}. Give a position.{_listing(found)}")
            return found[0]
    raise InputError(f"It has no column {name!r} with values in it.{_listing(columns)}")


def _times(free: list[Column], given: Column | None) -> tuple[Column, ...]:
    stamps = [c for c in [*filter(None, [given]), *free] if is_stamp(c.sample[0])]
    dates = [c for c in stamps if ":" not in c.sample[0] and "T" not in c.sample[0]]
    clocks = [c for c in stamps if ":" in c.sample[0][:3]]
    if dates and clocks and given in (None, dates[0], clocks[0]):
        return dates[0], clocks[0]
    if given:
        return (given,)
    headless = not any(column.name for column in free)
    counters = [c for c in free if c.words & _TIME or (headless and c.position == 1)]
    stamps = [c for c in stamps if c not in dates]
    return tuple((stamps or [c for c in counters if _counts_on(c)] or dates)[:1])


def _counts_on(column: Column) -> bool:
    """Whether it moves one way in nearly every row, as no temperature does for long."""
    steps = column.numbers.dropna().diff().dropna()
    moves = steps[steps != 0]
    one_way = max((moves > 0).mean(), (moves < 0).mean()) > 0.9
    plain = column.words & (_TIME - {"t"}) or column.name == "t"
    return bool(plain or (one_way and len(moves) > 0.9 * len(steps))) and not _in_degrees(column)


def _in_degrees(column: Column) -> bool:
    return bool(column.words & (_TEMPERATURE | {"c", "f"}))


def _is_ambient(column: Column) -> bool:
    """Not the sun or the wind outside, and not a sensor that is mostly silent."""
    others = column.words - _AMBIENT - _LIKE_TEMPERATURE - {"air", "deg"}
    return (_in_degrees(column) or not others) and column.numbers.notna().any()


def _drives(
    drives: list[Column], temperature: Column | None, cooler: Column | None, cooling: bool
) -> tuple[Column | None, Column | None, bool]:
    """The drive, a separate cooler, and whether the drive itself cools."""
    drives = _prefer(drives, lambda column: column.name.lower() == "drive")
    drives = _prefer(drives, lambda column: column.numbers.abs().max() > 0)
    drives = _prefer(drives, lambda column: column.numbers.nunique() > 1)
    drives = _prefer(drives, lambda column: _same_number(column, temperature))
    coolers = [column for column in drives if column.words & _COOLER]
    if cooling or cooler or len(coolers) != 1:
        return _only(drives), cooler, cooling
    if drives == coolers:
        return coolers[0], None, True
    heater = _only([column for column in drives if column not in coolers])
    return heater, coolers[0] if heater else None, False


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
