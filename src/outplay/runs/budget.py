"""When a run stops. Unlike its plan, this may change on a resume."""

import dataclasses
import math
import numbers
from dataclasses import dataclass

from outplay.errors import OutplayError
from outplay.settings import whole_number

SECONDS_FOR_TARGET = 600.0  # A target may never be reached, so alone it still has a limit.


@dataclass(frozen=True)
class Budget:
    """Training stops at whichever comes first. `iterations` is the run's total; `seconds` is for this sitting."""

    seconds: float | None = None
    iterations: int | None = None
    target: float | None = None

    def __post_init__(self) -> None:
        if self.iterations is not None:
            whole_number("iterations", self.iterations, 1, 10**15)
        if self.seconds is not None and not (isinstance(self.seconds, numbers.Real) and 0 < self.seconds < 1e9):
            raise OutplayError(f"seconds must be a number above 0, not {self.seconds!r}.")
        if self.target is not None and not (isinstance(self.target, numbers.Real) and math.isfinite(self.target)):
            raise OutplayError(f"target must be a finite number, not {self.target!r}.")

    def or_default(self, usual: float) -> Budget:
        if self.seconds is not None or self.iterations is not None:
            return self
        return dataclasses.replace(self, seconds=usual if self.target is None else SECONDS_FOR_TARGET)
