"""Logs with no header, whose lines name their values: `temp:21.5, pwm:40`, `T=21.5` or JSON."""

import csv
import io
import json
import re
from collections import Counter

_PROBE_CHARS = 10_000
_NAMED_SHARE = 0.25
"""A serial log has other talk between its samples."""
_STAMP = r"\d[-\d/.]*[T ]?\d?\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[-+]\d\d:?\d\d)?"
_LEADING = re.compile(rf"^[\s\[]*(?:Stats )?({_STAMP}|\d:\d\d:\d\d|\d[\d.]*)(?=[\]\s,;]|: )")
_BARE = r"[-+]?\w+(?:[.,]\d+)?(?:[eE][-+]\d+)?(?: ?(?:%|°?[CF]\b(?![:=])))?"
_NAME = r"(?:@|[^\W\d])[\w@./%°()\[\]]{0,40}(?: [^\W\d][\w%°]{0,20}| \(.{1,4}\)| \d(?=: |=)){0,2}"
_PAIR = re.compile(
    rf'(?<![\w"@])"?({_NAME})"? ?[:=] ?(?:"([^"]{{0,60}})"|(?>({_STAMP}|{_BARE}))(?![=@]))'
)


def names_in(text: str) -> list[str]:
    """The names in lines from all through it, or none if too few of those name their numbers."""
    starts = range(0, len(text), max(len(text) // 10, _PROBE_CHARS))
    probes = (text[at : at + _PROBE_CHARS].split("\n")[bool(at) : -1] for at in starts)
    lines = [line for probe in probes for line in probe if line.strip()]
    named = [_values(line) for line in lines if _is_named(line)]
    if len(named) <= _NAMED_SHARE * len(lines):
        return []
    counts = Counter(name for line in named for name in line)
    return [name for name, count in counts.items() if count > 1]


def as_csv(text: str, names: list[str]) -> tuple[str, int]:
    """The rows of the table, and how many lines had none of the names.

    A line that has no time, and only names that are new to the row, goes on with that row.
    """
    table, others, row = io.StringIO(), 0, dict[str, str]()
    writer = csv.DictWriter(table, names, extrasaction="ignore", delimiter="\t")
    for values in map(_values, filter(str.strip, text.splitlines())):
        if values.keys().isdisjoint(names):
            others += 1
        elif row.keys().isdisjoint(values):
            row |= values
        else:
            writer.writerow(row)
            row = values
    writer.writerow(row)
    return table.getvalue().replace("\r", ""), others


def one_object_a_line(text: str) -> str:
    """A JSON array of objects, or of arrays of them, as lines. Any other text stays as it is."""
    try:
        items = json.loads(text) if re.match(r"\s*\[[\s\[]*\{", text) else []
    except (ValueError, RecursionError):
        return text
    objects = (one for item in items for one in (item if isinstance(item, list) else [item]))
    return "".join(f"{json.dumps(one, ensure_ascii=False)}\n" for one in objects) or text


def _is_named(line: str) -> bool:
    """Not a row of a table, with a remark such as fan:off beside its bare numbers."""
    rest, pairs = _PAIR.subn("=", _LEADING.sub("", line))
    bare = r"(?:^|[,;|\s])[-+]?\d[\d.]*(?:[,;|\s]|$)" if pairs > 1 else r"\d"
    return pairs > 0 and not re.search(bare, rest)


def _values(line: str) -> dict[str, str]:
    """A time may come first, with no name. A name that comes again is numbered: temp, temp_2."""
    leading = _LEADING.match(line)
    values, seen = {}, dict[str, int]()
    for name, quoted, bare in _PAIR.findall(line[leading.end() if leading else 0 :]):
        seen[name] = seen.get(name, 0) + 1
        values[name if seen[name] == 1 else f"{name}_{seen[name]}"] = quoted or bare
    return {"timestamp": leading[1]} | values if leading and values else values
