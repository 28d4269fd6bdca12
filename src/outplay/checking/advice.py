"""What random play suggests would keep a working game from being learned."""

from collections.abc import Iterable, Iterator

import numpy as np

from outplay.checking.probing import Probe
from outplay.engine import lanes
from outplay.engine.batch import Outcomes
from outplay.game import Spec

_LARGE, _TINY = 20.0, 1e-3
_SHORT_LIST = 8


def about_inputs(spec: Spec, probe: Probe) -> Iterator[str]:
    if len(probe.observations) < 2:
        return
    seen = np.array(probe.observations, np.float64)
    spread, size = np.ptp(seen, axis=0), np.abs(seen).max(0)
    if not spread.any():
        state = "is always zero" if not size.any() else "never changes"
        yield f"The observation {state}, so a bot is blind. In observe, write into `out`: out[:] = ..."
        return
    # On a board, random play leaves many cells untouched, so a constant input says little there.
    if (constant := spread == 0).any() and spec.inputs <= 32:
        yield f"{_inputs(spec, constant)} never changed in random play. Write each in observe, or leave it out."
    if (large := size > _LARGE).any():
        yield f"{_inputs(spec, large)} reached {size.max():.3g}, too large to learn from. Scale to -1 to 1."
    if (tiny := (spread > 0) & (spread < _TINY)).any():
        yield f"{_inputs(spec, tiny)} varied by under {_TINY}, too little to learn from. Scale to -1 to 1."


def about_play(spec: Spec, probe: Probe, outcomes: Outcomes) -> Iterator[str]:
    games, scores = len(outcomes.steps), outcomes.scores
    margins = scores - scores.mean(1, keepdims=True) if spec.players > 1 else scores
    if not outcomes.steps.any():
        yield "Every game is over before its first move. Leave self.over false in __init__ and reset."
        return
    if not np.ptp(margins, axis=0).any():
        yield (
            f"The score never changes: all {games:,} random games ended on {scores[0].tolist()}, so learning"
            " has nothing to start from. Add to self.score for progress, such as a little for each step survived."
        )
    if (outcomes.endings == lanes.CUT_SHORT).all():
        yield (
            f"The game never ended: all {games:,} random games ran to max_steps ({spec.max_steps:,})."
            " Set self.over = True when it is won or lost. If it is endless by design, keep max_steps small."
        )
    if idle := sorted(set(range(spec.players)) - probe.movers):
        yield f"Player {_listed(map(str, idle))} never moved. In step, set self.player to whoever moves next."
    if spec.actions <= 32 and len(unused := np.flatnonzero(~np.asarray(probe.ever_legal))):
        yield f"The action {_listed(spec.names[action] for action in unused)} was never legal. Check `legal`."


def _inputs(spec: Spec, mask: np.ndarray) -> str:
    return _listed(f"out{index.tolist()}" for index in np.argwhere(mask.reshape(spec.observation)))


def _listed(items: Iterable[str]) -> str:
    names = list(items)
    more = f" and {len(names) - _SHORT_LIST} more" if len(names) > _SHORT_LIST else ""
    return ", ".join(names[:_SHORT_LIST]) + more
