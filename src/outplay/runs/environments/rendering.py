"""What an environment's `render` gives."""

from typing import Any

import numpy as np
from rich.console import Console

from outplay.engine.match import Match
from outplay.errors import OutplayError, unknown
from outplay.runs.environments.conventions import NOT_STARTED
from outplay.runs.scene import Scene

MODES = ["ansi", "rgb_array"]
FRAMES_PER_SECOND = 10


class Renderer:
    def __init__(self, mode: str | None) -> None:
        if mode is not None and mode not in MODES:
            raise unknown("render mode", str(mode), MODES)
        self._mode = mode
        self._size: tuple[int, int] | None = None

    def render(self, match: Match | None) -> Any:
        """Text, an array of shape (height, width, 3), or None without a mode."""
        if self._mode is None:
            return None
        if match is None:
            raise OutplayError(NOT_STARTED)
        scene = Scene.of(match)
        if self._mode == "ansi":
            return scene.text(Console(width=80, height=40, color_system=None)).plain
        image = scene.image()
        self._size = self._size or image.size  # Video recorders need every frame to be the size of the first.
        return np.array(image.crop((0, 0, *self._size)))
