"""The games and the methods."""

import contextlib
import sys
from typing import Any

from fastapi import APIRouter, Response

import outplay
from outplay.engine.match import RandomPlayer
from outplay.engine.runner import Runner
from outplay.errors import OutplayError
from outplay.game import Game, spec_of
from outplay.runs.levels import usual_search
from outplay.runs.listing import about
from outplay.runs.methods import METHODS, method_named
from outplay.runs.players import BUILT_IN
from outplay.runs.scene import Scene
from outplay.runs.timeline import Timeline
from outplay.search.tracing.explaining import TRACEABLE
from outplay.studio.frames import frame_of
from outplay.studio.options import settings_options
from outplay.studio.routes import Here, reply
from outplay.studio.routes.runs import DOWNLOADS
from outplay.studio.routes.training import OPPONENTS
from outplay.studio.seating import is_searchable

router = APIRouter()
_MOVES_FOR_A_COVER, _PACE_ALONE, _PACE_IN_TURNS = 14, 12, 3


@router.get("/studio")
def overview(studio: Here) -> Response:
    methods = {name: method_named(name) for name in METHODS}
    return reply(
        {
            "version": outplay.__version__,
            "games": [{"id": offer.source, "title": offer.title} for offer in studio.shelf.offers.values()],
            "folder": studio.library.folders[0].as_posix(),
            "methods": [
                {
                    "name": name,
                    "about": about(sys.modules[kind.__module__]),
                    "settings": settings_options(kind.Settings),
                }
                for name, kind in methods.items()
            ],
            "players": {name: about(kind) for name, kind in BUILT_IN.items()},
            "traceable": TRACEABLE,
            "opponents": OPPONENTS,
            "downloads": DOWNLOADS,
        }
    )


def _cover(made: Game) -> dict[str, Any]:
    """The middle of a short random game, and the moves a second to watch it at. A fault is reported on use instead."""
    pace = _PACE_ALONE if spec_of(made).players == 1 else _PACE_IN_TURNS
    with contextlib.suppress(OutplayError):
        timeline = Timeline(Runner(made, compiled=False), 0)
        while not timeline.finished and len(timeline.moves) < 2 * _MOVES_FOR_A_COVER:
            timeline.let_play(RandomPlayer(), explained=False)
        match = timeline.at(len(timeline.moves) // 2)
        scene = Scene.of(match, secrets=False)
        beat = scene.canvas and scene.canvas.beat
        return {"cover": frame_of(match, scene), "pace": max(beat[1], _PACE_ALONE) if beat else pace}
    return {"cover": None, "pace": pace}


@router.get("/game")
def game(studio: Here, id: str) -> Response:
    offer = studio.shelf[id]
    made = offer.game({})
    return reply(
        {
            "id": id,
            "title": offer.title,
            "about": about(offer.kind) if offer.kind.__doc__ else "",
            "rules": offer.options(),
            "players": spec_of(made).players,
            "search": usual_search(made) if is_searchable(made) else None,
            **_cover(made),
        }
    )
