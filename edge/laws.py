"""Build a control law by name. Each is imported only when used, so PID needs no solver."""

from collections.abc import Callable, Sequence
from functools import partial

from edge.control.law import Law, ReferenceModel, Zone
from edge.control.pid import Pid
from edge.control.zoned import Independent
from edge.errors import InputError
from edge.model.bundle import Bundle
from edge.plugins import load_plugin

LawFactory = Callable[[Sequence[Zone], Bundle], Law]


def _pid(zones: Sequence[Zone], bundle: Bundle) -> Law:
    laws = []
    for zone, entry in zip(zones, bundle.manifest.zones, strict=True):
        if entry.pid is None:
            raise InputError("There are no PID gains. Run `thermedge commission` or `fit`.")
        laws.append(Pid(zone, entry.pid, bundle.manifest.period_s))
    return laws[0] if len(laws) == 1 else Independent(laws)


def _mpc(zones: Sequence[Zone], bundle: Bundle, linear: bool = False) -> Law:
    from edge.control.fallback import WithFallback
    from edge.control.mpc import Mpc
    from edge.model.model import Model

    mpc = Mpc(zones, Model.from_bundle(bundle, linear=linear))
    trained_c = [entry.trained_c or (-1e9, 1e9) for entry in bundle.manifest.zones]
    return WithFallback(mpc, _pid(zones, bundle), trained_c)


LAWS: dict[str, LawFactory] = {"mpc": _mpc, "linear-mpc": partial(_mpc, linear=True), "pid": _pid}


def laws_of(bundle: Bundle | None) -> tuple[str, ...]:
    """The laws that a bundle has all it takes for, the best first."""
    if bundle is None:
        return ()
    manifest = bundle.manifest
    able = {
        "mpc": manifest.model,
        "linear-mpc": manifest.linear_model,
        "pid": all(zone.pid for zone in manifest.zones),
    }
    return tuple(name for name in LAWS if able[name])


def build_law(
    name: str, zones: Sequence[Zone], bundle: Bundle | None, reference: ReferenceModel | None = None
) -> Law:
    """`name` is one of `LAWS`, or `file.py:Name`, which is called as Name(zones, bundle)."""
    if ":" in name:
        return load_plugin(name)(zones, bundle)
    if name not in LAWS:
        raise InputError(f"There is no law {name!r}. Use {', '.join(LAWS)} or file.py:Name.")
    if bundle is None:
        raise InputError(f"The law {name!r} needs a bundle. Run `thermedge commission` first.")
    if len(zones) != len(bundle.manifest.zones):
        raise InputError(
            f"The bundle has {len(bundle.manifest.zones)} zone(s) and the rig has {len(zones)}. "
            "Run `thermedge commission` again."
        )
    return LAWS[name](zones, bundle)
