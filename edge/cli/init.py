import re
from importlib import resources
from pathlib import Path

import click

from edge.cli.numbers import Between
from edge.config.heat_capacity import SPECIFIC_HEATS, fastest_c_per_min
from edge.errors import InputError

KINDS = "heater", "tec", "room"


def template(kind: str) -> bytes:
    return (resources.files("edge.cli") / "templates" / f"{kind}.toml").read_bytes()


@click.command()
@click.argument("kind", type=click.Choice(KINDS, case_sensitive=False))
@click.argument("rig", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--watts", type=Between(1e-3, 1e6), metavar="W", help="The heat at full drive.")
@click.option(
    "--lightest",
    type=(Between(1e-6, 1e6), click.Choice([*SPECIFIC_HEATS], case_sensitive=False)),
    metavar="KG MATERIAL",
    help=f"With --watts, sets fastest_c_per_min. The least load, of {', '.join(SPECIFIC_HEATS)}.",
)
def command(kind: str, rig: Path, watts: float | None, lightest: tuple[float, str] | None) -> None:
    """Write a commented rig file that works as it is with --sim."""
    text, advice = template(kind), "Set its limits and fastest_c_per_min"
    if watts and lightest:
        line = f"fastest_c_per_min = {fastest_c_per_min(watts, *lightest):.3g}"
        reason = f"  # {watts:g} W into {lightest[0]:g} kg of {lightest[1]}, the lightest load"
        text = re.sub(rb"(?m)^fastest_c_per_min[^\r\n]*", (line + reason).encode(), text)
        advice = f"It has {line}. Set its limits"
    elif watts or lightest:
        raise InputError("Give both --watts and --lightest, as in --watts 2000 --lightest 2 water.")
    try:
        with rig.open("xb") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"Cannot write {rig}: {error.strerror}. Choose another name.") from error
    click.echo(f"Wrote {rig}. {advice}, or try it with `thermedge simulate {rig}`.")
