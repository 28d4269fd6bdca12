"""The cores of a Ray cluster."""

import concurrent.futures
import contextlib
import logging
import os
import socket
import urllib.parse
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any
from unittest import mock

from outplay.engine.blame import summary
from outplay.engine.farms.farm import Farm
from outplay.errors import OutplayError, import_extra

LOCAL = "local"
MOST_TRIES = 5  # For one call, since a game that crashes Python would otherwise take every worker in turn.
_SECONDS_TO_CONNECT = 10


class Cluster(Farm):
    """`address` is LOCAL for a new cluster of `cores` on this machine. A connection that is already open is used."""

    optional = False

    def __init__(self, address: str, cores: int) -> None:
        self._leaving, self._references = contextlib.ExitStack(), dict[Future[Any], Any]()
        self._ray = ray = import_extra("ray", "ray")
        if not ray.is_initialized():
            self._connect(address, cores)
        elif address == LOCAL:
            raise OutplayError('This process is already connected to Ray. Use that cluster with ray="auto".')
        self.size = int(ray.cluster_resources().get("CPU", 0))
        if not self.size:
            self.close()
            raise OutplayError(f"The Ray cluster at {address} has no CPUs. Start a node with `ray start`.")
        self._remote = ray.remote(num_cpus=1, max_retries=MOST_TRIES - 1)(_call)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        reference, outcome = self._remote.remote(function, *arguments), Future[Any]()
        self._references[outcome] = reference

        def settle(finished: Future[Any]) -> None:
            del self._references[outcome]
            with contextlib.suppress(concurrent.futures.InvalidStateError):  # It was cancelled.
                if error := finished.exception():
                    outcome.set_exception(self._explained(error))
                else:
                    outcome.set_result(finished.result())

        reference.future().add_done_callback(settle)
        return outcome

    def keep(self, parcel: bytes) -> Any:
        return self._ray.put(parcel)  # It then crosses the network once for each node.

    def cancel(self, future: Future[Any]) -> None:
        if future.cancel() and (reference := self._references.get(future)):
            self._ray.cancel(reference)

    def close(self) -> None:
        self._leaving.close()

    def _connect(self, address: str, cores: int) -> None:
        quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
        try:
            if address == LOCAL:
                self._leaving.enter_context(kept_to_this_machine())
                quiet |= {"num_cpus": cores, "num_gpus": 0, "include_dashboard": False}
            elif address != "auto":
                _require_listener(address)
            self._leaving.callback(self._ray.shutdown)
            self._ray.init(address, **quiet)
        except (OSError, ValueError, RuntimeError, self._ray.exceptions.RayError) as error:
            self.close()
            raise OutplayError(
                f"Could not {'start Ray' if address == LOCAL else f'reach Ray at {address}'}. {summary(error)}."
                " --ray takes local, auto, or the HOST:PORT that `ray start --head` printed."
            ) from error

    def _explained(self, error: BaseException) -> BaseException:
        kinds = self._ray.exceptions
        if isinstance(error, kinds.WorkerCrashedError | kinds.NodeDiedError | kinds.OutOfMemoryError):
            return OutplayError(
                f"{MOST_TRIES} of Ray's workers died on the same share of the work. Run it without --ray, to see"
                " whether the game crashes Python or runs out of memory."
            )
        if isinstance(getattr(error, "cause", None), ImportError) or isinstance(error, kinds.RaySystemError):
            return OutplayError(f"A Ray worker could not start its share. Install Outplay on every node.\n{error}")
        return error


@contextlib.contextmanager
def kept_to_this_machine() -> Iterator[None]:
    """A cluster that is started within this listens on loopback alone, and contacts nobody.

    Ray's API server is left out. Even with usage reports off, it asks cloud metadata addresses where it runs.
    """
    from ray._private import node, ray_constants

    settings = {ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0", "RAY_USAGE_STATS_ENABLED": "0"}
    with (
        mock.patch.dict(os.environ, settings | {"RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0"}),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        mock.patch.object(node.Node, "start_api_server"),
    ):
        yield


def _require_listener(address: str) -> None:
    """Ray itself would keep trying for many minutes."""
    parts = urllib.parse.urlsplit(address if "://" in address else f"//{address}")
    if not parts.hostname or not parts.port:
        raise ValueError("that is not a host and a port")
    socket.create_connection((parts.hostname, parts.port), _SECONDS_TO_CONNECT).close()


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)
