"""Build a control law by name."""

from collections.abc import Callable, Sequence

from edge.control.law import Law, Zone
from edge.control.pid import Pid
from edge.errors import InputError
from edge.model.bundle import Bundle
from edge.plugins import load_plugin

LawFactory = Callable[[Sequence[Zone], Bundle], Law]


def _pid(zones: Sequence[Zone], bundle: Bundle) -> Law:
    gains = bundle.manifest.zones[0].pid
    if gains is None:
        raise InputError("This bundle has no PID gains. Run `thermedge fit` or `commission`.")
    return Pid(zones[0], gains, bundle.manifest.period_s)


LAWS: dict[str, LawFactory] = {"pid": _pid}


def build_law(name: str, zones: Sequence[Zone], bundle: Bundle | None) -> Law:
    """`name` is one of `LAWS`, or `file.py:Name`, which is called as Name(zones, bundle)."""
    if ":" in name:
        return load_plugin(name)(zones, bundle)
    if name not in LAWS:
        raise InputError(f"There is no law {name!r}. Use {', '.join(LAWS)} or file.py:Name.")
    if bundle is None:
        raise InputError(f"The law {name!r} needs a bundle. Run `thermedge commission` first.")
    if len(zones) != 1:
        raise InputError(f"The law {name!r} controls one zone, and this rig has {len(zones)}.")
    return LAWS[name](zones, bundle)
