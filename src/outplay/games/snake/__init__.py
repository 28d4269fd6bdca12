"""Snake."""

from outplay.games.snake.game import Snake

__all__ = ["Snake"]
