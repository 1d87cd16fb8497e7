"""thermedge: learn a thermal rig, control it, and fail off."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from edge.api import load_controller, load_model
    from edge.client.rig import connect
    from edge.learn.outside.script import fit_network

__all__ = ["connect", "fit_network", "load_controller", "load_model"]
_HOMES = {"connect": "edge.client.rig", "fit_network": "edge.learn.outside.script"}


def __getattr__(name: str) -> Any:
    """Import the API on first use, so that `thermedge off` and the keeper load no NumPy."""
    if name not in __all__:
        raise AttributeError(f"module 'edge' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES.get(name, "edge.api")), name)
