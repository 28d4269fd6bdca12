"""Pac-Man."""

from outplay.games.pacman.game import PacMan
from outplay.games.pacman.maze import MAZES

__all__ = ["MAZES", "PacMan"]
