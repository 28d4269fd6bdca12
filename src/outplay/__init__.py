"""Write a game once as a plain Python class, and get a strong bot for it in seconds."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

if TYPE_CHECKING:
    from outplay import bits as bits
    from outplay.canvas import Canvas as Canvas
    from outplay.checking.check import check as check
    from outplay.errors import GameError as GameError
    from outplay.errors import OutplayError as OutplayError
    from outplay.evolution.methods import optimiser as optimiser
    from outplay.game import Game as Game
    from outplay.game import Observation as Observation
    from outplay.networks.board import Board as Board
    from outplay.networks.dense import Dense as Dense
    from outplay.networks.graph import Graph as Graph
    from outplay.networks.model import Model as Model
    from outplay.networks.modules import Convolutional as Convolutional
    from outplay.networks.populations import compute_all as compute_all
    from outplay.networks.residual import Residual as Residual
    from outplay.rng import Rng as Rng
    from outplay.runs.agent import Agent as Agent
    from outplay.runs.agent import load as load
    from outplay.runs.analysis import count_errors as count_errors
    from outplay.runs.analysis import move as move
    from outplay.runs.analysis import solve as solve
    from outplay.runs.analysis import solve_positions as solve_positions
    from outplay.runs.arena import arena as arena
    from outplay.runs.catalog import make_game as make_game
    from outplay.runs.classifying.classifier import Classifier as Classifier
    from outplay.runs.classifying.classifier import load_classifier as load_classifier
    from outplay.runs.classifying.training import classify as classify
    from outplay.runs.comparing.running import compare as compare
    from outplay.runs.drawing import draw_network as draw_network
    from outplay.runs.environments.making import to_gymnasium as to_gymnasium
    from outplay.runs.environments.making import to_pettingzoo as to_pettingzoo
    from outplay.runs.environments.making import to_vector_env as to_vector_env
    from outplay.runs.evaluation import evaluate as evaluate
    from outplay.runs.exporting import export as export
    from outplay.runs.learner import Learner as Learner
    from outplay.runs.listing import catalog as catalog
    from outplay.runs.playing import play as play
    from outplay.runs.training import train as train
    from outplay.runs.watching import watch as watch

# Each name is imported on first use, so that `outplay --help` does not wait for NumPy.
_MODULES = {
    "canvas": ["Canvas"],
    "checking.check": ["check"],
    "errors": ["GameError", "OutplayError"],
    "evolution.methods": ["optimiser"],
    "game": ["Game", "Observation"],
    "networks.board": ["Board"],
    "networks.dense": ["Dense"],
    "networks.graph": ["Graph"],
    "networks.model": ["Model"],
    "networks.modules": ["Convolutional"],
    "networks.populations": ["compute_all"],
    "networks.residual": ["Residual"],
    "rng": ["Rng"],
    "runs.agent": ["Agent", "load"],
    "runs.analysis": ["count_errors", "move", "solve", "solve_positions"],
    "runs.arena": ["arena"],
    "runs.catalog": ["make_game"],
    "runs.comparing.running": ["compare"],
    "runs.drawing": ["draw_network"],
    "runs.classifying.classifier": ["Classifier", "load_classifier"],
    "runs.classifying.training": ["classify"],
    "runs.environments.making": ["to_gymnasium", "to_pettingzoo", "to_vector_env"],
    "runs.evaluation": ["evaluate"],
    "runs.exporting": ["export"],
    "runs.learner": ["Learner"],
    "runs.listing": ["catalog"],
    "runs.playing": ["play"],
    "runs.training": ["train"],
    "runs.watching": ["watch"],
}
__all__ = ["bits", *(name for names in _MODULES.values() for name in names)]


def __getattr__(name: str) -> Any:
    if name == "bits":
        return importlib.import_module("outplay.bits")
    for module, names in _MODULES.items():
        if name in names:
            return globals().setdefault(name, getattr(importlib.import_module(f"outplay.{module}"), name))
    raise AttributeError(f"module 'outplay' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
