"""A whole game as text, so that any change to its rules, observation or drawing shows in a diff.

To record a new built-in game, or one that was changed on purpose:

    .venv/bin/python tests/playthroughs/recording.py NAME
"""

import re
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from outplay.canvas import Canvas
from outplay.engine.match import Match, RandomPlayer
from outplay.engine.runner import Runner
from outplay.pictures.terminal import to_text
from outplay.runs.catalog import make_game

FOLDER = Path(__file__).parent


def picture(match: Match) -> str:
    match.position().draw(canvas := Canvas())
    text = to_text(canvas, 200, 100, colored=False).plain + canvas.note
    return "".join(f"\n    {line}".rstrip() for line in text.splitlines()) + "\n"


def transcript(name: str, seed: int, moves: Iterable[str]) -> str:
    match = Match(Runner(make_game(name), compiled=False), seed)
    names = match.spec.names
    lines = [f"{name}, seed {seed}. `sees` is a checksum of the observation.", picture(match)]
    for number, move in enumerate(moves, 1):
        sees = zlib.crc32(np.rint(match.observation * 1000).astype("<i8").tobytes())
        player, choices = match.player, " ".join(names[action] for action in match.legal.nonzero()[0])
        match.step(names.index(move))
        score = " : ".join(f"{score:g}" for score in match.scores)
        lines.append(f"{number}. player {player} plays {move} | score {score} | sees {sees:08x} | from {choices}")
        if match.finished or number % 20 == 0 or number == 4:
            lines.append(picture(match))
    return "\n".join([*lines, "The end." if match.finished else "Unfinished.", ""])


def replay(name: str, recorded: str) -> str:
    """What the game gives now, from the recorded seed and moves."""
    seed = int(re.findall(r"seed (\d+)", recorded)[0])
    return transcript(name, seed, re.findall(r"^\d+\. player \d+ plays (.*?) \|", recorded, re.MULTILINE))


def record(name: str) -> None:
    """Keep the longest of some random games, since it meets the most rules."""
    match = Match(Runner(make_game(name), compiled=False))
    games = []
    for seed in range(20):
        match.reset(seed)
        games.append((seed, [match.spec.names[move] for move in match.play([RandomPlayer()] * match.spec.players)]))
    seed, moves = max(games, key=lambda game: len(game[1]))
    (FOLDER / f"{name}.txt").write_text(transcript(name, seed, moves), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for name in sys.argv[1:]:
        record(name)
