"""Read a rig file. An error names the key and the mend."""

import difflib
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect, structs

from edge.errors import InputError
from edge.service.rig import Rig

MAX_BYTES = 2**20
_WORDS = {
    "Object missing required field": "Add the key",
    "`float`": "a number",
    "`int`": "a whole number",
    "`str`": "text in quotes",
    "`bool`": "true or false",
    "`array`": "a list, or tables headed [[like this]]",
    "`object`": "a table headed [like this]",
    " | null": "",
}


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
            f"{path}: {error}. Put text in straight quotes, and write decimals with a point."
        ) from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_rig(tables: dict[str, Any]) -> Rig:
    if isinstance(tables.get("format"), int) and tables["format"] > 1:
        raise InputError(f"Its format is {tables['format']} and this release reads 1. Upgrade.")
    try:
        rig = msgspec.convert(tables, Rig)
    except (msgspec.ValidationError, RecursionError) as error:
        raise InputError(_explain(str(error))) from None
    rig.check()
    return rig


def _beside(rig: Rig, folder: Path) -> Rig:
    """Paths in a rig file start from its folder."""

    def plugin(name: Any) -> Any:
        return str(folder / name) if name and ".py:" in name else name

    bundle = rig.control.bundle and str(folder / Path(rig.control.bundle).expanduser())
    return structs.replace(
        rig,
        control=structs.replace(rig.control, bundle=bundle, law=plugin(rig.control.law)),
        sim=structs.replace(rig.sim, plant=plugin(rig.sim.plant)),
        mqtt=rig.mqtt and rig.mqtt.beside(folder),
    )


def _explain(message: str) -> str:
    what, _, place = message.partition(" - at `$.")
    place = re.sub(r"\[(\d+)\]", lambda found: f" #{int(found[1]) + 1}", place.rstrip("`"))
    if found := re.match(r"Object contains unknown field `(.*)`", what):
        near = difflib.get_close_matches(found[1].lower(), _vocabulary()[0], n=1)
        hint = f"Did you mean `{near[0]}`" if near != [found[1]] else "It belongs in another table"
        what = f"There is no key `{found[1]}` here. {hint if near else 'Remove it'}"
    elif found := re.match(r"Invalid (?:enum )?value '?(.*?)'?$", what):
        choices = _vocabulary()[1].get(place.rpartition(".")[2], set())
        what = f"{found[1]!r} is not a choice. Use one of: {', '.join(sorted(choices))}"
    elif "matching regex" in what:
        what = "Use only letters, digits, - and _ (a topic takes no + or #)"
    what = what.replace(" | null`", "`")
    for term, plain in _WORDS.items():
        what = what.replace(term, plain)
    ending = "?" if "Did you mean" in what else "."
    return (f"In {place}: " if place else "") + what.rstrip(".") + ending


def _vocabulary() -> tuple[set[str], dict[str, set[str]]]:
    """Every key, and the choices that each has."""
    keys: dict[str, set[str]] = {}
    for key, kind in _walk("", inspect.type_info(Rig), set()):
        choices = keys.setdefault(key, set())
        if isinstance(kind, inspect.LiteralType):
            choices.update(map(str, kind.values))
        elif isinstance(kind, inspect.StructType) and kind.tag:
            keys.setdefault("kind", set()).add(str(kind.tag))
    return set(keys), keys


def _walk(key: str, kind: Any, seen: set[type]) -> Iterator[tuple[str, Any]]:
    yield key, kind
    if isinstance(kind, inspect.StructType) and kind.cls not in seen:
        seen.add(kind.cls)
        for field in kind.fields:
            yield from _walk(field.name, field.type, seen)
    for inner in [*getattr(kind, "types", ()), *filter(None, [getattr(kind, "item_type", None)])]:
        yield from _walk(key, inner, seen)
