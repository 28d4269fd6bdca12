"""The settings that a method prefers to those it declares."""

from typing import TYPE_CHECKING, Any, ClassVar

from outplay.game import Spec
from outplay.networks.layout import Layout

if TYPE_CHECKING:
    from outplay.engine.runner import Runner


class Suited:
    """Each kind of default outranks those above it. `frugal` is for where games are slow."""

    Settings: ClassVar[Any]  # A dataclass.
    samples: ClassVar[bool] = False  # Whether it explores by sampling from its policy.

    @classmethod
    def defaults(cls, layout: Layout, frugal: bool) -> dict[str, Any]:
        return {}

    @classmethod
    def defaults_for_gpu(cls, layout: Layout) -> dict[str, Any]:
        return {}

    @classmethod
    def defaults_for_game(cls, runner: Runner, layout: Layout) -> dict[str, Any]:
        return {}

    @classmethod
    def mixes(cls, spec: Spec) -> bool:
        """Whether its agent samples moves. Among others, a player with secrets may have to be unpredictable."""
        return cls.samples and spec.hidden and spec.players > 1
