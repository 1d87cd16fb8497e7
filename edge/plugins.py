"""Make an instance of a user's own plant or law."""

import pkgutil
import runpy
from typing import Any

from edge.errors import InputError


def build_plugin(reference: str, *arguments: Any, **options: Any) -> Any:
    """Call the class or function named by `path/to/file.py:Name` or `package.module:Name`."""
    place, _, name = reference.rpartition(":")
    try:
        found = (
            runpy.run_path(place)[name]
            if place.endswith(".py")
            else pkgutil.resolve_name(reference)
        )
        return found(*arguments, **options)
    except Exception as error:  # the user's code may raise anything
        raise InputError(
            f"Cannot build {reference!r} ({type(error).__name__}: {error}). "
            "It should be written as file.py:Name or package.module:Name."
        ) from error
