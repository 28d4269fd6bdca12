"""What an exported file is to hold, for an agent or a classifier: its program, and what to tell its user."""

import os
from typing import NamedTuple

import outplay
from outplay.errors import OutplayError
from outplay.files import user_path
from outplay.networks.export.describing import describe
from outplay.networks.export.program import Bot, Program
from outplay.networks.table import Table
from outplay.reinforcement.lookahead import Lookahead
from outplay.runs import archive
from outplay.runs.agent import Agent
from outplay.runs.classifying.classifier import CLASSIFIER_FILE, Classifier, load_classifier
from outplay.runs.players import make_player

Exportable = Agent | Classifier | str | os.PathLike[str]
_WITHOUT_SEARCH = (
    "This agent searches, and the file holds its network alone: the policy, without the search. So it plays as the"
    " agent does with simulations=0, which is weaker."
)


class Described(NamedTuple):
    subject: str
    bot: Bot
    notes: list[str]


def bot_from(source: Exportable) -> Described:
    if isinstance(source, str | os.PathLike):
        path = user_path(source)
        if (path / CLASSIFIER_FILE).is_file() or archive.kind_of(path) == "classifier":
            source = load_classifier(path)
    if isinstance(source, Classifier):
        return _classifier(source)
    if not isinstance(agent := make_player(source), Agent):
        name = source if isinstance(source, str) else type(source).__name__
        raise OutplayError(f"{name} has no network, so there is nothing to export. Train an agent, and export that.")
    return _agent(agent.policy(), [_WITHOUT_SEARCH] * agent.searches)


def _agent(agent: Agent, notes: list[str]) -> Described:
    game, layout = agent.game, agent.layout
    shape = tuple(game.observation) if game else (layout.inputs,)
    names = game.actions if game else list(map(str, range(layout.outputs)))
    if isinstance(layout, Lookahead):
        notes.append(
            "This agent chooses by trying each move in the game, and the file holds its network alone, with no `act`."
            " The outputs value a position: the margin that each seat has yet to gain, the mover's first. To play as"
            " the agent does, make each legal move on a copy of the game, and add to the margin that it gains"
            f" {layout.discount:g} times your own seat's value there (0 if the game is over). Take the highest,"
            " averaged over chance."
        )
        layout, names = layout.value, ["mover", *(f"mover + {seat}" for seat in range(1, layout.sizes[-1]))]
    program = Program(layout.inputs)
    program.outputs = describe(program, program.observation, layout, agent.weights)
    rules = ", ".join(f"{name}={value}" for name, value in game.rules.items()) if game else ""
    what = "a table" if isinstance(layout, Table) else f"a {layout} network"
    about = [
        f"A bot{f' for {game.name}' if game else ''}: {what}, trained by {agent.method} and exported by Outplay"
        f" {outplay.__version__}." + f" Its rules: {rules}." * bool(rules),
        f"An observation is what {'`observe` writes for the player to move' if game else 'it was given in training'}:"
        f" {_numbers(shape)}, left unscaled."
        + " They must be exactly those of training, or all the outputs are 0." * isinstance(layout, Table)
        + " It remembers earlier moves, so show it each of its turns once, in order." * bool(layout.memory)
        + " It mixes its moves, drawing each by the softmax of the legal outputs." * agent.mixed,
        *notes,
    ]
    chooses = not isinstance(agent.layout, Lookahead)
    bot = Bot(program, shape, names, about, None if not chooses else "sample" if agent.mixed else "best")
    return Described(game.name if game else "", bot, notes)


def _classifier(classifier: Classifier) -> Described:
    layout, schema = classifier.layout, classifier.schema
    if layout is None:
        raise OutplayError(
            f"A {classifier.method} classifier has no network to export. Train one with --method backprop, ga or es."
        )
    program = Program(schema.width)
    x = classifier.scaler.describe(program, program.observation)
    if front_end := classifier.front_end():
        x = front_end.describe(classifier.found, program, x)
    program.outputs = describe(program, x, layout, classifier.model["weights"])
    about = [
        f"A classifier: a {layout} network, trained by {classifier.method} and exported by Outplay"
        f" {outplay.__version__}. Its action is the number of a class, and the softmax of its outputs gives their"
        " probabilities.",
        f"An observation is one example: {_numbers(schema.shape)}, left unscaled, and NaN for any that is missing.",
    ]
    if schema.columns:
        flags = " Each `column: category` is 1 or 0." * any(schema.columns.values())
        about.append(f"In order, they are: {'; '.join(schema.names())}.{flags}")
    bot = Bot(program, schema.shape, list(map(str, classifier.classes)), about, takes_nan=True)
    return Described(schema.label or "classifier", bot, [])


def _numbers(shape: tuple[int, ...]) -> str:
    return f"{' x '.join(map(str, shape))} numbers" + ", the last axis changing fastest" * (len(shape) > 1)
