"""Train four agents for a few seconds each, and save them playing side by side: `python docs/pictures/make_gif.py`."""

import itertools
from pathlib import Path

from PIL import Image, ImageOps

import outplay as op
from outplay.canvas import BACKGROUND
from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.pictures.image import write_gif
from outplay.runs.scene import Scene

FRAMES, FRAMES_A_SECOND, HEIGHT, GAP = 140, 12, 200, 12
PANELS = (  # The game, how it is trained, the first move to show, and the moves in a frame.
    ("snake", {"seconds": 2}, 1000, 1),
    ("connect4", {"method": "alphazero", "seconds": 10}, 0, 0.3),
    ("pacman", {"seconds": 6}, 0, 1),
    ("2048", {"method": "td", "seconds": 8}, 250, 1 / 2),
)


def panel(name, options, first, pace):
    """The frames of its best game out of a few. Between players that is the longest."""
    agent, runner, games = op.train(name, **options), Runner(op.make_game(name)), []
    for seed in range(8):
        match = Match(runner, seed)
        moves = list(match.play([agent] * match.spec.players, opening=2 * (match.spec.players > 1)))
        games.append((len(moves) if match.spec.players > 1 else match.scores[0], seed, moves))
    _, seed, moves = max(games)
    match.reset(seed)
    for frame in range(FRAMES):
        for action in moves[len(match.moves) : first + int(frame * pace)]:
            match.step(action)
        canvas = Scene.of(match).canvas
        image = Scene(canvas, []).image()
        image = image.crop((0, 0, image.width, round(image.width * canvas.height / canvas.width)))
        yield ImageOps.contain(image, (2 * HEIGHT, HEIGHT), Image.Resampling.BOX)


def side_by_side(images):
    lefts = list(itertools.accumulate((image.width + GAP for image in images), initial=GAP))
    frame = Image.new("RGB", (lefts[-1], HEIGHT + 2 * GAP), BACKGROUND)
    for left, image in zip(lefts, images, strict=False):
        frame.paste(image, (left, GAP))
    return frame


if __name__ == "__main__":
    frames = [side_by_side(images) for images in zip(*itertools.starmap(panel, PANELS), strict=True)]
    write_gif(Path(__file__).with_name("outplay.gif"), frames, FRAMES_A_SECOND)
