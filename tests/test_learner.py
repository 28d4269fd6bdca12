import numpy as np
import pytest

import outplay as op

XOR = [([0, 0], 0), ([0, 1], 1), ([1, 0], 1), ([1, 1], 0)]


def play(bot):
    return sum(bot.act(inputs) == answer for inputs, answer in XOR)


def test_it_learns_in_the_programs_own_loop():
    bot = op.Learner((2, 6, 2))
    while bot.best_score < 4 and bot.generation < 100:
        bot.update(play(bot))
    bot.finish()
    for _ in range(200):
        assert play(bot) == 4
        bot.update(0)
    bot.champion.save("xor.safetensors")
    assert play(op.load("xor.safetensors")) == bot.best_score == 4 and bot.act([0, 1], legal=[True, False]) == 0


@pytest.mark.parametrize("games_before", [0, 7, 22, 29, 55])
def test_loading_goes_on_exactly(games_before):
    bot = op.Learner((2, 3, 2), games=2, population=10, seed=4)
    for _ in range(games_before):
        bot.update(bot.outputs([1, 2]).sum())
    bot.save("bot.safetensors")
    twin = op.Learner.load("bot.safetensors")
    for _ in range(70):
        assert np.array_equal(outputs := bot.outputs([1, 2]), twin.outputs([1, 2]))
        bot.update(outputs.sum())
        twin.update(outputs.sum())
    assert (bot.generation, bot.best_score) == (twin.generation, twin.best_score) and bot.generation >= 2


def test_bad_input():
    with pytest.raises(op.OutplayError, match="finite"):
        op.Learner((2, 2)).update(float("nan"))
    with pytest.raises(op.OutplayError, match="Did you mean 'population'"):
        op.Learner((2, 2), populaton=5)
