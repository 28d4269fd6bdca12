"""What a job runs on, besides this process's threads."""

import contextlib
import sys
from collections.abc import Iterator
from typing import NamedTuple

from outplay.engine.farms.farm import Farm
from outplay.engine.farms.processes import Processes
from outplay.engine.threads import thread_count
from outplay.errors import OutplayError
from outplay.native.devices import CPU, Device, device_named


class Hardware(NamedTuple):
    """Networks learn on `device`, and games are played on the device `for_games`, or else by the `farm`."""

    device: Device = CPU
    for_games: Device = CPU
    farm: Farm | None = None


THIS_CPU = Hardware()


@contextlib.contextmanager
def using(device: str | None, ray: str | None, threads: int | None) -> Iterator[Hardware]:
    """`ray` is `local` or a cluster's address. Without it, games that cannot use threads get processes instead."""
    if ray is not None and str(device or "cpu").lower() != "cpu":
        raise OutplayError("Ray's workers play on their CPUs. Leave out either --device or --ray.")
    chosen, count = device_named(device or "cpu"), thread_count(threads)
    farm: Farm | None = Processes(count) if count > 1 and not chosen.is_gpu else None
    if ray is not None:
        from outplay.engine.farms.cluster import Cluster

        farm = Cluster(ray, count)
    try:
        yield Hardware(chosen, chosen, farm)
    except RuntimeError as error:
        if chosen.is_gpu and isinstance(error, sys.modules["torch"].OutOfMemoryError):
            advice = "Lower the population, games, lanes or batch, or close whatever else is using it."
            raise OutplayError(f"The GPU has too little free memory for this. {advice}") from None
        raise
    finally:
        if farm:
            farm.close()
