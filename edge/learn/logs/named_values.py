"""Logs with no header, whose lines name their values: `temp:21.5, pwm:40`, `T=21.5` or JSON."""

import csv
import io
import re
from collections import Counter

_HEAD_CHARS = 20_000
_STAMP = r"\d[-\d/.]*[T ]?\d?\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[-+]\d\d:?\d\d)?"
_LEADING = re.compile(rf"^[\s\[]*({_STAMP}|\d:\d\d:\d\d|\d[\d.]*)(?=[\]\s,;])")
_BARE = r"[-+]?\w+(?:[.,]\d+)?(?:e[-+]\d+)?(?: ?(?:%|°?[CF]\b(?![:=])))?"
_NAME = r"[^\W\d][\w./%°()\[\]]{0,40}(?: [^\W\d][\w%°]{0,20}| \(.{1,4}\)| \d(?=: |=)){0,2}"
_PAIR = re.compile(rf'(?<![\w"])"?({_NAME})"? ?[:=] ?(?:"([^"]{{0,60}})"|({_STAMP}|{_BARE}))')


def names_in(text: str) -> list[str]:
    """The names in its first lines, or none unless most of those have only named numbers."""
    lines = [line for line in text[:_HEAD_CHARS].splitlines() if line.strip()]
    named = [_values(line) for line in lines if _is_named(line)]
    if 2 * len(named) <= len(lines):
        return []
    counts = Counter(name for line in named for name in line)
    return [name for name, count in counts.items() if count > 1]


def as_csv(text: str, names: list[str]) -> str:
    table = io.StringIO()
    writer = csv.DictWriter(table, names, extrasaction="ignore", delimiter="\t")
    writer.writeheader()
    writer.writerows(map(_values, text.splitlines()))
    return table.getvalue().replace("\r", "")


def _is_named(line: str) -> bool:
    rest, pairs = _PAIR.subn("", _LEADING.sub("", line))
    return pairs > 1 and not re.search(r"\d", rest)


def _values(line: str) -> dict[str, str]:
    """A serial monitor puts the time before the line, with no name."""
    leading = _LEADING.match(line)
    pairs = _PAIR.findall(line[leading.end() if leading else 0 :])
    values = {name: quoted or bare for name, quoted, bare in pairs}
    return {"timestamp": leading[1]} | values if leading and values else values
