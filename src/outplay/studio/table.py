"""A game that a page is watching or playing, with those who sit at it."""

import threading
import time
from collections.abc import Sequence
from typing import Any

from outplay.engine.match import Match, Player
from outplay.engine.runner import Runner
from outplay.errors import OutplayError
from outplay.runs.analysis import catch_up
from outplay.runs.insight import Probe, considered, rated
from outplay.runs.moves import play_moves
from outplay.runs.scene import Scene
from outplay.runs.timeline import Timeline
from outplay.search.tracing.trace import Trace
from outplay.studio.frames import controls_of, frame_of, sight_of
from outplay.studio.messages import Frames

_SECONDS_A_REQUEST = 0.1  # A longer job comes back in parts, so that the page stays lively.
_MOST_MOVES = 1_000_000


class Table:
    """`players` has None in a person's seat. The `adviser` gives hints. Hold `lock` to use it."""

    def __init__(
        self, runner: Runner, players: Sequence[Player | None], seat: int, adviser: Player | None, seed: int
    ) -> None:
        self.runner, self.players, self.adviser, self._seat = runner, players, adviser, seat
        self.timeline, self.lock = Timeline(runner, seed), threading.Lock()
        self.trace: Trace | None = None
        self._probes: dict[int, Probe | None] = {}

    def progress(self) -> dict[str, Any]:
        length = len(self.timeline.moves)
        return {"length": length, "finished": self.timeline.finished or length >= _MOST_MOVES}

    def advance(self, until: int = _MOST_MOVES) -> None:
        """Let the agents play on for a moment, or until a person is to move."""
        timeline, deadline = self.timeline, time.monotonic() + _SECONDS_A_REQUEST
        while not timeline.finished and len(timeline.moves) < min(until, _MOST_MOVES) and time.monotonic() < deadline:
            if not (player := self.players[timeline.latest.player]):
                break
            timeline.let_play(player, explained=None not in self.players)

    def frames(self, asked: Frames) -> list[dict[str, Any]]:
        """As many as there is time for. The last position stands for any beyond it."""
        self.advance(asked.start + (asked.count - 1) * asked.stride + 1)
        frames, deadline = list[dict[str, Any]](), time.monotonic() + _SECONDS_A_REQUEST
        length, finished = self.progress().values()
        for count in range(asked.start, asked.start + asked.count * asked.stride, asked.stride):
            if (count >= length and not finished) or (frames and time.monotonic() > deadline):
                break
            frames.append(self._watched(min(count, length), asked.show))
            if count >= length:
                break
        return frames

    def turn(self) -> dict[str, Any]:
        """The latest position, for a person. In a hidden game, they are not shown another player's turn."""
        match = self.timeline.latest
        is_theirs = not match.finished and not self.players[match.player]
        scene = Scene.of(match, secrets=False) if is_theirs or match.finished or not match.spec.hidden else None
        frame = frame_of(match, scene) | {"canUndo": self._last_own_move() is not None}
        return frame | {"controls": controls_of(match, scene) if is_theirs and scene else None}

    def play(self, after: int, action: int) -> None:
        match = self.timeline.latest
        if after != len(match.moves) or (not match.finished and self.players[match.player]):
            raise OutplayError("That move came at the wrong time, and was not played.")
        self.timeline.play(action)

    def undo(self) -> None:
        if (count := self._last_own_move()) is not None:
            self.timeline.take_back_to(count)

    def hint(self) -> dict[str, Any]:
        latest = self.timeline.latest
        if not self.adviser or latest.finished or self.players[latest.player]:
            raise OutplayError("There is no hint now. One needs your turn, and a trained agent or a search to give it.")
        match = Match(self.runner)  # Advice must leave no trace in the game's chance, or in an opponent's memory.
        play_moves(match, latest.moves, latest.seed)
        catch_up(self.adviser, match)
        verdict = considered(self.adviser, match) or rated(self.adviser, match)
        assert verdict
        return verdict._asdict()

    def _last_own_move(self) -> int | None:
        movers = self.timeline.movers
        return next((count for count in reversed(range(len(movers))) if not self.players[movers[count]]), None)

    def _watched(self, count: int, show: str) -> dict[str, Any]:
        match, own = self.timeline.at(count), self.players[self._seat]
        scene = Scene.of(match, agent=getattr(own, "champion", own))
        frame = frame_of(match, scene)
        if show == "picture" or count == len(self.timeline.moves) or not (player := self.players[match.player]):
            return frame
        action = self.timeline.moves[count]
        verdict = self.timeline.verdicts.get(count) or rated(player, match)
        frame |= {"next": action, "sight": sight_of(match, scene), "verdict": verdict and verdict._asdict()}
        if show == "network":
            if id(player) not in self._probes:
                self._probes[id(player)] = Probe.of(player)
            probe = self._probes[id(player)]
            frame["activity"] = probe and probe.activity(match, action)
        return frame
