"""Read a rig file. An error names the key and the mend."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import structs

from edge.config.checks import check_rig
from edge.config.rig import Rig
from edge.config.sources import with_usual_times
from edge.config.spelling import choices, respell
from edge.errors import InputError

MAX_BYTES = 2**20
MAX_KEYS_SHOWN = 8
_WORDS = {
    "Object missing required field": "Add the key",
    "`float`": "a number",
    "`int`": "a whole number",
    "`str`": "text in quotes",
    "`bool`": "true or false",
    "`array`": "a list, or tables headed [[like this]]",
    "`object`": "a table headed [like this]",
}

T = TypeVar("T")


def load_rig(path: Path) -> Rig:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"It is over {MAX_BYTES // 2**20} MiB, so it is no rig file.")
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return _beside(parse_rig({"name": path.stem} | tables), path.parent)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. `thermedge init` writes a rig file.") from None
    except UnicodeError:
        raise InputError(f"{path}: It is not UTF-8 text. Save it again as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path}: {error}. Put text and values with units in straight quotes, and write "
            "decimals with a point."
        ) from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_rig(tables: dict[str, Any]) -> Rig:
    if isinstance(tables.get("format"), int) and tables["format"] > 1:
        raise InputError(f"Its format is {tables['format']} and this release reads 1. Upgrade.")
    rig = parse_tables(tables, Rig)
    rig = structs.replace(rig, outputs=with_usual_times(rig.outputs, tables["outputs"]))
    check_rig(rig)
    return rig


def parse_tables(tables: dict[str, Any], kind: type[T]) -> T:
    """`kind` has some or all of a rig's tables."""
    try:
        return msgspec.convert(respell(tables), kind)
    except (msgspec.ValidationError, RecursionError) as error:
        raise InputError(_explain(str(error))) from None


def _beside(rig: Rig, folder: Path) -> Rig:
    """Paths in a rig file start from its folder."""

    def plugin(name: Any) -> Any:
        is_file = name and (".py:" in name or name.lower().endswith(".fmu"))
        return str(folder / name) if is_file else name

    bundle = rig.control.bundle and str(folder / Path(rig.control.bundle).expanduser())
    alerts = rig.alerts and structs.replace(
        rig.alerts, urls_file=str(folder / Path(rig.alerts.urls_file).expanduser())
    )
    return structs.replace(
        rig,
        alerts=alerts,
        control=structs.replace(rig.control, bundle=bundle, law=plugin(rig.control.law)),
        sim=structs.replace(rig.sim, plant=plugin(rig.sim.plant)),
        mqtt=rig.mqtt and rig.mqtt.beside(folder),
    )


def _explain(message: str) -> str:
    what, _, place = message.partition(" - at `$")
    table = re.sub(r"\[\d+\]|`", "", place)
    if found := re.match(r"Object contains unknown field `(.*)`", what):
        keys = [
            known.rpartition(".")[2] for known in choices() if known.rpartition(".")[0] == table
        ]
        near = difflib.get_close_matches(found[1].lower(), {*keys} - {found[1]}, n=1)
        hint = "Remove it, or move it to its own table"
        hint += f". This one takes {', '.join(keys)}" * (0 < len(keys) <= MAX_KEYS_SHOWN)
        hint = f"Did you mean `{near[0]}`" if near else hint
        what = f"There is no key `{found[1]}` here. {hint}"
    elif found := re.match(r"Invalid (?:enum )?value '?(.*?)'?$", what):
        known = sorted(choices().get(table, ()))
        what = f"{found[1]!r} is not a choice. Use one of: {', '.join(known)}"
    elif "matching regex" in what:
        what = "A name has 1 to 40 letters, digits, spaces, - and _, and a topic has no + or #"
    for term, plain in _WORDS.items():
        what = what.replace(" | null`", "`").replace(term, plain)
    place = re.sub(r"\[(\d+)\]", lambda found: f" #{int(found[1]) + 1}", place.strip(".`"))
    ending = "?" if "Did you mean" in what else "."
    return (f"In {place}: " if place else "") + what.rstrip(".") + ending
