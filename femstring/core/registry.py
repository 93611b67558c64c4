"""What installed packages offer through entry points: kinds of part, and the outputs of results."""

from __future__ import annotations

from functools import cache
from typing import Any


@cache
def _entries(group: str) -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group=group)}


def plugins() -> dict[str, Any]:
    """The modules registered under ``femstring.plugins``. Each lists what it offers in ``__all__``."""
    from femstring.core.errors import warn

    modules = {}
    for name, entry in _entries("femstring.plugins").items():
        try:
            modules[name] = entry.load()
        except Exception as fault:
            warn(f"The plugin {name!r} failed to load ({fault!r}), so its parts are missing. Mend or uninstall it.")
    return modules


def output(name: str) -> Any:
    """The module registered under ``femstring.outputs``. Pictures and files lie above the core, and are found so."""
    return _entries("femstring.outputs")[name].load()
