"""Watching, playing and explaining a game."""

from fastapi import APIRouter, Response

from outplay.errors import OutplayError
from outplay.runs.players import make_player, seat_players
from outplay.runs.scene import drawing_of
from outplay.search.searcher import Searcher
from outplay.search.tracing.explaining import TRACEABLE, explain, position_at
from outplay.studio.frames import picture_of
from outplay.studio.messages import Frames, Move, NewTable, Nodes, Search
from outplay.studio.routes import Here, reply

router = APIRouter(prefix="/tables")


@router.post("")
def open_table(studio: Here, asked: NewTable) -> Response:
    name, table = studio.room.open(asked)
    spec = table.runner.spec
    facts = {"names": spec.names, "players": spec.players, "shape": spec.observation, "perAction": spec.per_action}
    turn = table.turn() if None in table.players else None
    return reply(facts | {"id": name, "seed": table.timeline.seed, "hints": bool(table.adviser), "turn": turn})


@router.post("/{name}/close")
def close(studio: Here, name: str) -> Response:
    studio.room.close(name)
    return reply(None)


@router.post("/{name}/frames")
def frames(studio: Here, name: str, asked: Frames) -> Response:
    with studio.room.using(name) as table:
        if None in table.players:
            raise OutplayError("This game has a person at it, so it is played and not watched.")
        return reply({"frames": table.frames(asked)} | table.progress())


@router.post("/{name}/advance")
def advance(studio: Here, name: str) -> Response:
    with studio.room.using(name) as table:
        table.advance()
        return reply(table.progress())


@router.post("/{name}/move")
def move(studio: Here, name: str, asked: Move) -> Response:
    with studio.room.using(name) as table:
        table.play(asked.after, asked.action)
        return reply(table.turn())


@router.post("/{name}/answer")
def answer(studio: Here, name: str) -> Response:
    with studio.room.using(name) as table:
        table.advance(len(table.timeline.moves) + 1)
        return reply(table.turn())


@router.post("/{name}/undo")
def undo(studio: Here, name: str) -> Response:
    with studio.room.using(name) as table:
        table.undo()
        return reply(table.turn())


@router.post("/{name}/hint")
def hint(studio: Here, name: str) -> Response:
    with studio.room.using(name) as table:
        return reply(table.hint())


@router.post("/{name}/search")
def search(studio: Here, name: str, asked: Search) -> Response:
    """`method` is a built-in search, or a run whose network guides one."""
    if asked.method in TRACEABLE:
        source = make_player(f"{asked.method}:{TRACEABLE[asked.method]}={asked.size}", threads=1)
    else:
        source = studio.library[asked.method].agent().searching(simulations=asked.size)
    with studio.room.using(name) as table:
        _, (searcher,) = seat_players(table.runner.game, None, source, threads=1)
        assert isinstance(searcher, Searcher)
        action, table.trace = explain(searcher, table.timeline.latest)
        nodes = [(node.parent, node.action, node.role, node.children) for node in table.trace.nodes]
        return reply({"action": action, "nodes": nodes, "steps": table.trace.steps})


@router.post("/{name}/pictures")
def pictures(studio: Here, name: str, asked: Nodes) -> Response:
    with studio.room.using(name) as table:
        if not table.trace or max(asked.nodes, default=0) >= len(table.trace.nodes):
            raise OutplayError("The last search has no such position.")
        positions = [position_at(table.trace, node) for node in asked.nodes]
        return reply([position and picture_of(drawing_of(position)) for position in positions])
