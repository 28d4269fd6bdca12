"""A recorded search is the real one: its values, its cuts and its move are checked against the compiled search."""

import pytest
from support import SAMPLES

import outplay as op
from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.runs.moves import parse_moves, play_moves
from outplay.runs.players import make_player
from outplay.search.tracing.explaining import explain, position_at


def traced(game, agent, moves=""):
    match = Match(Runner(op.make_game(game), compiled=False))
    play_moves(match, parse_moves(moves, match.spec.names), 0)
    action, trace = explain(make_player(agent, threads=1), match)
    return action, trace, trace.final_states()


def test_minimax_takes_the_highest_and_the_lowest_in_turn():
    action, trace, states = traced("connect4", "minimax:depth=3", "44")
    assert len(trace.nodes) == 1 + 7 + 7**2 + 7**3
    for index, node in enumerate(trace.nodes):
        if node.children:
            choose = {"max": max, "min": min}[node.role]
            assert float(states[index]["value"]) == choose(float(states[child]["value"]) for child in node.children)
    assert {trace.nodes[child].role for child in trace.nodes[0].children} == {"min"}
    assert trace.nodes[states[0]["best"]].action == action


@pytest.mark.parametrize(("game", "moves"), [("tictactoe", "15"), ("connect4", "4453")])
def test_alphabeta_cuts_branches_and_agrees_with_the_compiled_search(game, moves):
    action, trace, states = traced(game, "alphabeta:depth=4", moves)
    found = op.move("alphabeta:depth=4", game, moves)
    assert (action, float(states[0]["value"])) == (found.action, pytest.approx(found.value, rel=0.01))
    cut = [index for index in states if states[index]["state"] == "cut"]
    assert cut and all(states[trace.nodes[index].parent]["value"][0] in "≥≤" for index in cut)
    for node in trace.nodes:  # What was cut off comes after what was tried.
        flags = [states[child]["state"] == "cut" for child in node.children]
        assert flags == sorted(flags)
    assert position_at(trace, cut[0]) is not None


def test_a_bound_that_alphabeta_shows_holds_for_the_true_value():
    _, pruned, bounds = traced("tictactoe", "alphabeta:depth=3", "15")
    _, whole, values = traced("tictactoe", "minimax:depth=3", "15")

    def check(ours, theirs):
        sign, _, shown = bounds[ours]["value"].rpartition(" ")
        shown, true = ({"win": 1e9, "loss": -1e9}.get(each) or float(each) for each in (shown, values[theirs]["value"]))
        assert {"≥": true >= shown, "≤": true <= shown, "": true == shown}[sign]
        searched = [child for child in pruned.nodes[ours].children if bounds[child]["state"] == "done"]
        return 1 + sum(check(child, whole.child(theirs, pruned.nodes[child].action)) for child in searched)

    assert 20 < check(0, 0) < len(whole.nodes) / 2


def test_chance_is_averaged():
    _, trace, states = traced(f"{SAMPLES}/pig.py", "alphabeta:depth=2")
    chances = [index for index, node in enumerate(trace.nodes) if node.role == "chance"]
    assert chances
    for index in chances:
        outcomes = [states[child] for child in trace.nodes[index].children]
        mean = sum(float(each["note"].rstrip("%")) / 100 * float(each["value"]) for each in outcomes)
        assert float(states[index]["value"]) == pytest.approx(mean, rel=0.02, abs=0.02)


def test_mcts_shows_each_simulation():
    action, trace, states = traced("connect4", "mcts:simulations=60")
    visits = {trace.nodes[child].action: states[child]["weight"] for child in trace.nodes[0].children}
    assert sum(visits.values()) == 60 == len(trace.steps) - 2 and visits[action] == max(visits.values())


def test_a_search_too_large_to_show_is_refused():
    with pytest.raises(op.OutplayError, match="too many to show"):
        traced("tictactoe", "minimax:depth=6")
