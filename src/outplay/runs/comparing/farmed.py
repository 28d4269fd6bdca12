"""Running a comparison's trials side by side on a farm, with a core for each."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator

from outplay.engine.farms.farm import Deputy, Farm
from outplay.engine.threads import Brake
from outplay.runs.catalog import resolve_game
from outplay.runs.comparing.trial import Failure, Job, Trial


def map_on(farm: Farm, run: Callable[[Job], Trial | Failure], jobs: Iterable[Job]) -> Iterator[Trial | Failure]:
    """Each trial is given as it ends, so that Ctrl-C loses only those in hand."""
    if not (jobs := list(jobs)):
        return
    game = resolve_game(jobs[0].game, jobs[0].rules, jobs[0].design.game)  # The workers may not have its file.
    deputy = Deputy(farm, functools.partial(list, [dataclasses.replace(job, game=game, rules=None) for job in jobs]))
    futures = deputy.start(_run_numbered, [(run, number) for number in range(len(jobs))])
    yield from deputy.results(futures, Brake(), in_order=False)


def _run_numbered(jobs: list[Job], run: Callable[[Job], Trial | Failure], number: int) -> Trial | Failure:
    return run(jobs[number])
