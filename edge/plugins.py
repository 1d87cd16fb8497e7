"""Find a user's own plant or law."""

import pkgutil
import runpy
from collections.abc import Callable
from typing import Any

from edge.errors import InputError


def load_plugin(reference: str) -> Callable[..., Any]:
    """Return the class or function named by `path/to/file.py:Name` or `package.module:Name`."""
    place, _, name = reference.rpartition(":")
    try:
        if place.endswith(".py"):
            return runpy.run_path(place)[name]
        return pkgutil.resolve_name(reference)
    except Exception as error:  # the user's code may raise anything
        raise InputError(
            f"Cannot load {reference!r} ({type(error).__name__}: {error}). "
            "Write it as file.py:Name or package.module:Name."
        ) from error
