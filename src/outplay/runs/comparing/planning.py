"""From what a user asks for to a design and its jobs. Every method is checked here, before any trial is run."""

import dataclasses
import os
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from outplay.engine.threads import thread_count
from outplay.errors import GameError, OutplayError
from outplay.game import Game
from outplay.runs.agent import Agent
from outplay.runs.catalog import GameSource, resolve_game
from outplay.runs.comparing.design import MOST_TRIALS, Allowance, Design, as_text, choices_for, method_names
from outplay.runs.comparing.trial import Job, SharedGame, agent_for
from outplay.runs.evaluation import MOST_GAMES
from outplay.runs.game_task import DEFAULT_SECONDS, GameTask
from outplay.runs.identity import GameIdentity
from outplay.runs.plan import Choices, opponent_name
from outplay.runs.players import PlayerSource, make_player, seat_opponents
from outplay.seeds import checked_seed
from outplay.settings import whole_number

_USUAL_TRIALS, _GAMES, _GAMES_WHEN_SLOW = 5, 1000, 100


@dataclass(frozen=True)
class Request:
    """None leaves a thing as it was, on a resume, and otherwise at its default. `opponents` has `vs` and `judge`."""

    game: GameSource
    rules: Mapping[str, Any] | None
    methods: str | Iterable[str]
    options: Mapping[str, Any]
    trials: int | None
    budget: Allowance | None
    games: int | None
    seed: int | None
    threads: int | None
    compiled: bool
    opponents: Mapping[str, PlayerSource | None]


def plan_jobs(request: Request, saved: Design | None) -> tuple[Design, list[Job]]:
    """The jobs go round the methods, so that a change in the machine's speed touches all alike."""

    def setting[Value](name: str, usual: Value) -> Value:
        given = getattr(request, name)
        return getattr(saved, name, usual) if given is None else given

    game = resolve_game(request.game, request.rules, saved.game if saved else None)
    if saved:
        saved.game.require_fit(game, "This comparison")
    methods = method_names(dict.fromkeys([*(saved.methods if saved else ()), *method_names(request.methods)]))
    if not methods:
        raise OutplayError("Name the methods to compare, as in --method ga --method ppo.")
    options, compiled = (saved.options if saved else {}) | as_text(request.options), request.compiled
    compiled = compiled and (saved is None or saved.compiled)
    players, opponents = _opponents(game, request.opponents, saved.opponents if saved else {})
    shared = SharedGame(game, compiled)
    entries = {method: _entry(shared, method, options, players.get("vs"), compiled) for method in methods}
    seconds, judge = max(entry.seconds for entry in entries.values()), players.get("judge", players.get("vs", "random"))
    searching = [method for method in methods if entries[method].searches]
    is_slow = seconds > DEFAULT_SECONDS or judge != "random" or searching
    design = Design(
        GameIdentity.of(game),
        methods,
        options,
        whole_number("trials", setting("trials", _USUAL_TRIALS), 2, MOST_TRIALS),
        setting("budget", Allowance("seconds", seconds)),
        whole_number("games", setting("games", _GAMES_WHEN_SLOW if is_slow else _GAMES), 1, MOST_GAMES),
        checked_seed(setting("seed", 0)),
        thread_count(setting("threads", None)),
        compiled,
        opponents,
        searching,
    )
    if saved:
        saved.require_same(design)

    def job(method: str, number: int) -> Job:
        seeded = dataclasses.replace(entries[method].choices, seed=design.seed_of(method, number))
        return Job(method, number, design, shared, seeded, judge, entries[method].search)

    return design, [job(method, number) for number in range(1, design.trials + 1) for method in methods]


class _Entry(NamedTuple):
    choices: Choices
    search: dict[str, str]
    searches: bool
    seconds: float


def _entry(
    shared: SharedGame, method: str, options: Mapping[str, str], vs: PlayerSource | None, compiled: bool
) -> _Entry:
    choices, search = choices_for(method, options)
    task = GameTask(shared.runner(), None, choices := dataclasses.replace(choices, vs=vs), None, 1, compiled)
    try:
        plan = task.new_plan()
        untrained = agent_for(plan, plan.layout.initial(np.random.default_rng(0)), search)
    except GameError:
        raise
    except OutplayError as error:
        raise OutplayError(f"For {method}: {error}") from None
    return _Entry(choices, search, untrained.searches, task.usual_seconds(plan))


def _opponents(
    game: Game, given: Mapping[str, PlayerSource | None], saved: dict[str, list[str | None]]
) -> tuple[dict[str, PlayerSource], dict[str, list[str | None]]]:
    """A saved agent is read once, here. A search stays as text, so that each trial meets a new one."""
    players, noted = {}, {}
    for role, source in given.items():
        if source is None and role in saved and (source := saved[role][0]) is None:
            raise OutplayError(f"This comparison's {role} was {saved[role][1]}. Give it again, in Python.")
        if source is not None:
            seat_opponents(game, None, player := make_player(source))  # This refuses one that does not fit.
            checksum = f" (checksum {zlib.crc32(player.weights.tobytes()):08x})" if isinstance(player, Agent) else ""
            typed = os.fspath(source) if isinstance(source, str | os.PathLike) else None
            players[role], noted[role] = player if checksum else source, [typed, f"{opponent_name(source)}{checksum}"]
    return players, noted
