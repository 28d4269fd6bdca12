"""Learning a game, as a task for a sitting: its plan, its opponent, its trainer and its judge."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from outplay.engine.hardware import THIS_CPU, Hardware
from outplay.engine.match import Player
from outplay.engine.opposition import Opposition
from outplay.engine.runner import Runner
from outplay.engine.threads import Brake
from outplay.errors import GameError, OutplayError
from outplay.files import user_path
from outplay.native.primitives import Floats
from outplay.networks.graph import Graph
from outplay.networks.guide import Guide, policy_of
from outplay.networks.modules import TorchLayout
from outplay.networks.sprites import Sprites
from outplay.reinforcement.methods import LEARNERS
from outplay.runs.agent import AGENT_FILE, Agent, load
from outplay.runs.catalog import GameSource, resolve_game
from outplay.runs.champion import Knockout, ReadySuccession, Referee, Succession
from outplay.runs.drawing import LEARNING_PICTURE, NETWORK_PICTURE, draw_learning, draw_network, draws_ratings
from outplay.runs.edition import edition_of
from outplay.runs.evaluation import score_player
from outplay.runs.gauntlet import Gauntlet
from outplay.runs.identity import GameIdentity
from outplay.runs.loop import Judge, Trainer
from outplay.runs.methods import trainer_for
from outplay.runs.placing import placed
from outplay.runs.plan import OWN_OPPONENT, SAVED_OPPONENT, Choices, Plan, with_named_sources
from outplay.runs.players import PlayerSource, is_built_in, make_player, seat_opponents, seat_players
from outplay.runs.scores import Evaluation
from outplay.runs.sitting import Task
from outplay.runs.teaching import Recorded, Teaching
from outplay.search.searcher import Searcher
from outplay.seeds import Purpose, game_seeds

START_FILE, OPPONENT_FILE = "start.safetensors", "opponent.safetensors"  # Copies, so that a run needs nothing else.
TEACHER_FILE = "teacher.safetensors"
DEFAULT_SECONDS, DEFAULT_SECONDS_WHEN_SLOW = 10.0, 30.0
_SCORING_GAMES, _SCORING_GAMES_WHEN_SLOW, _LEAST_SCORING_GAMES = 1000, 100, 4
_TRAINED_FOR_A_MOVE, _MOST_SEARCHED_MOVES, _SLOW_MOVES = 32, 20_000, 50_000


def agent_of(plan: Plan, weights: Floats) -> Agent:
    return Agent(plan.layout, weights, plan.game, plan.method, plan.mixed)


class GameTask(Task[Plan]):
    runner: Runner
    opposition: Opposition
    keeps_generations = True
    _measured: tuple[Any, ...] = ()

    def __init__(
        self,
        game: GameSource | Runner,
        rules: Mapping[str, Any] | None,
        choices: Choices,
        out: str | os.PathLike[str] | None,
        threads: int | None,
        compiled: bool,
        hardware: Hardware = THIS_CPU,
    ) -> None:
        self._game, self._rules, self._choices, self._out = game, rules, with_named_sources(choices), out
        self._teacher: Any = choices.settings.get("teacher")
        self._resumed = False
        self._threads, self._compiled, self._hardware = threads, compiled, hardware
        self._start: Agent | None = None
        self._vs: Player | None = None
        self._named_vs: Player | None = None  # An agent that searches is seated as its search.

    def new_plan(self) -> Plan:
        start = self._choices.start
        if isinstance(start, str) and is_built_in(start):
            raise OutplayError(f"{start} has no weights to start from. Name a run's folder or a saved agent.")
        self._start = start if start is None or isinstance(start, Agent) else load(start, self._choices.network)
        self._make_runner(self._start.game if self._start else None)
        self._seat(self._choices.vs)
        return Plan.new(self.runner, self._choices, self._start, self._hardware)

    def resumed_plan(self, saved: dict[str, Any]) -> Plan:
        if "game" not in saved:
            raise OutplayError("This run learns from examples, not a game. Resume it with `outplay classify`.")
        choices, home = self._choices, user_path(self._out or "")
        plan, self._resumed = Plan.from_json(saved, choices.network), True
        if (home / TEACHER_FILE).exists():
            self._teacher = home / TEACHER_FILE
        self._make_runner(plan.game)
        plan.require_same(self.runner, choices)
        if (home / START_FILE).exists():
            self._start = load(home / START_FILE, choices.network)
        elif choices.start is not None:
            raise OutplayError("--from is for a new run, and this one began without it. Leave out --from or --resume.")
        if plan.vs == OWN_OPPONENT and choices.vs is None:
            raise OutplayError(f"This run was against {OWN_OPPONENT}. Resume it in Python, and give vs again.")
        self._seat(choices.vs or (home / OPPONENT_FILE if plan.vs == SAVED_OPPONENT else plan.vs))
        if isinstance(vs := self._named_vs, Agent) and choices.vs is not None and (home / OPPONENT_FILE).exists():
            if not np.array_equal(vs.weights, load(home / OPPONENT_FILE, getattr(vs.layout, "module", None)).weights):
                raise OutplayError(
                    "This run began against another agent. Leave out vs, or start a new run with --from."
                )
        return plan

    def usual_seconds(self, plan: Plan) -> float:
        return DEFAULT_SECONDS_WHEN_SLOW if self._is_slow(plan) else DEFAULT_SECONDS

    def scoring_games(self, plan: Plan) -> int:
        slow = self._is_slow(plan) or self.opposition.built_in is None
        return _SCORING_GAMES_WHEN_SLOW if slow else _SCORING_GAMES

    def prepare(self, plan: Plan, brake: Brake) -> tuple[Trainer, Judge]:
        hardware = placed(self._hardware, plan.method, self.runner, plan.layout, plan.mixed, self._vs)
        self.opposition = Opposition(
            self.runner, policy_of(plan.layout), self._vs, self._threads, brake, plan.mixed, hardware
        )
        self.opposition.rollouts()
        if isinstance(self._vs, Searcher):
            self._vs.prepare(self.runner)
        if isinstance(plan.layout, Guide):
            return self._prepare_guided(plan, plan.layout, brake)
        start = self._start.policy().weights if self._start else None
        trainer = trainer_for(plan.method, self.opposition, plan.settings, plan.seed, start)
        games = self.scoring_games(plan)
        if plan.method in LEARNERS:
            referee: type[Referee] = ReadySuccession if self.opposition.self_play else Succession
        else:
            referee = Succession if self.opposition.self_play else Knockout
        self._referee: Referee = referee(self.opposition, lambda: trainer.games_per_iteration, games, plan.seed, start)
        return trainer, self._referee

    def measures(self) -> dict[str, float]:
        return {name: value for part in self._measured for name, value in part.measures().items()}

    def score(self, plan: Plan, agent: Agent, steps: int) -> Evaluation:
        """On fresh games. Where moves are slow, they are kept to a small share of the `steps` of training."""
        games = self.scoring_games(plan)

        def alone(count: int) -> Evaluation:
            seeds = game_seeds(count, plan.seed, Purpose.REPORT)
            return Evaluation.of(*self.opposition.outcomes(agent.policy().weights[None], seeds))

        def within(moves: int) -> int:
            trial = alone(_LEAST_SCORING_GAMES)
            return min(max(moves * trial.games // max(trial.steps, 1), _LEAST_SCORING_GAMES), games)

        if not agent.searches:
            return alone(games if self.runner.expects_speed else within(max(steps // _TRAINED_FOR_A_MOVE, _SLOW_MOVES)))
        games = within(min(steps // _TRAINED_FOR_A_MOVE, _MOST_SEARCHED_MOVES))
        sides = agent.player(1), self.opposition.yardstick
        hardware = self.opposition.hardware
        return score_player(self.runner, *sides, games, None, 0, plan.seed, self._threads, False, hardware)

    def illustrate(self, plan: Plan, agent: Agent, home: Path) -> None:
        if isinstance(self._referee, Gauntlet):
            self._referee.draw(home)
        if isinstance(plan.layout, Graph):
            draw_network(agent, home / NETWORK_PICTURE)
        if draws_ratings(self.runner.game) and (champions := self._referee.lineage.members):
            with contextlib.suppress(GameError):  # A fault in `draw` is for `watch` to report, and costs no score here.
                draw_learning(self.runner, [agent_of(plan, weights) for weights in champions], home / LEARNING_PICTURE)

    def edition(self) -> int:
        return edition_of(self.runner.game)

    def move_in(self, home: Path) -> None:
        for agent, name in (self._start, START_FILE), (self._named_vs, OPPONENT_FILE), (self._teacher, TEACHER_FILE):
            if isinstance(agent, Agent):
                agent.save(home / name)

    def save_champion(self, plan: Plan, weights: Floats, home: Path) -> None:
        agent_of(plan, weights).save(home / AGENT_FILE)

    def _prepare_guided(self, plan: Plan, guide: Guide, brake: Brake) -> tuple[Trainer, Judge]:
        start, more = self._start.weights if self._start else None, list[Any]()
        if plan.method == "imitate" and plan.settings.file:
            more = [Recorded(self.runner, plan.settings.file, self._resumed)]
        elif plan.method == "imitate":
            if self._teacher is None and plan.settings.teacher == OWN_OPPONENT:
                raise OutplayError(f"This run imitates {OWN_OPPONENT}. Resume it in Python, and give teacher again.")
            self._teacher = make_player(self._teacher or plan.settings.teacher, threads=1)
            _, (teacher,) = seat_players(self.runner.game, None, self._teacher, threads=1)
            more = [Teaching(self.runner, teacher, plan.settings, brake)]
        trainer = trainer_for(plan.method, self.opposition, plan.settings, plan.seed, start, guide, *more)
        games = self.scoring_games(plan)
        self._referee = Gauntlet(self.opposition, guide, lambda: trainer.games_per_iteration, games, plan.seed)
        self._measured = self._referee, trainer
        return trainer, self._referee

    def _make_runner(self, saved: GameIdentity | None) -> None:
        if isinstance(self._game, Runner):
            self.runner = self._game
            return
        game = resolve_game(self._game, self._rules, saved)
        self.runner = Runner(game, self._compiled, quiet=self._hardware.device.is_gpu)  # `placed` then says why.

    def _seat(self, vs: PlayerSource | None) -> None:
        if vs is not None:
            self._named_vs = make_player(vs, self._threads)
            _, (self._vs,) = seat_opponents(self.runner.game, None, self._named_vs, threads=self._threads)

    def _is_slow(self, plan: Plan) -> bool:
        return not self.runner.machine.compiled or isinstance(policy_of(plan.layout), TorchLayout | Sprites)
