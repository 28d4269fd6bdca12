"""Comparisons: their statistics against SciPy's, their budgets, and stopping and resuming them."""

import csv
import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import stats

import outplay as op
from outplay.runs.comparing import running
from outplay.runs.comparing.design import choices_for
from outplay.runs.comparing.statistics import differences, interval
from outplay.runs.comparing.trial import run_trial

SMALL, LARGE = "ga:population=40,games=1", "ga:population=90,games=2"
QUICK = {"steps": 20_000, "games": 20, "threads": 1}


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def scores_of(comparison):
    return {result.method: result.scores for result in comparison.results}


def test_intervals_and_tests_agree_with_scipy():
    rng = np.random.default_rng(0)
    scores = {"a": rng.normal(9, 1, 4), "b": rng.normal(5, 3, 7), "c": rng.normal(4, 0.2, 2)}
    for each in scores.values():
        assert interval(each)[1:] == pytest.approx(stats.ttest_1samp(each, 0).confidence_interval())
    found = differences(scores)
    assert {difference.within_noise for difference in found} == {True, False}
    for difference in found:
        welch = stats.ttest_ind(scores[difference.first], scores[difference.second], equal_var=False)
        assert difference.p == pytest.approx(min(3 * welch.pvalue, 1))
        assert (difference.low, difference.high) == pytest.approx(welch.confidence_interval(1 - 0.05 / 3))
        assert difference.within_noise == (difference.low < 0 < difference.high)


def test_equal_methods_are_seldom_told_apart():
    draws = np.random.default_rng(1).normal(0, [[1], [1], [3], [0.5]], (600, 4, 5))
    alarms = [any(not pair.within_noise for pair in differences(dict(enumerate(draw)))) for draw in draws]
    assert 0.01 < np.mean(alarms) < 0.07


def test_trials_that_all_end_alike():
    same, lower, _ = differences({"a": [0.1] * 3, "b": [0.1] * 7, "c": [0.0] * 3})
    assert same.within_noise and not lower.within_noise and lower.low == pytest.approx(0.1)


def test_a_method_takes_settings_and_a_network():
    choices, _ = choices_for("ga:hidden=8,4,population=50,activation=tanh", {"population": "9", "games": "2"})
    assert (choices.method, choices.hidden, choices.activation) == ("ga", "8,4", "tanh")
    assert choices.settings == {"population": "50", "games": "2"}


def test_the_command_writes_what_train_and_eval_would_find(command):
    line = f"compare cartpole --method {SMALL} {LARGE} --trials 3 --steps 20000 --games 20 --out race --json"
    result = command(*line.split()).stdout
    assert result["finished"] and [row["method"] for row in rows_of("race/summary.csv")] == [
        each["method"] for each in result["results"]
    ]
    trials = rows_of("race/trials.csv")
    assert len({row["seed"] for row in trials}) == len(trials) == 6
    for each in result["results"]:
        assert each["scores"] == [float(row["score"]) for row in trials if row["method"] == each["method"]]
        assert each["mean"] == pytest.approx(np.mean(each["scores"])) == each["curve"][-1]["mean"]
        assert each["curve"][0]["steps"] == 0 and 10 < each["curve"][0]["mean"] < 40  # Random play.
    row, saved = trials[2], op.load("race/trials/1-ga/2")
    seed, iterations = int(row["seed"]), int(row["iterations"])
    again = op.train("cartpole", "ga", population=40, games=1, seed=seed, iterations=iterations + 1, threads=1)
    assert again.report.history[-2].steps == int(row["steps"]) <= 20_000 < again.report.steps
    again = op.train("cartpole", "ga", population=40, games=1, seed=seed, iterations=iterations, threads=1)
    assert np.array_equal(again.weights, saved.weights)
    assert op.evaluate(saved, "cartpole", games=20, seed=seed).mean == float(row["score"])
    for axis in "seconds", "steps":
        colors = {color for _, color in Image.open(f"race/by-{axis}.png").getcolors(1 << 20)}
        assert {(0x00, 0x72, 0xB2), (0xE6, 0x9F, 0x00)} <= colors


def test_an_iteration_that_overruns_the_budget_earns_nothing():
    comparison = op.compare("cartpole", [SMALL, "ga:population=2000"], trials=2, **QUICK)
    assert comparison.agents["ga:population=2000"] == [None, None]
    assert comparison.results[-1].steps == 0 and "scored as random play" in str(comparison)
    timed = op.compare("cartpole", SMALL, trials=2, seconds=0.02, games=20, threads=1)
    assert all(at.seconds <= 0.02 for at in timed.results[0].curve)
    assert not list(Path().iterdir())


def test_an_interrupted_comparison_resumes_to_the_same_result(command, monkeypatch):
    whole, ran = op.compare("cartpole", [SMALL, LARGE], trials=3, **QUICK), []

    def until_the_fourth(job):
        ran.append((job.method, job.number))
        if len(ran) == 4:
            raise KeyboardInterrupt
        return run_trial(job)

    monkeypatch.setattr(running, "run_trial", until_the_fourth)
    stopped = command(*f"compare cartpole {SMALL} {LARGE} --trials 2 --steps 20000 --games 20 --out race".split())
    assert stopped.returncode == 130 and "outplay compare cartpole --out race --resume" in stopped.stdout
    resumed = op.compare("cartpole", out="race", resume=True, trials=3)
    assert ran[4:] == [(LARGE, 2), (SMALL, 3), (LARGE, 3)]
    assert resumed.finished and scores_of(resumed) == scores_of(whole)
    assert np.array_equal(resumed.agents[SMALL][0].weights, whole.agents[SMALL][0].weights)
    wider = op.compare("cartpole", [SMALL, "ga:population=30"], out="race", resume=True)
    assert len(ran) == 10 and len(wider.differences) == 3 and scores_of(wider)[LARGE] == scores_of(whole)[LARGE]
    for change in {"seconds": 1}, {"seed": 1}, {"games": 5}, {"threads": 99}, {"hidden": 3}, {"compiled": False}:
        with pytest.raises(op.OutplayError, match="This comparison began with"):
            op.compare("cartpole", out="race", resume=True, **change)
    with pytest.raises(op.OutplayError, match="Add --resume"):
        op.compare("cartpole", "ga", out="race")


def test_trials_from_before_an_edit_are_pointed_out(write_game, caplog):
    def edits(gain, **options):
        game = write_game(f"self.score[0] = {gain} * action\nself.over = True", name="game.py")
        notes = op.compare(game, "ga:population=20,hidden=0", out="race", compiled=False, **options).notes
        return [note.split(",")[0] for note in notes if "has changed" in note and note in caplog.text]

    assert edits(1, trials=2, iterations=1, games=2, threads=1) == edits(1, resume=True) == []
    assert edits(2, resume=True, trials=3) == edits(2, resume=True) == ["Sample has changed since 2 of the trials ran"]


def test_a_method_that_gives_up_does_not_stop_the_others():
    comparison = op.compare("cartpole", ["q", SMALL], trials=2, **QUICK | {"steps": 100_000})
    assert comparison.finished and list(scores_of(comparison)) == [SMALL]
    assert comparison.notes[0].startswith("q failed, and is left out. This game has too many states")
    with pytest.raises(op.OutplayError, match="too many states"):
        op.compare("cartpole", "q", trials=2, **QUICK | {"steps": 100_000})


def test_an_agent_that_searches_is_scored_as_eval_would_unless_told_otherwise():
    methods = ["imitate:teacher=mcts:simulations=5,hidden=8,search=9", "alphazero:hidden=8,search=0"]
    comparison = op.compare("tictactoe", methods, trials=2, iterations=1, games=4, threads=1, out="race")
    assert [note.split()[0] for note in comparison.notes if "searches" in note] == methods[:1]
    for method, row in zip(methods, rows_of("race/trials.csv"), strict=False):
        agent = comparison.agents[method][0]
        assert agent.searches == (method == methods[0])
        assert op.evaluate(agent, "tictactoe", games=4, seed=int(row["seed"])).mean == float(row["score"])


def test_trials_travel_as_data_and_may_come_back_in_any_order(monkeypatch):
    def far_away(function, jobs):
        for job in reversed(list(jobs)):
            work, argument = pickle.loads(pickle.dumps((function, job)))
            yield pickle.loads(pickle.dumps(work(argument)))

    here = op.compare("cartpole", [SMALL, LARGE], trials=2, **QUICK)
    monkeypatch.setattr(running.compare_with, "__defaults__", (far_away,))
    assert scores_of(op.compare("cartpole", [SMALL, LARGE], trials=2, out="race", **QUICK)) == scores_of(here)


def test_a_judge_scores_what_self_play_learned_and_must_stay_the_same():
    op.train("tictactoe", "ga", population=40, iterations=3, threads=1).save("judge.safetensors")
    options = {"trials": 2, "iterations": 2, "games": 20, "out": "race"}
    comparison = op.compare("tictactoe", SMALL, judge="judge.safetensors", **options)
    seed, agent = int(rows_of("race/trials.csv")[0]["seed"]), comparison.agents[SMALL][0]
    judged = op.evaluate(agent, "tictactoe", vs="judge.safetensors", games=20, seed=seed)
    assert comparison.results[0].scores[0] == judged.mean
    assert np.array_equal(
        agent.weights, op.train("tictactoe", "ga", population=40, games=1, iterations=2, seed=seed).weights
    )
    agent.save("judge.safetensors")
    with pytest.raises(op.OutplayError, match="began with judge=a saved agent"):
        op.compare("tictactoe", out="race", resume=True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Name the methods"),
        ("ga ppoo", "For ppoo: Unknown method 'ppoo'. Did you mean 'ppo'?"),
        ("ga,ga", "given twice"),
        ("ga,", "needs a name"),
        ("ga:populaton=5", "Did you mean 'population'?"),
        ("ga:search=9", "Only those of alphazero and imitate can search"),
        ("ga:50", "NAME=VALUE"),
        ("ga q --set population=50", "For q: Unknown setting"),
        ("ga --trials 1", "trials must be a whole number from 2"),
        ("ga --trials 1000000000", "trials must be"),
        ("ga --seconds 1 --steps 9", "only one measure"),
        ("ga --seconds 0", "seconds must be"),
        ("ga --steps 0", "steps must be"),
        ("ga --judge random", "one player"),
        ("ga --resume", "Give it as --out"),
        ("ga --resume --out none", "no comparison to resume"),
        (",".join(map(str, range(41))), "at most 40 methods"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(command, line, message):
    result = command("compare", "cartpole", *line.split())
    assert result.returncode == 2 and message in result.stderr
    assert not list(Path().iterdir())
