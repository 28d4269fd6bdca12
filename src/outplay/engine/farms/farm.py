"""What every farm offers, and keeping an object in each of its workers."""

import abc
import concurrent.futures
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

from outplay.engine.threads import Brake
from outplay.errors import OutplayError

_SECONDS_BETWEEN_LOOKS = 0.02
_MOST_MADE = 8
_made: dict[str, Any] = {}  # In a worker: what it has made for each deputy, oldest first.


class Farm(abc.ABC):
    """`size` workers, with a core each. An `optional` farm was not asked for, so it must only ever save time."""

    size: int
    optional: bool

    @abc.abstractmethod
    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """A call that is lost with its worker is made again. After too many tries, its future raises OutplayError."""

    @abc.abstractmethod
    def close(self) -> None: ...

    def keep(self, parcel: bytes) -> Any:
        """An argument for many calls, which reaches each as these bytes."""
        return parcel

    def cancel(self, future: Future[Any]) -> None:
        future.cancel()


class _Failure(NamedTuple):
    """An error that travels as a result, so that it arrives as it was raised."""

    error: OutplayError


class Deputy:
    """Each worker calls `make` once, and does all of its work on the result. Users' code travels with `make`."""

    def __init__(self, farm: Farm, make: Callable[[], Any]) -> None:
        from outplay.engine.farms.parcels import pack

        self.farm, self._key, self._parcel = farm, uuid.uuid4().hex, farm.keep(pack(make))

    def start(self, work: Callable[..., Any], shares: Sequence[tuple[Any, ...]], *kept: Any) -> list[Future[Any]]:
        """`work(made, *share, *kept)` for each share. `work` is one of Outplay's own, and `kept` is from `keep`."""
        return [self.farm.submit(_serve, self._key, self._parcel, work, share, *kept) for share in shares]

    def results(self, futures: Sequence[Future[Any]], brake: Brake, in_order: bool = True) -> Iterator[Any]:
        """In order, the fault that is raised is the first, whichever worker was quickest."""
        left = dict.fromkeys(futures)
        try:
            while left:
                watched = [next(iter(left))] if in_order else left
                done, _ = concurrent.futures.wait(watched, _SECONDS_BETWEEN_LOOKS, concurrent.futures.FIRST_COMPLETED)
                brake.check()
                for future in done:
                    del left[future]
                    if isinstance(result := future.result(), _Failure):
                        raise result.error
                    yield result
        finally:
            for future in futures:
                if not future.done():
                    self.farm.cancel(future)

    def map(self, work: Callable[..., Any], shares: Sequence[tuple[Any, ...]], brake: Brake) -> Iterator[Any]:
        return self.results(self.start(work, shares), brake)


def _serve(key: str, parcel: bytes, work: Callable[..., Any], share: tuple[Any, ...], *kept: bytes) -> Any:
    from outplay.engine.farms.parcels import unpack

    try:
        if key not in _made:
            _made[key] = unpack(parcel)()
            for old in list(_made)[:-_MOST_MADE]:
                del _made[old]
        return work(_made[key], *share, *kept)
    except OutplayError as error:
        return _Failure(error)
