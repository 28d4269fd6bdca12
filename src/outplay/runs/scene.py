"""A position as a person sees it: the game's own drawing or text, or a list of its state, with the score below."""

import math
import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image, ImageColor
from rich.text import Text

from outplay.canvas import Canvas
from outplay.engine import lanes
from outplay.engine.blame import blaming
from outplay.engine.match import Match
from outplay.engine.network_player import NetworkPlayer
from outplay.game import Game
from outplay.pictures.image import text_image, to_image
from outplay.pictures.terminal import to_text
from outplay.runs.controls import Controls

if TYPE_CHECKING:
    from rich.console import Console

_DECLARED = {"actions", "observation", "players", "max_steps", "hidden", "per_action", "player", "over", "score"}
_MOST_LINES, _LONGEST_LINE = 40, 160
_WIDTH, _MOST_WRAPPED = 80, 6  # For one attribute.


class Scene(NamedTuple):
    canvas: Canvas | None
    footer: list[str]

    @classmethod
    def of(cls, match: Match, secrets: bool = True, agent: object = None) -> Scene:
        """Without `secrets`, a hidden game that has no drawing shows only what the player to move observes."""
        game = match.position()
        if canvas := drawing_of(game, ratings_by(agent, match)):
            return cls(canvas, [*canvas.note.splitlines(), status(match)])
        if type(game).__str__ is not object.__str__ and (secrets or not match.spec.hidden):
            with blaming(game, "__str__"):
                lines = str(game).splitlines()
        else:
            lines = _listed(match, game, secrets)
        return cls(None, [*(line[:_LONGEST_LINE] for line in lines[:_MOST_LINES]), status(match)])

    def text(self, console: Console) -> Text:
        rows, colored = max(console.height - len(self.footer) - 3, 5), console.color_system is not None
        picture = to_text(self.canvas, console.width, rows, colored and not console.no_color) if self.canvas else Text()
        return picture.append("\n".join(self.footer))

    def image(self) -> Image.Image:
        return to_image(self.canvas, self.footer) if self.canvas else text_image(self.footer)


def _listed(match: Match, game: Game, secrets: bool) -> list[str]:
    shown = {name: value for name, value in vars(game).items() if name not in _DECLARED and name[0] != "_"}
    if not shown or (match.spec.hidden and not secrets):
        shown = {} if match.player < 0 else {"observation": match.observation}
    with np.printoptions(precision=2, suppress=True, threshold=400):
        text = "\n".join(f"{name}:{chr(10) if chr(10) in str(value) else ' '}{value}" for name, value in shown.items())
    wrap = textwrap.TextWrapper(_WIDTH, subsequent_indent="  ", max_lines=_MOST_WRAPPED, placeholder=" ...").wrap
    return [part for line in text.splitlines()[:_MOST_LINES] for part in wrap(line[: 2 * _WIDTH * _MOST_WRAPPED])]


def drawing_of(game: Game, ratings: Callable[[Game], list[float]] | None = None) -> Canvas | None:
    """The game's own drawing, once it is known to be sound."""
    if type(game).draw is Game.draw:
        return None
    with blaming(game, "draw"):
        (canvas := Canvas()).ratings = ratings
        game.draw(canvas)
        for color in {canvas.background, *(shape.color for shape in canvas.shapes)}:
            ImageColor.getrgb(color)
        if not math.isfinite(sum(shape.x + shape.y + shape.width + shape.height for shape in canvas.shapes)):
            raise ValueError("a shape's position or size is NaN or infinite")
        Controls.of(canvas, game._outplay_spec.names)
    return canvas


def ratings_by(agent: object, match: Match) -> Callable[[Game], list[float]] | None:
    """For a drawing that shows what an agent makes of other positions."""
    if not isinstance(agent, NetworkPlayer):
        return None
    return lambda position: agent.ratings_at(match.runner, position).tolist()


def status(match: Match) -> str:
    scores = match.scores
    line = f"move {len(match.moves)}   score {' : '.join(f'{score:g}' for score in scores)}"
    if not match.finished:
        return line + (f"   player {match.player} to move" if len(scores) > 1 else "")
    if match.ending == lanes.CUT_SHORT:
        return f"{line}   cut short"
    if len(scores) == 1:
        return f"{line}   {'won' if match.ending == lanes.WON else 'game over'}"
    return f"{line}   " + (f"player {scores.argmax()} wins" if (scores == scores.max()).sum() == 1 else "a draw")
