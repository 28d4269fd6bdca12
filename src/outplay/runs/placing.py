"""Which parts of a run go to a GPU or to Ray."""

from outplay.engine.gpu_crew import obstacle
from outplay.engine.hardware import Hardware
from outplay.engine.match import Player, RandomPlayer
from outplay.engine.network_player import NetworkPlayer
from outplay.engine.runner import Runner, log
from outplay.errors import OutplayError
from outplay.evolution.methods import OPTIMISERS
from outplay.native.devices import CPU
from outplay.networks.layout import Layout
from outplay.runs.methods import GUIDED

FOR_GPU = (*OPTIMISERS, "ppo", *GUIDED)
FOR_RAY = (*OPTIMISERS, "alphazero")


def can_use(method: str, hardware: Hardware) -> bool:
    if hardware.device.is_gpu:
        return method in FOR_GPU
    return method in FOR_RAY or not hardware.farm or hardware.farm.optional


def placed(hardware: Hardware, method: str, runner: Runner, layout: Layout, mixed: bool, vs: Player | None) -> Hardware:
    """What was asked for is used or refused. Where ppo can put only its network on the GPU, it says so."""
    if not can_use(method, hardware):
        if hardware.device.is_gpu:
            raise OutplayError(f"{method} does not run on a GPU. Use {_either(FOR_GPU)}, or leave out --device.")
        raise OutplayError(f"{method} does not run on Ray. Use {_either(FOR_RAY)}.")
    if not hardware.device.is_gpu:
        return hardware
    if method in GUIDED:  # Their games are searches.
        return hardware._replace(for_games=CPU)
    evolves = method in OPTIMISERS
    refusal = obstacle(runner) if evolves else obstacle(runner, advice="")
    is_alike = isinstance(vs, NetworkPlayer) and (vs.layout, vs.mixed) == (layout, mixed)
    if not refusal and vs is not None and not is_alike and not isinstance(vs, RandomPlayer):
        refusal = OutplayError("On a GPU the opponent must be random, or a network of the same layout.")
    if refusal and evolves:
        raise refusal
    if refusal:
        log.warning("The network learns on the GPU, but the games are played on the CPU.\n%s", refusal)
    return hardware._replace(for_games=CPU) if refusal else hardware


def _either(methods: tuple[str, ...]) -> str:
    return f"--method {', '.join(methods[:-1])} or {methods[-1]}"
