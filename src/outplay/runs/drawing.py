"""A picture of a network that NEAT grew."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from outplay.errors import OutplayError
from outplay.files import write_atomically
from outplay.networks.graph import BIAS, Graph
from outplay.runs import archive
from outplay.runs.agent import Agent

NETWORK_PICTURE = "network.png"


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
    with archive.writing(file := Path(path).expanduser()):
        write_atomically(file, picture, durable=False)
