"""The game that `gym:ID` names."""

import importlib.util

from outplay.bridges.finding import import_registrations, unknown_environment
from outplay.errors import import_extra
from outplay.game import Game


def game_class(name: str) -> type[Game]:
    """`name` is `ID` or `module:ID`. Without a version, an ID means its latest."""
    registry = import_extra("gymnasium", "gym").registry
    from outplay.bridges.gymnasium_game import GymnasiumGame

    identifier = import_registrations(name)
    if identifier.startswith("ALE/") and importlib.util.find_spec("ale_py"):
        importlib.import_module("ale_py")
    versions = [spec for key, spec in registry.items() if key.rpartition("-v")[0] == identifier]
    found = registry.get(identifier) or max(versions, key=lambda spec: spec.version or 0, default=None)
    if not found:
        raise unknown_environment("gym", identifier, registry)
    return type(f"gym:{found.id}", (GymnasiumGame,), {"registration": found, "__doc__": GymnasiumGame.__doc__})
