"""Finding an environment in its registry."""

import difflib
import importlib
import os
import sys
from collections.abc import Iterable

from outplay.errors import OutplayError


def import_registrations(name: str) -> str:
    """The ID in `ID` or `module:ID`. The module, which may lie in the current folder, is imported to register it."""
    module, _, identifier = name.rpartition(":")
    if module:
        if os.getcwd() not in sys.path:
            sys.path.append(os.getcwd())
        try:
            importlib.import_module(module)
        except (ImportError, TypeError) as error:
            raise OutplayError(f"Could not import {module}, which is to register {identifier}: {error}.") from error
    return identifier


def unknown_environment(prefix: str, identifier: str, known: Iterable[str]) -> OutplayError:
    """A registry is too long to list, so this gives only the nearest ID."""
    by_lower_case = {name.lower(): name for name in known}
    close = difflib.get_close_matches(identifier.lower(), by_lower_case, n=1, cutoff=0.5)
    guess = f" Did you mean '{prefix}:{by_lower_case[close[0]]}'?" if close else ""
    return OutplayError(
        f"Unknown environment '{prefix}:{identifier}'.{guess} If a module registers it, write {prefix}:MODULE:ID."
    )
