"""Evolution for a program that keeps its own loop."""

import dataclasses
import math
import numbers
import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from outplay.errors import OutplayError
from outplay.evolution.methods import optimiser_named, suited_settings
from outplay.files import user_path
from outplay.native.primitives import Floats
from outplay.networks.network import Network
from outplay.runs import archive
from outplay.runs.agent import Agent
from outplay.runs.layouts import layout_for_layers
from outplay.runs.typed import typed
from outplay.seeds import checked_seed

_TRIAL_GAMES = 3  # For each favourite, and at least as many as a candidate plays.


class Learner:
    """Call `act` on each frame, and `update` with the score at the end of each game.

    Each candidate plays `games` games. After a generation, its favourites and the champion play some more, and those
    games alone choose the champion and give `best_score`.

    Args:
        layers: The number of inputs, the size of each hidden layer, and the number of outputs.
        recurrent: Give the network a memory, which `update` clears.
        **settings: The method's own settings, such as `population`.
    """

    def __init__(
        self,
        layers: Iterable[int],
        games: int = 1,
        *,
        method: str = "ga",
        activation: str = "relu",
        recurrent: bool = False,
        seed: int = 0,
        **settings: Any,
    ) -> None:
        kind = optimiser_named(method)
        layers, self.method, seed = tuple(layers), method, checked_seed(seed)
        self.layout = layout_for_layers(method, layers, activation, recurrent)
        self.settings = suited_settings(kind, self.layout, True, {**settings, "games": games})
        self._optimiser = kind(self.layout, self.settings, seed)
        options = {"method": method, "activation": activation, "recurrent": bool(recurrent), "seed": seed}
        self._made_with = {"layers": list(map(int, layers)), "options": options}
        self.generation, self.games_played, self.finished = 0, 0, False
        self._champion: Floats | None = None
        self._champion_total, self._champion_games = 0.0, 0
        self._network = Network(self.layout, self.layout.initial(np.random.default_rng(0)))
        self.act = self._network.act  # Bound here, since a method that passed the call on would add a tenth to it.
        self._begin(trial=False)

    def outputs(self, inputs: Any) -> Floats:
        """The network's outputs, which are not squashed. `act(inputs, legal=None)` gives the index of the highest."""
        return self._network.outputs(inputs)

    @property
    def best_score(self) -> float:
        """The champion's mean score. Until there is one, the best mean of any candidate, or minus infinity."""
        if self._champion_games:
            return self._champion_total / self._champion_games
        return float(self._means().max(initial=-math.inf))

    def update(self, score: float) -> None:
        """Report the score of the game that has just ended. Higher is better."""
        if not isinstance(score, numbers.Real | np.bool_) or not math.isfinite(score):
            raise OutplayError(f"update takes the game's score, a finite number, not {score!r}.")
        if self.finished:
            self._network.memory[:] = 0
            return
        self.games_played += 1
        self._scores.append(float(score))
        if len(self._scores) < len(self._players) * self._games_each:
            self._network.load(self._players[len(self._scores) // self._games_each])
        elif self._in_trial:
            self._crown()
            self._begin(trial=False)
        else:
            self._optimiser.tell(self._means())
            self.generation += 1
            self._begin(trial=True)

    def finish(self) -> None:
        """Stop learning, and play the champion from now on."""
        self._network.load(self._best())
        self.finished = True

    @property
    def champion(self) -> Agent:
        """The best network so far, as an agent to save or to play."""
        return Agent(self.layout, self._best(), None, self.method)

    def save(self, path: str | os.PathLike[str]) -> None:
        """`Learner.load` goes on from exactly here, starting the game in progress again."""
        description = {
            **self._made_with,
            "settings": dataclasses.asdict(self.settings),
            "progress": [self.generation, self.games_played, self._champion_total, self._champion_games],
            "in_trial": self._in_trial,
            "finished": self.finished,
        }
        own = {"scores": np.array(self._scores)} | ({} if self._champion is None else {"champion": self._champion})
        archive.write(
            user_path(path),
            "learner",
            description,
            archive.sections(optimiser=self._optimiser.state(), own=own),
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Learner:
        with archive.reading(user_path(path), "learner") as (saved, arrays):
            bot = cls(saved["layers"], **saved["options"], **saved["settings"])
            state = archive.section(arrays, "optimiser")
            for name, new in bot._optimiser.state().items():
                if new.size and not bot._optimiser.grows_graphs and state[name].shape != new.shape:
                    raise ValueError(f"its {name} has the wrong shape")
            bot._optimiser.restore(state)
            bot.generation, bot.games_played, bot._champion_total, bot._champion_games = typed(
                saved["progress"], tuple[int, int, float, int]
            )
            bot._champion = arrays.get("own/champion")
            if bot._champion is not None:
                bot.layout.check(bot._champion)
            bot._begin(saved["in_trial"], typed(arrays["own/scores"].tolist(), list[float]))
            if saved["finished"]:
                bot.finish()
            return bot

    def _begin(self, trial: bool, scores: Iterable[float] = ()) -> None:
        self._in_trial, self._scores = trial, list(scores)
        self._games_each = max(self.settings.games, _TRIAL_GAMES) if trial else self.settings.games
        self._players: Any = self._optimiser.favourites() if trial else self._optimiser.ask()
        if trial and self._champion is not None:
            self._players = [*self._players, self._champion]
        self._network.load(self._players[len(self._scores) // self._games_each])

    def _means(self) -> Any:
        """Of each player that has played all its games."""
        whole = len(self._scores) // self._games_each * self._games_each
        return np.reshape(self._scores[:whole], (-1, self._games_each)).mean(1)

    def _crown(self) -> None:
        means = self._means()
        if self._champion is not None:
            self._champion_total += float(means[-1]) * self._games_each
            self._champion_games += self._games_each
            means = means[:-1]
        if self._champion is None or means.max() >= self.best_score:
            self._champion = self._players[means.argmax()].copy()
            self._champion_total, self._champion_games = float(means.max()) * self._games_each, self._games_each

    def _best(self) -> Floats:
        if self._champion is not None:
            return self._champion
        return self._players[self._means().argmax() if len(self._means()) else 0]
