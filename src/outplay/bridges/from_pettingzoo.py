"""The game that `pettingzoo:family/name` names."""

from outplay.bridges.finding import import_registrations, unknown_environment
from outplay.errors import import_extra
from outplay.game import Game


def game_class(name: str) -> type[Game]:
    """`name` is `ID` or `module:ID`. Without a version, an ID means its latest."""
    pettingzoo = import_extra("pettingzoo", "pettingzoo")
    registry_errors = import_extra("pettingzoo.env_registry.exceptions", "pettingzoo")
    from outplay.bridges.pettingzoo_game import PettingZooGame

    identifier = import_registrations(name)
    try:
        found = pettingzoo.spec("aec", identifier)
    except registry_errors.PettingZooRegistryError:
        known = (key.rpartition("-v")[0] or key for key in pettingzoo.aec_registry)
        raise unknown_environment("pettingzoo", identifier, known) from None
    members = {"registration": found, "__doc__": PettingZooGame.__doc__}
    return type(f"pettingzoo:{identifier}", (PettingZooGame,), members)
