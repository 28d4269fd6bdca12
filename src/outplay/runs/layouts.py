"""The network for a method and a game."""

import dataclasses
import importlib.util
import math
from collections.abc import Iterable
from typing import Any

from outplay.engine.rollouts import Rollouts
from outplay.engine.runner import Runner
from outplay.engine.survey import survey
from outplay.errors import OutplayError, unknown
from outplay.game import Spec
from outplay.networks.board import Board
from outplay.networks.dense import Dense
from outplay.networks.graph import Graph
from outplay.networks.guide import SMALL_GAME, Guide
from outplay.networks.layout import Layout
from outplay.networks.modules import Convolutional, Custom
from outplay.networks.residual import Residual
from outplay.networks.retina import Retina
from outplay.networks.sprites import Sprites
from outplay.networks.table import Table
from outplay.reinforcement.lookahead import Lookahead
from outplay.reinforcement.methods import LEARNERS
from outplay.runs.methods import GUIDED, method_named
from outplay.settings import convert

Hidden = int | str | Iterable[int]
KINDS = ("dense", "recurrent", "per-action", "conv", "board", "residual")
_USUAL_HIDDEN = {"ga": (16,), "es": (16,), "cma": (8,)}  # By method.
_USUAL_HIDDEN_PER_ACTION = {"ga": (16,), "es": (16,), "cma": ()}
_FEW_INPUTS, _WIDEST_BOARD, _MOST_PLANES = 8, 19, 32


def layout_for(method: str, runner: Runner, network: Any, hidden: Hidden | None, activation: str | None) -> Layout:
    """`network` is one of KINDS, a layout or a PyTorch module. What is None takes a default that suits the game."""
    if method in GUIDED:
        method_named(method).require_fit(runner.game)
        return Guide(_policy_for(method, runner, network, hidden, activation), runner.spec.players)
    return _policy_for(method, runner, network, hidden, activation)


def _policy_for(method: str, runner: Runner, network: Any, hidden: Hidden | None, activation: str | None) -> Layout:
    spec = runner.spec
    _refuse_mismatch(method, network, hidden is not None or activation is not None)
    if network is not None and not isinstance(network, str):
        if hidden is not None or activation is not None:
            raise OutplayError("This network already has its layers. Leave out hidden and activation.")
        return _fitting(network if isinstance(network, Layout) else Custom.of(network, spec.observation), spec)
    if method == "q":
        return Table(spec.inputs, spec.actions)
    kind = network or _usual_kind(method, spec, activation)
    if kind not in KINDS:
        raise unknown("network", kind, KINDS)
    if method == "neat":
        return _graph_for(spec, kind, hidden, activation or "relu")
    if kind == "board":
        return _board(spec, None if hidden is None else hidden_sizes(hidden), activation)
    if kind == "residual":
        return _residual(spec, (32,) * 3 if hidden is None else hidden_sizes(hidden), activation)
    evolved = _USUAL_HIDDEN_PER_ACTION if kind == "per-action" else _USUAL_HIDDEN
    usual = evolved[method] if method in evolved else _reinforced_hidden(method, kind, spec)
    sizes = usual if hidden is None else hidden_sizes(hidden)
    if network is None and kind == "recurrent" and not sizes:
        kind = "dense"
    # Near zero, a tanh network is almost linear, so a simple policy is found in the fewest games.
    is_simple = method == "ppo" and spec.inputs <= _FEW_INPUTS if method not in evolved else not runner.expects_speed
    activation = activation or ("tanh" if is_simple else "relu")
    if method == "td":
        return Lookahead((spec.inputs, *sizes, spec.players), activation, spec.actions, 1.0)
    if kind == "conv":
        layout = _convolutional(method, runner, None if hidden is None else sizes, activation)
        if network or isinstance(layout, Sprites) or importlib.util.find_spec("torch"):
            return layout
        return Dense((spec.inputs, *sizes, spec.actions), activation, recurrent=spec.hidden and method != "dqn")
    if kind == "per-action":
        return Dense((_row_length(spec), *sizes, 1), activation, rows=spec.actions)
    return Dense((spec.inputs, *sizes, spec.actions), activation, recurrent=kind == "recurrent")


def layout_for_layers(method: str, layers: tuple[int, ...], activation: str, recurrent: bool) -> Layout:
    """For a `Learner`."""
    return (Graph if method == "neat" else Dense)(layers, activation, recurrent)


def hidden_sizes(hidden: Hidden) -> tuple[int, ...]:
    """`64,64`, or none of `""`, `"none"` and `0` for a network with no hidden layer."""
    parts = (
        hidden.replace(",", " ").split()
        if isinstance(hidden, str)
        else hidden
        if isinstance(hidden, Iterable)
        else [hidden]
    )
    sizes = tuple(convert("Each size in hidden", part, int | None) for part in parts)
    return () if sizes in ((0,), (None,)) else sizes


def _graph_for(spec: Spec, kind: str, hidden: Hidden | None, activation: str) -> Graph:
    if hidden is not None:
        raise OutplayError("neat grows its own hidden nodes. Leave out hidden, or use another method.")
    if kind == "conv":
        raise OutplayError("neat grows a graph, which has no convolutions. Leave out network, or use another method.")
    if kind == "per-action":
        return Graph((_row_length(spec), 1), activation, rows=spec.actions)
    return Graph((spec.inputs, spec.actions), activation, recurrent=kind == "recurrent")


def _board(spec: Spec, hidden: tuple[int, ...] | None, activation: str | None) -> Board:
    """Its dense layers must be wide enough to tell every action's worth. More planes make more patterns in a line."""
    if activation not in (None, "relu"):
        raise OutplayError("A board network is relu. Leave out activation, or use --network dense.")
    width = min(max(spec.actions // 16 * 32, 64), 256)
    layout = Board(spec.observation, spec.actions, hidden=(width, width) if hidden is None else hidden, line=0)
    return dataclasses.replace(layout, line=4 if layout.shape[0] <= 3 else 3 if layout.shape[0] <= 6 else 2)


def _residual(spec: Spec, blocks: tuple[int, ...], activation: str | None) -> Residual:
    if len(set(blocks)) != 1 or activation not in (None, "relu"):
        raise OutplayError("A residual network is relu, and hidden gives each block the same channels, as in 32,32,32.")
    return Residual(spec.observation, spec.actions, blocks[0], len(blocks))


def _row_length(spec: Spec) -> int:
    if not spec.per_action:
        raise OutplayError("A per-action network needs a game that is declared with per_action=True.")
    return spec.inputs // spec.actions


def kind_of(layout: Layout) -> str:
    """As `network` names it."""
    if isinstance(layout, Convolutional | Sprites):
        return "conv"
    if isinstance(layout, Board | Residual):
        return layout.kind
    return "recurrent" if layout.memory else "per-action" if getattr(layout, "rows", 1) > 1 else "dense"


def is_picture(spec: Spec) -> bool:
    return len(spec.observation) in (2, 3) and min(spec.observation[-2:]) >= 36 and spec.inputs >= 4096


def is_board(spec: Spec) -> bool:
    sides = spec.observation[-2:]
    is_grid = len(spec.observation) in (2, 3) and not spec.per_action and spec.inputs <= _MOST_PLANES * math.prod(sides)
    return is_grid and min(sides) >= 5 and max(sides) <= _WIDEST_BOARD


def _usual_kind(method: str, spec: Spec, activation: str | None) -> str:
    if method in GUIDED and is_board(spec) and activation in (None, "relu"):
        return "board"
    if method == "td" or method in GUIDED:
        return "dense"
    if method in LEARNERS and is_picture(spec):
        return "conv"
    return "recurrent" if spec.hidden and method != "dqn" else "per-action" if spec.per_action else "dense"


def _reinforced_hidden(method: str, kind: str, spec: Spec) -> tuple[int, ...]:
    if method in GUIDED:
        small = (128, 128, 64) if method == "alphazero" and spec.inputs > _FEW_INPUTS else (128, 64)
        return small if spec.inputs <= SMALL_GAME else (256, 64, 64)
    if spec.players > 1 and spec.inputs > _FEW_INPUTS and kind == "dense":
        return 128, 32  # A board's patterns need a wide first layer.
    return (32, 32) if kind == "per-action" or (spec.inputs <= _FEW_INPUTS and method == "ppo") else (64, 64)


def _refuse_mismatch(method: str, network: Any, has_layers: bool) -> None:
    if method == "q" and (network is not None or has_layers):
        raise OutplayError("q fills a table, and has no network. Leave out hidden, activation and network.")
    if method not in GUIDED and (network in ("board", "residual") or isinstance(network, Board | Residual)):
        raise OutplayError(f"That network is for alphazero and imitate. For {method}, use --network conv.")
    if method == "td" and network not in (None, "dense"):
        raise OutplayError("td takes a dense network only. Leave out network, or use --method ppo.")


def _fitting(layout: Layout, spec: Spec) -> Layout:
    if (layout.inputs, layout.outputs) != (spec.inputs, spec.actions):
        raise OutplayError(
            f"The network {layout} has {layout.inputs} inputs and {layout.outputs} outputs, but the game has"
            f" {spec.inputs} inputs and {spec.actions} actions."
        )
    return layout


def _convolutional(method: str, runner: Runner, hidden: tuple[int, ...] | None, activation: str) -> Layout:
    """Small filters for a board, and strides for a picture that is not mostly background."""
    shape, actions = runner.spec.observation, runner.spec.actions
    if method not in GUIDED and (retina := _retina_for(runner)):
        return Sprites(
            retina.background.shape, actions, retina.to_text(), Sprites.hidden if hidden is None else hidden, activation
        )
    stages = [(16, 8, 4), (32, 4, 2)] if is_picture(runner.spec) else [(16, 3, 1), (16, 3, 1)]
    return Convolutional(shape, actions, stages, (128,) if hidden is None else hidden, activation)


def _retina_for(runner: Runner) -> Retina | None:
    """Its background comes from a long look at a few games, and must also be that of many others."""
    if not is_picture(runner.spec):
        return None
    rollouts, shape = Rollouts(runner, None), (1, *runner.spec.observation)[-3:]
    play, starts = (survey(rollouts, *look).observations.reshape(-1, *shape) for look in [(4, 250), (16, 2)])
    retina = Retina.of(play) if len(play) else None
    return retina if retina and retina.suits(starts) else None
