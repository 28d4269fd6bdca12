import numpy as np
import pytest
from scipy.stats import rankdata

import outplay as op
from outplay.engine.opposition import Opposition
from outplay.engine.runner import Runner
from outplay.engine.threads import Brake
from outplay.evolution.es import centred_ranks
from outplay.networks.low_rank import LowRankPopulation

RAYS = {"view": "rays"}


def test_ranks_agree_with_scipy_and_nan_is_the_worst():
    fitness = np.random.default_rng(0).integers(5, size=21).astype(float)
    np.testing.assert_allclose(centred_ranks(fitness), (rankdata(fitness) - 1) / 20 - 0.5, atol=1e-7)
    assert centred_ranks(np.array([1, np.nan, -5])).tolist() == [0.5, -0.5, 0]


@pytest.mark.parametrize("low_rank", [False, True])
def test_members_are_mirrored_and_have_the_noise_that_was_asked_for(low_rank):
    layout = op.Dense((30, 20, 10))
    start = np.linspace(-1, 1, layout.weights, dtype=np.float32)
    es = op.optimiser("es", layout, start=start, population=401, noise=0.3, low_rank=low_rank)
    assert isinstance(es.ask(), LowRankPopulation) == low_rank
    noise = np.array(list(es.ask())) - start
    np.testing.assert_allclose(noise[:-1:2], -noise[1::2], atol=1e-6)
    assert noise[:-1].std() == pytest.approx(0.3, rel=0.05) and not noise[-1].any()
    assert np.array_equal(np.array(list(es.ask())) - start, noise)


@pytest.mark.parametrize("low_rank", [False, True])
def test_a_step_follows_a_known_gradient(low_rank):
    layout = op.Dense((4, 3, 2))
    gradient = np.random.default_rng(0).choice([-2, -1, 1, 2], layout.weights)
    es = op.optimiser("es", layout, start=np.zeros(layout.weights), population=4000, rate=0.1, low_rank=low_rank)
    es.tell(np.array([member @ gradient for member in es.ask()]))
    np.testing.assert_allclose(es.favourites()[0], 0.1 * np.sign(gradient), rtol=1e-3)  # As Adam's first step does.
    assert np.corrcoef(-es.state()["mean"], gradient)[0, 1] > 0.98


def test_equal_scores_teach_nothing():
    es = op.optimiser("es", 5, start=np.ones(5))
    es.tell(np.full(len(es.ask()), 7.0))
    np.testing.assert_allclose(es.favourites(), 1, atol=1e-6)


def test_it_finds_the_top_of_a_function():
    es, top = op.optimiser("es", 20), np.linspace(-3, 3, 20)
    for _ in range(600):
        es.tell(-np.square(es.ask() - top) @ np.geomspace(1, 30, 20))
    np.testing.assert_allclose(es.favourites()[0], top, atol=0.005)


def test_low_rank_members_play_as_their_own_weights_do():
    runner = Runner(op.make_game("snake", **RAYS))
    layout = op.Dense((runner.spec.inputs, 64, 64, runner.spec.actions))
    es, opposition = op.optimiser("es", layout, population=40), Opposition(runner, layout, None, 1, Brake(), False)
    for _ in range(10):
        es.tell(opposition.rivalry(es.ask(), np.arange(4))[0].mean(1))
    shared, shared_steps = opposition.rivalry(es.ask(), np.arange(4))
    separate, separate_steps = opposition.rivalry(np.array(list(es.ask())), np.arange(4))
    assert np.array_equal(shared, separate) and shared_steps == separate_steps and shared.std() > 0


def test_it_learns_snake_and_resumes_exactly_on_other_threads():
    options = {"rules": RAYS, "hidden": "64,64", "population": 128, "games": 2}
    whole = op.train("snake", "es", iterations=40, threads=1, **options)
    op.train("snake", "es", iterations=15, out="run", threads=2, **options)
    resumed = op.train("snake", iterations=40, out="run", resume=True, threads=2)
    assert np.array_equal(whole.weights, resumed.weights) and whole.report.steps == resumed.report.steps
    assert whole.report.score.mean > 5


@pytest.mark.parametrize("layers", [(2, 4, 2), (2, 300, 2)])
def test_a_learner_learns_and_goes_on_exactly_from_its_file(layers):
    points = np.random.default_rng(0).normal(size=(20, 2))

    def play(bot, games):
        for _ in range(games):
            bot.update(np.mean([bot.act(point) == (point[0] > point[1]) for point in points]))
        return bot

    first = play(op.Learner(layers, method="es"), 250)
    first.save("bot.safetensors")
    second = op.Learner.load("bot.safetensors")
    assert np.array_equal(play(first, 250).champion.weights, play(second, 250).champion.weights)
    assert first.best_score > 0.8  # One fixed answer scores 0.7.


def test_mistakes_are_named():
    with pytest.raises(op.OutplayError, match="Only a dense network"):
        op.optimiser("es", 5, low_rank=True)
    with pytest.raises(op.OutplayError, match="each of 64 candidates"):
        op.optimiser("es", 5).tell(np.zeros(3))
