"""`watch`: showing one game in the terminal, or saving it as a GIF."""

import itertools
import os
import secrets
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.live import Live

from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.errors import OutplayError
from outplay.files import user_path, write_atomically
from outplay.pictures import notebook
from outplay.pictures.image import to_gif
from outplay.runs import archive
from outplay.runs.catalog import GameSource
from outplay.runs.players import PlayerSource, seat_opponents
from outplay.runs.scene import Scene
from outplay.seeds import checked_seed
from outplay.settings import whole_number

MOST_FRAMES = 600  # A longer game is shown every few moves.
_SECONDS_TO_WATCH = 20


@dataclass(frozen=True)
class Replay:
    """One game. The same seed and the same moves play it again."""

    seed: int
    moves: list[str]
    scores: list[float]

    @classmethod
    def of(cls, match: Match) -> Replay:
        return cls(match.seed, [match.spec.names[action] for action in match.moves], match.scores.tolist())

    def _repr_html_(self) -> str:
        scores = " : ".join(f"{score:g}" for score in self.scores)
        return notebook.card(f"{len(self.moves):,} moves, score {scores}, seed {self.seed}")


def new_match(runner: Runner, seed: int | None) -> Match:
    return Match(runner, secrets.randbelow(1_000_000) if seed is None else checked_seed(seed))


def watch(
    agent: PlayerSource,
    game: GameSource,
    *,
    vs: PlayerSource | None = None,
    seat: int = 0,
    gif: str | os.PathLike[str] | None = None,
    fps: float | None = None,
    rules: Mapping[str, Any] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    compiled: bool = True,
    console: Console | None = None,
) -> Replay:
    """Show `agent` playing one game, or save it as a GIF. A notebook shows it inline.

    Where there is neither a terminal nor a notebook, only the end is printed.

    Args:
        vs: Who fills the other seats. The default is random play.
        fps: Moves a second. By default a game takes about 20 seconds, at 2 to 30 frames a second.
        seed: By default, each game is a new one.
    """
    if fps is not None and not 0 < fps < 1e6:
        raise OutplayError(f"fps must be a number above 0, not {fps}.")
    made, (player, opponent) = seat_opponents(game, rules, vs, agent, threads=threads)
    inline = console is None and notebook.is_open()
    match, console = new_match(Runner(made, compiled), seed), console or Console()
    seat = whole_number("seat", seat, 0, match.spec.players - 1)
    moves = list(match.play([player if each == seat else opponent for each in range(match.spec.players)]))
    replay = Replay.of(match)
    stride = 1 if fps and gif is None and not inline else len(moves) // MOST_FRAMES + 1
    rate = fps or min(max(len(moves) / stride / _SECONDS_TO_WATCH, 2), 30)
    if gif is not None or inline:
        film = to_gif([scene.image() for scene in _scenes(match, moves, stride, player)], rate)
        if gif is not None:
            with archive.writing(Path(gif)):
                write_atomically(user_path(gif), film)
        if inline:
            notebook.show(notebook.card(type(made).__name__, pictures=[film]))
    elif console.is_terminal:
        with Live(console=console, auto_refresh=False) as live:
            for scene, due in zip(_scenes(match, moves, stride, player), itertools.count(time.monotonic(), 1 / rate)):
                time.sleep(max(due - time.monotonic(), 0))
                live.update(scene.text(console), refresh=True)
    else:
        console.print(Scene.of(match, agent=player).text(console))
    return replay


def _scenes(match: Match, moves: list[int], stride: int, agent: object) -> Iterator[Scene]:
    match.reset(match.seed)
    yield Scene.of(match, agent=agent)
    for count, action in enumerate(moves, 1):
        if match.finished or not match.legal[action]:  # The game takes chance from outside `rng`, and went another way.
            return
        match.step(action)
        if count % stride == 0 or count == len(moves):
            yield Scene.of(match, agent=agent)
