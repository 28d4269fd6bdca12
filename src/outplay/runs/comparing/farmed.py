"""Running a comparison's trials side by side on a farm, with a core for each."""

import functools
from collections.abc import Callable, Iterable, Iterator

from outplay.engine.farms.farm import Deputy, Farm
from outplay.engine.threads import Brake
from outplay.runs.comparing.trial import Failure, Job, Trial


def map_on(farm: Farm, run: Callable[[Job], Trial | Failure], jobs: Iterable[Job]) -> Iterator[Trial | Failure]:
    """Each trial is given as it ends, so that Ctrl-C loses only those in hand."""
    if not (jobs := list(jobs)):
        return
    deputy = Deputy(farm, functools.partial(list, jobs))
    futures = deputy.start(_run_numbered, [(run, number) for number in range(len(jobs))])
    yield from deputy.results(futures, Brake(), in_order=False)


def _run_numbered(jobs: list[Job], run: Callable[[Job], Trial | Failure], number: int) -> Trial | Failure:
    return run(jobs[number])
