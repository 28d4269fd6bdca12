"""Pictures of what a run learned: a network that NEAT grew, and ratings as they converge."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.errors import OutplayError
from outplay.files import user_path, write_atomically
from outplay.game import Game
from outplay.networks.graph import BIAS, Graph
from outplay.runs import archive
from outplay.runs.agent import Agent

NETWORK_PICTURE, LEARNING_PICTURE = "network.png", "learning.gif"


def draw_network(network: Agent | tuple[Graph, ArrayLike], path: str | os.PathLike[str]) -> None:
    """Save a PNG of an agent that `neat` trained, or of a (graph, vector) pair. It leaves out biases and idle nodes."""
    from outplay.pictures.network import network_picture

    match network:
        case Agent(layout=Graph() as graph):
            vector, game = network.weights, network.game
        case (Graph() as graph, numbers):
            vector, game = np.asarray(numbers), None
        case _:
            raise OutplayError("draw_network takes an agent that was trained by neat, or a pair: (graph, vector).")
    numbered = [f"output {output}" for output in range(graph.sizes[1])]
    names = ["rating"] * graph.sizes[1] if graph.rows > 1 else game.actions if game else numbered
    picture = network_picture(
        f"{game.name}: a {graph}" if game else f"A {graph}",
        {node: f"input {node}" for node in range(graph.sizes[0])},
        dict(enumerate(names, graph.first_output)),
        [link for link in graph.unflatten(vector) if link.source != BIAS],
    )
    with archive.writing(file := user_path(path)):
        write_atomically(file, picture, durable=False)


def draws_ratings(game: Game) -> bool:
    """Whether the game's drawing shows what an agent thinks. This is found without running it."""
    methods = (member for kind in type(game).__mro__ for member in vars(kind).values())
    return any("ratings" in method.__code__.co_names for method in methods if hasattr(method, "__code__"))


def draw_learning(runner: Runner, champions: Sequence[Agent], path: Path) -> None:
    """Save a GIF of one starting position, as each champion in turn rated it."""
    from outplay.pictures.image import write_gif
    from outplay.runs.scene import Scene

    match = Match(runner)
    frames = [Scene.of(match, agent=champion)._replace(footer=[]).image() for champion in champions]
    with archive.writing(path):
        write_gif(path, frames, 2)
