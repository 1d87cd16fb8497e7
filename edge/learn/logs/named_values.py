"""Logs with no header, whose lines name their values: `temp:21.5, pwm:40`, `T=21.5` or JSON."""

import csv
import io
import json
import re
from collections import Counter

_HEAD_CHARS = 20_000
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
    """The names in its first lines, or none if too few of those name their numbers."""
    lines = [line for line in text[:_HEAD_CHARS].splitlines() if line.strip()]
    named = [_values(line) for line in lines if _is_named(line)]
    if len(named) <= _NAMED_SHARE * len(lines):
        return []
    counts = Counter(name for line in named for name in line)
    return [name for name, count in counts.items() if count > 1]


def as_csv(text: str, names: list[str]) -> tuple[str, int]:
    """The table, and how many lines had none of the names."""
    table, others = io.StringIO(), 0
    writer = csv.DictWriter(table, names, extrasaction="ignore", delimiter="\t")
    writer.writeheader()
    for values in map(_values, filter(str.strip, text.splitlines())):
        others += values.keys().isdisjoint(names)
        writer.writerow(values)
    return table.getvalue().replace("\r", ""), others


def one_object_a_line(text: str) -> str:
    """A JSON array of objects as lines of JSON. Any other text stays as it is."""
    try:
        objects = json.loads(text) if re.match(r"\s*\[\s*\{", text) else None
    except (ValueError, RecursionError):
        return text
    return "".join(f"{json.dumps(o, ensure_ascii=False)}\n" for o in objects) if objects else text


def _is_named(line: str) -> bool:
    """Not a row of a table, with a remark such as fan:off beside its bare numbers."""
    rest, pairs = _PAIR.subn("=", _LEADING.sub("", line))
    return pairs > 1 and not re.search(r"(?:^|[,;|\s])[-+]?\d[\d.]*(?:[,;|\s]|$)", rest)


def _values(line: str) -> dict[str, str]:
    """A time may come first, with no name. A name that comes again is numbered: temp, temp_2."""
    leading = _LEADING.match(line)
    values, seen = {}, Counter[str]()
    for name, quoted, bare in _PAIR.findall(line[leading.end() if leading else 0 :]):
        seen[name] += 1
        values[name if seen[name] == 1 else f"{name}_{seen[name]}"] = quoted or bare
    return {"timestamp": leading[1]} | values if leading and values else values
