"""The network for pictures, against PyTorch's convolution and its gradient."""

import sys

import numpy as np
import pytest
from exported import Cases, run_exported

import outplay as op
from outplay.networks.batches import batches_for
from outplay.networks.network import Network
from outplay.networks.retina import Retina
from outplay.networks.sprites import Sprites

SHAPE = 2, 9, 13  # Its pixels do not fill a whole number of vectors.


def pictures(count, seed=0):
    rng = np.random.default_rng(seed)
    background = np.random.default_rng(0).random(SHAPE, np.float32)
    return np.where(rng.random((count, *SHAPE)) < 0.025, rng.random((count, *SHAPE), np.float32), background)


def small_sprites():
    return Sprites(SHAPE, 3, Retina.of(pictures(50)).to_text(), (5,), "tanh", 3)


def by_torch(layout, weights, seen):
    torch = pytest.importorskip("torch")
    (background, gains), functional = map(torch.tensor, layout.eye), torch.nn.functional

    def shrinking(pixels, cells):  # The transpose of stretching by linear interpolation.
        stretched = functional.interpolate(torch.eye(cells - 2)[None], pixels, mode="linear", align_corners=True)
        return functional.pad(stretched[0], (0, 0, 1, 1))

    down, across = map(shrinking, SHAPE[1:], gains.shape, strict=True)
    cells = down @ (torch.tensor(seen) - background) @ across.T * gains
    filters = weights[layout.head.weights :].reshape(2, 3, 3, 16).permute(3, 0, 1, 2)
    maps = functional.conv2d(cells, filters, padding=1).relu()
    down, across = (torch.cos(torch.outer(torch.arange(3), torch.arange(n) + 0.5) * np.pi / n) for n in gains.shape)
    values = functional.layer_norm(down @ maps @ across.T, (3, 3), eps=0.01).permute(0, 2, 3, 1).flatten(1)
    first, last = layout.head.blocks(weights[: layout.head.weights])
    return (values @ first[:-1] + first[-1]).tanh() @ last[:-1] + last[-1]


def test_outputs_and_gradients_are_those_of_pytorch():
    torch, layout, rng = pytest.importorskip("torch"), small_sprites(), np.random.default_rng(1)
    weights, seen, slopes = layout.initial(rng), pictures(7, seed=1), rng.standard_normal((7, 3), np.float32)
    seen[0, -1, -1, -1], seen[1] = 5, layout.eye.background
    expected = by_torch(layout, traced := torch.tensor(weights, requires_grad=True), seen)
    expected.backward(torch.tensor(slopes))
    batches, network = batches_for(layout, weights, 10), Network(layout, weights)
    np.testing.assert_allclose([network.outputs(each) for each in seen], expected.detach(), atol=1e-4)
    np.testing.assert_allclose(batches.forward(seen.reshape(7, -1), np.arange(7)), expected.detach(), atol=1e-4)
    batches.slopes[:7] = slopes
    batches.backward()
    np.testing.assert_allclose(batches.gradient, traced.grad, atol=3e-4)


@pytest.mark.parametrize("where", ["onnx", "gcc", "js", "py"])
def test_an_exported_bot_gives_the_same_outputs(where):
    layout, seen = small_sprites(), pictures(20, seed=3).reshape(20, -1)
    agent = op.Agent(layout, layout.initial(np.random.default_rng(0)), None, "ppo")
    found = run_exported(agent, Cases(np.zeros(20), np.ones((20, 3), bool), seen), where)
    np.testing.assert_allclose(found, [[agent.act(each), *agent.outputs(each)] for each in seen], atol=1e-4)


def test_only_pictures_with_a_still_background_get_a_retina():
    assert np.array_equal(Retina.of(pictures(50)).background, np.median(pictures(9, seed=2), 0))
    assert Retina.of(np.random.default_rng(0).random((50, *SHAPE))) is None
    assert Retina.of(np.ones((50, *SHAPE))) is None


@pytest.mark.parametrize("damage", [lambda text: text[:-20], lambda text: "é", lambda text: Retina(0, 0).to_text()])
def test_a_damaged_retina_is_refused(damage):
    with pytest.raises(op.OutplayError, match="not the retina"):
        Sprites(SHAPE, 3, damage(small_sprites().retina))


def test_ppo_learns_a_picture_over_a_busy_background_without_pytorch(write_game, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    path = write_game(
        "self.score[0] += action == (self.row > 30)\nself.reset(rng)",
        "self.row = 0",
        "out[:] = STRIPES\nout[self.row, 20] = 2",
        top="STRIPES = np.indices((64, 64))[0] % 3 / 2",
        more="def reset(self, rng):\n    self.row = rng.integers(64)",
        declare="max_steps=8, observation=(64, 64)",
    )
    agent = op.train(path, hidden=8, iterations=4, out="run")
    assert agent.layout.kind == "sprites" and op.evaluate("run", path, games=100).mean > 7.3
