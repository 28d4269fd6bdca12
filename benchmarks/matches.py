"""The strength of the searches: against OpenSpiel's MCTS at equal time on one thread each, and at 2048."""

import multiprocessing
import os

import pyspiel

import outplay as op
from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.runs.players import make_player

SECONDS, GAMES, GAMES_OF_2048 = 0.01, 40, int(os.environ.get("GAMES_OF_2048", 30))
THEIR_NAMES = {"connect4": "connect_four", "othello": "othello", "checkers": "checkers"}


def points(name: str, agent: str, seeds: range) -> float:
    game, match = pyspiel.load_game(THEIR_NAMES[name]), Match(Runner(op.make_game(name)))
    player, total = make_player(f"{agent}:seconds={SECONDS}", 1), 0.0
    player.prepare(match.runner)
    for seed in seeds:
        evaluator, policy = pyspiel.RandomRolloutEvaluator(1, seed), pyspiel.ChildSelectionPolicy.UCT
        bot, state = (
            pyspiel.MCTSBot(game, evaluator, 2.0, 10**9, 1000, True, seed, False, policy, SECONDS),
            game.new_initial_state(),
        )
        match.reset(seed)
        while not state.is_terminal():
            ours = {
                a: match.spec.names.index(state.action_to_string(a)) if name == "checkers" else a
                for a in state.legal_actions()
            }
            if state.current_player() == seed % 2:
                action = {mine: theirs for theirs, mine in ours.items()}[player.choose(match)]
            else:
                action = bot.step(state)
            state.apply_action(action)
            match.step(ours[action])
        total += (state.returns()[seed % 2] + 1) / 2
    return total


def reaches_2048(seed: int) -> bool:
    match, player = Match(Runner(op.make_game("2048")), seed), make_player(f"expectimax:seconds={SECONDS}", 1)
    for _ in match.play([player]):
        board = match.position().board
        if any(board >> place & 15 == 11 for place in range(0, 64, 4)):
            return True
    return False


def measure():
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        for name in THEIR_NAMES:
            for agent in "alphabeta", "mcts":
                halves = [(name, agent, range(start, start + GAMES // 2)) for start in (0, GAMES // 2)]
                yield (
                    f"{name}, {agent}",
                    f"{sum(pool.starmap(points, halves)) / GAMES:.0%} of the points in {GAMES} games",
                )
        yield "2048 tiles", f"{sum(pool.map(reaches_2048, range(GAMES_OF_2048), 1))} of {GAMES_OF_2048} games"
