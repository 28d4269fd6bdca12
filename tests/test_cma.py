"""CMA-ES: on plain functions, in a `Learner` and on a game."""

import subprocess
import sys

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import outplay as op

FORMS = pytest.mark.parametrize("covariance", ["full", "diagonal"])


def run(search, fitness, generations):
    for _ in range(generations):
        search.tell(fitness(search.ask().astype(np.float64)))
    return search.favourites()


def bowl(rows):
    return -((rows - 3) ** 2).sum(1)


@FORMS
@pytest.mark.parametrize(("size", "population"), [(1, 8), (2, 4), (4, 7), (3, 100), (20, 16)])
def test_it_finds_the_bottom_of_a_bowl_and_remembers_it_through_restarts(covariance, size, population):
    search = op.optimiser("cma", size, covariance=covariance, population=population)
    assert bowl(run(search, bowl, 400)).max() > -1e-9


def test_only_the_full_form_follows_a_slanted_valley():
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(8, 8)))[0]

    def valley(rows):
        return -((((rows - 1) @ turn) * np.logspace(0, 3, 8)) ** 2).sum(1)

    full, diagonal = (run(op.optimiser("cma", 8, covariance=form), valley, 400) for form in ("full", "diagonal"))
    assert valley(full).max() > -1e-6 and valley(diagonal).max() < -1e-3


def test_it_begins_around_start():
    search = op.optimiser("cma", 3, start=[10, -20, 30], step_size=0.01)
    assert np.allclose(search.ask(), [10, -20, 30], atol=0.1) and np.array_equal(search.favourites()[0], [10, -20, 30])


@FORMS
@pytest.mark.parametrize("pause", [0, 7, 150])
def test_restoring_goes_on_exactly(covariance, pause):
    first, second = (op.optimiser("cma", 3, covariance=covariance, seed=4) for _ in range(2))
    run(first, bowl, pause)
    assert np.array_equal(first.ask(), first.ask())
    state = first.state()
    expected = run(first, bowl, 20)
    second.ask()
    second.restore(state)
    assert np.array_equal(run(second, bowl, 20), expected)


def test_blas_threads_change_nothing():
    states = []
    for threads in 1, 2:
        with threadpool_limits(threads):
            run(search := op.optimiser("cma", 200, covariance="full"), bowl, 4)
            states.append(search.state())
    assert all(np.array_equal(states[0][name], states[1][name]) for name in states[0])


@FORMS
@pytest.mark.parametrize("value", [0.0, np.nan, -np.inf])
def test_on_a_plateau_it_stays_and_looks_further(covariance, value):
    search = op.optimiser("cma", 5, covariance=covariance)
    assert not run(search, lambda rows: np.full(len(rows), value), 200)[0].any()
    assert 1 < search.ask().std() < 4


@FORMS
@pytest.mark.parametrize(
    "fitness",
    [lambda rows: rows[:, 0], lambda rows: -np.abs(rows[:, 0]), lambda rows: np.sin(1e9 * rows[:, 0])],
    ids=["endless slope", "ridge", "noise"],
)
def test_long_runs_stay_finite_and_keep_searching(covariance, fitness):
    search = op.optimiser("cma", 3, covariance=covariance)
    with np.errstate(all="raise", under="ignore"):
        assert np.isfinite(run(search, fitness, 1000)).all()
    assert np.isfinite(search.ask()).all() and len(np.unique(search.ask(), axis=0)) > 1


@FORMS
def test_candidates_that_tie_do_not_drag_the_mean(covariance):
    search = op.optimiser("cma", 6, covariance=covariance, population=20)
    rows = search.ask()
    search.tell(np.arange(20) != 3)
    moved = search.favourites()[0]
    assert np.allclose(moved / np.linalg.norm(moved), -rows[3] / np.linalg.norm(rows[3]), atol=1e-5)


def test_on_a_flat_top_a_network_keeps_away_from_the_edges():
    search = op.optimiser("cma", op.Dense((3, 1)), population=32)
    found = run(search, lambda rows: (rows[:, :3] > 0).sum(1), 300)[0]
    assert found[:3].min() > 0.3 * found[:3].max() and np.abs(found).max() < 1000


def test_nan_ranks_last():
    found = run(op.optimiser("cma", 2), lambda rows: np.where(rows[:, 0] > 1, np.nan, bowl(rows)), 150)
    assert np.allclose(found[0], [1, 3], atol=0.05)


def test_mistakes_are_explained():
    with pytest.raises(op.OutplayError, match="a fitness for each"):
        op.optimiser("cma", 3).tell([1.0, 2.0])
    with pytest.raises(op.OutplayError, match="covariance=diagonal"):
        op.optimiser("cma", 1_000_000, covariance="full")


def test_scipy_is_not_imported():
    code = "import sys, outplay; outplay.optimiser('cma', 3).ask(); print('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_a_learner_learns_and_is_saved_exactly(tmp_path):
    def practise(bot, games):
        for _ in range(games):
            bot.update(-abs(float(bot.outputs([1.0, -1.0])[0]) - 2))
        return bot.best_score

    bot = op.Learner([2, 1], method="cma")
    practise(bot, 100)
    bot.save(tmp_path / "bot")
    assert practise(bot, 500) == practise(op.Learner.load(tmp_path / "bot"), 500) > -0.01


def test_a_game_is_learned_alike_on_any_threads_and_across_a_resume(tmp_path):
    options = {"method": "cma", "rules": {"view": "rays"}, "hidden": 6, "seed": 1}
    whole = op.train("snake", iterations=60, threads=1, **options)
    op.train("snake", iterations=25, threads=3, out=tmp_path / "run", **options)
    resumed = op.train("snake", iterations=60, out=tmp_path / "run", resume=True)
    assert np.array_equal(whole.weights, resumed.weights) and whole.report.score.mean > 10
