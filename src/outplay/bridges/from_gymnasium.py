"""The game that `gym:ID` names."""

from outplay.bridges.finding import import_registrations, unknown_environment
from outplay.errors import import_extra
from outplay.game import Game


def game_class(name: str) -> type[Game]:
    """`name` is `ID` or `module:ID`. Without a version, an ID means its latest."""
    registry = import_extra("gymnasium", "gym").registry
    from outplay.bridges.atari import AtariGame
    from outplay.bridges.gymnasium_game import GymnasiumGame

    identifier = import_registrations(name)
    if identifier.startswith("ALE/"):
        import_extra("ale_py", "atari")
    versions = [spec for key, spec in registry.items() if key.rpartition("-v")[0] == identifier]
    found = registry.get(identifier) or max(versions, key=lambda spec: spec.version or 0, default=None)
    if not found:
        raise unknown_environment("gym", identifier, registry)
    base = AtariGame if str(found.entry_point).startswith("ale_py.") else GymnasiumGame
    return type(f"gym:{found.id}", (base,), {"registration": found, "__doc__": base.__doc__})
