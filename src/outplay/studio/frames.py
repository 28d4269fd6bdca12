"""A position as the page receives it."""

from typing import Any

import numpy as np

from outplay.canvas import Canvas
from outplay.engine import lanes
from outplay.engine.match import Match
from outplay.errors import OutplayError
from outplay.pictures.terminal import hex_color
from outplay.runs.controls import Controls
from outplay.runs.scene import Scene

_MOST_SHAPES, _MOST_SEEN, _LONGEST_TEXT = 50_000, 30_000, 500


def picture_of(canvas: Canvas | None) -> dict[str, Any] | None:
    if not canvas:
        return None
    if len(canvas.shapes) > _MOST_SHAPES:
        raise OutplayError(f"The drawing has {len(canvas.shapes):,} shapes, and the studio shows {_MOST_SHAPES:,}.")
    shapes = [
        (kind, x, y, width, height, hex_color(color), text[:_LONGEST_TEXT] if kind == "text" else radius)
        for kind, x, y, width, height, color, text, radius, _ in canvas.shapes
    ]
    return {"size": (canvas.width, canvas.height), "background": hex_color(canvas.background), "shapes": shapes}


def frame_of(match: Match, scene: Scene | None) -> dict[str, Any]:
    """Without a `scene`, the page keeps the picture that it has."""
    frame = {
        "move": len(match.moves),
        "player": match.player,
        "scores": match.scores.tolist(),
        "last": match.moves[-1] if match.moves else None,
        "ending": _ending(match),
    }
    if scene:
        frame |= {"picture": picture_of(scene.canvas), "lines": [line[:_LONGEST_TEXT] for line in scene.footer[:-1]]}
    return frame


def controls_of(match: Match, scene: Scene) -> dict[str, Any]:
    controls = Controls.of(scene.canvas, match.spec.names)
    regions = [region for region in controls.regions if match.legal[region[0]]]
    return controls._replace(regions=regions)._asdict() | {"legal": match.legal.nonzero()[0].tolist()}


def sight_of(match: Match, scene: Scene) -> dict[str, Any]:
    seen = match.observation.ravel()[:_MOST_SEEN].astype(np.float64).round(3)
    return {"values": seen.tolist(), "names": scene.canvas.input_names[:_MOST_SEEN] if scene.canvas else []}


def _ending(match: Match) -> dict[str, Any] | None:
    if not match.finished:
        return None
    scores, cut_short = match.scores, match.ending == lanes.CUT_SHORT
    is_won = match.ending == lanes.WON if len(scores) == 1 else not cut_short and (scores == scores.max()).sum() == 1
    return {"winner": int(scores.argmax()) if is_won else None, "cutShort": cut_short}
