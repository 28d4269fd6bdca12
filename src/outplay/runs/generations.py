"""A run's early champions, kept to show how it came on. Each is an agent in `generations/ITERATION`."""

from pathlib import Path

from outplay.native.primitives import Floats
from outplay.runs.folder import Checkpoint

GENERATIONS = "generations"
_FACTOR, _MOST_BYTES = 4, 4 << 20


class Generations:
    """The champions after iterations 1, 4, 16 and so on, since most of the learning comes early."""

    def __init__(self) -> None:
        self._unsaved: dict[int, Floats] = {}
        self._due = 1

    def note(self, checkpoint: Checkpoint) -> None:
        while self._due < checkpoint.iteration:
            self._due *= _FACTOR
        if checkpoint.iteration == self._due and checkpoint.champion.weights.nbytes <= _MOST_BYTES:
            self._unsaved[self._due] = checkpoint.champion.weights

    def take(self, run: Path) -> list[tuple[Path, Floats]]:
        """Those that have yet to be saved, each with its folder."""
        unsaved, self._unsaved = self._unsaved, {}
        return [(generation_path(run, iteration), weights) for iteration, weights in unsaved.items()]


def generation_path(run: Path, iteration: int) -> Path:
    return run / GENERATIONS / str(iteration)


def generations_of(run: Path) -> list[int]:
    return sorted(int(path.name) for path in (run / GENERATIONS).glob("*") if path.name.isdecimal())
