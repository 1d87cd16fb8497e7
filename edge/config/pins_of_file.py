"""The pins that a rig file names, as far as a broken one can still be read."""

import re
import tomllib
from pathlib import Path
from typing import NamedTuple

import msgspec

from edge.config.rig_file import MAX_BYTES, load_rig
from edge.config.spelling import respell
from edge.errors import InputError
from edge.hardware.outputs import AnyOutput
from edge.hardware.outputs.lines import Line
from edge.hardware.pin_map import lines_of

_OUTPUTS = re.compile(
    r"""^[ \t]*\[\[\ *outputs\ *\]\] .*? (?=^[ \t]*\[(?!\ *outputs\.)|\Z)  # to the next table
      | ^[ \t]*outputs\ *=\ *\[ .*? \][ \t]*$  # or all of them in one list""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_LEVEL = re.compile(r"^[^#\n]*\bactive\b", re.MULTILINE)


class FilePins(NamedTuple):
    lines: tuple[Line, ...]
    inputs: frozenset[int] = frozenset()
    error: str | None = None
    """Why the file as a whole does not load."""
    unreadable: bool = False
    """Whether it has an output that cannot be read even alone."""


def pins_of_file(path: Path) -> FilePins:
    try:
        rig = load_rig(path)
    except InputError as error:
        text = _text(path)
        parts = [_outputs(part) for part in _OUTPUTS.findall(text)]
        outputs = [output for part in parts for output in part if output.lines]
        unreadable = not all(parts) or len(_LEVEL.findall(text)) > len(outputs)
        return FilePins(lines_of(outputs), error=str(error), unreadable=unreadable)
    return FilePins(lines_of(rig.outputs), rig.input_pins)


def _text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(MAX_BYTES)
    except OSError:
        return ""


def _outputs(part: str) -> list[AnyOutput]:
    try:
        return msgspec.convert(respell(tomllib.loads(part))["outputs"], list[AnyOutput])
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, InputError, RecursionError):
        return []
