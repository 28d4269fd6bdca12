"""Noticing that a run has learned nothing, and saying why that is likely."""

import numpy as np

from outplay.engine.opposition import Opposition
from outplay.engine.survey import survey
from outplay.runs.scores import Evaluation
from outplay.seeds import Purpose, game_seeds

_FEW_STEPS = 100_000


def diagnose(opposition: Opposition, score: Evaluation, steps: int, seed: int) -> str | None:
    """None if the agent's `score` is above what random play gets against the same opponent."""
    spec, is_slow = opposition.runner.spec, not opposition.runner.machine.compiled
    games = max(score.games // 5, 2) if opposition.built_in is not None else 10
    chance = Evaluation.of(*opposition.outcomes_of_chance(game_seeds(games, seed, Purpose.REPORT)))
    if score.mean - chance.mean > np.hypot(score.high - score.mean, chance.high - chance.mean) / 2:  # A standard error.
        return None
    seen = survey(opposition.rollouts(), 8, 100).observations
    if len(seen) > 1 and (seen == seen[0]).all():
        cause = "The observation is the same in every position. Check that `observe` writes into `out`."
    elif chance.low == chance.high == score.low == score.high:
        cause = (
            "Every game gets the same score, so no move looks better than another. Give points for partial progress."
        )
    elif steps < _FEW_STEPS:
        cause = f"It played only {steps:,} moves. Train for longer{', or make the game compile' * is_slow}."
    elif opposition.mixed:
        return None  # A strategy that cannot be exploited need not beat random play.
    elif not spec.hidden and not opposition.layout.memory:
        cause = "Check that the observation shows all that a player needs, or declare hidden=True to give it a memory."
    else:
        cause = (
            "Luck may outweigh skill, or the reward may come too rarely. Train for longer, or reward partial progress."
        )
    return f"The agent is not clearly better than random play, which scores {chance.mean:.4g}. {cause}"
