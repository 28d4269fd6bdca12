"""The reflections and rotations that a game declares, as tables."""

from typing import NamedTuple

import numpy as np

from outplay.engine.blame import blaming
from outplay.engine.match import Match, RandomPlayer
from outplay.engine.operations import place_of
from outplay.engine.runner import Runner
from outplay.errors import GameError
from outplay.game import Game, spec_of
from outplay.native.primitives import Ints
from outplay.search.chance import involves_chance
from outplay.search.toolkit import has_hook

_MOST_VIEWS = 64
_GAMES_TO_CHECK, _MOVES_TO_CHECK = 3, 30


class Symmetries(NamedTuple):
    """A row for each view of a position, of which the first is the position itself.

    View `v` has the observation `observation.ravel()[inputs[v]]`, and its action `a` is the position's `actions[v, a]`.
    """

    inputs: Ints
    actions: Ints


def symmetries_of(game: Game, wanted: bool = True) -> Symmetries:
    """Those that the game's hook gives, and what follows from repeating and combining them."""
    spec = spec_of(game)
    declared = _declared(game) if wanted and has_hook(game, "symmetries") else []
    views = [np.arange(spec.inputs + spec.actions)]
    known = {views[0].tobytes()}
    for view in views:
        for combined in (view[other] for other in declared):
            if combined.tobytes() not in known and len(views) < _MOST_VIEWS:
                known.add(combined.tobytes())
                views.append(combined)
    table = np.array(views)
    return Symmetries(table[:, : spec.inputs].copy(), table[:, spec.inputs :] - spec.inputs)


def require_true(symmetries: Symmetries, runner: Runner) -> None:
    """Play a few games beside their mirror images, which needs a symmetric start, and ends at any chance."""
    match, mirror = Match(runner), Match(runner)
    for inputs, actions in zip(symmetries.inputs[1:], symmetries.actions[1:], strict=True):
        mirrored = np.argsort(actions)
        for seed in range(_GAMES_TO_CHECK):
            match.reset(seed)
            mirror.reset(seed)
            agree = np.allclose(match.observation.ravel()[inputs], mirror.observation.ravel())
            if (
                not agree
                or involves_chance(runner.game, None)
                or not np.array_equal(match.legal[actions], mirror.legal)
            ):
                break
            while agree and not match.finished and len(match.moves) < _MOVES_TO_CHECK:
                if involves_chance(match.position(), action := RandomPlayer().choose(match)):
                    break
                match.step(action)
                mirror.step(mirrored[action])
                agree = np.array_equal(match.legal[actions], mirror.legal) and np.allclose(match.scores, mirror.scores)
                agree &= match.finished or np.allclose(match.observation.ravel()[inputs], mirror.observation.ravel())
            if not agree:
                moves = ",".join(match.spec.names[action] for action in match.moves)
                problem = f"a symmetry does not hold: after {moves}, the mirrored moves lead to another position."
                raise GameError(place_of(runner.game, "symmetries"), problem)


def _declared(game: Game) -> list[Ints]:
    """The hook moves arrays of indices about, which shows where it takes each number from."""
    spec, found = spec_of(game), []
    indices = np.arange(spec.inputs + spec.actions)
    with blaming(game, "symmetries"):
        given = indices[: spec.inputs].reshape(spec.observation).copy(), indices[spec.inputs :].copy()
        for observation, actions in game.symmetries(*given):  # type: ignore[attr-defined]
            view = np.concatenate([np.ravel(observation), np.ravel(actions)])
            if not np.array_equal(np.sort(view), indices) or (view[: spec.inputs] >= spec.inputs).any():
                raise ValueError("symmetries must give pairs of its two arguments, each with its items rearranged")
            found.append(view.astype(np.int64))
    return found
