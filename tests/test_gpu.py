"""Each test runs on an emulated GPU, whose kernels are also compiled to PTX, and on a real one if there is one."""

import threading

import numpy as np
import pytest
from support import SAMPLES, exhaustive, shared
from test_sprites import pictures, small_sprites

import outplay as op
from outplay.engine import hardware
from outplay.engine.batch import Batch
from outplay.engine.rollouts import Rollouts
from outplay.engine.runner import Runner
from outplay.engine.threads import Stopped
from outplay.native.devices import CPU, host
from outplay.networks.batches import batches_for
from outplay.networks.descent import Adam
from outplay.runs.catalog import built_in_names

torch = pytest.importorskip("torch")
pytest.importorskip("cuda.pathfinder")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no NVIDIA GPU.")
RAYS = {"view": "rays"}


@pytest.fixture(params=["emulated", pytest.param("real", marks=needs_gpu)])
def gpu(request, monkeypatch):
    """The device that `cuda` names."""
    if request.param == "emulated":
        from emulated_gpu import CompilingGpu

        emulated = CompilingGpu()
        monkeypatch.setattr(torch.Tensor, "__array__", None)  # NumPy cannot read a real GPU's tensors either.
        monkeypatch.setattr(hardware, "device_named", lambda name: emulated if name == "cuda" else CPU)
    return hardware.device_named("cuda")


def played_on_both(gpu, game, layout, games=300):
    runner, rng = Runner(game), np.random.default_rng(0)
    networks = rng.normal(size=(5, layout.weights)).astype(np.float32) if layout else []
    seats = rng.integers(-1, len(networks), (games, runner.spec.players))
    given = networks, seats, rng.integers(2**62, size=games), 2
    there = Rollouts(runner, layout, hardware=hardware.Hardware(gpu, gpu))
    return np.column_stack(there.play(*given)), np.column_stack(Rollouts(runner, layout).play(*given))


@pytest.mark.parametrize("hidden, recurrent", [(4, False), (90, False), (5, True)], ids=["small", "large", "recurrent"])
def test_an_integer_game_is_identical_on_both(gpu, hidden, recurrent):
    game = op.make_game(SAMPLES / "pig.py")
    there, here = played_on_both(gpu, game, op.Dense((*game.observation, hidden * 3, 2), "tanh", recurrent))
    assert there.tolist() == here.tolist() and len(np.unique(here[:, 0])) > 10


@pytest.mark.exhaustive
def test_a_board_network_plays_alike(gpu):
    there, here = played_on_both(gpu, op.make_game("tictactoe"), op.Board((2, 3, 3), 9, [(32, 3)], (8,), 3), 50)
    assert there.tolist() == here.tolist()


@needs_gpu
@pytest.mark.parametrize(
    "name", [*built_in_names(), *sorted(set(SAMPLES.glob("*.py")) - {SAMPLES / "gridtools.py"})], ids=str
)
def test_every_game_plays_alike(name):
    game = op.make_game(name)
    spec = Runner(game).spec
    there, here = played_on_both(hardware.device_named("cuda"), game, op.Dense((spec.inputs, 4, spec.actions)), 100)
    assert np.isclose(there, here, rtol=1e-5).all(1).mean() >= 0.95  # A sine's last bit can change a chaotic game.


def test_maths_and_lists_agree_with_python(gpu, write_game):
    step = """
        xs = [rng.normal() for _ in range(rng.integers(1, 40))]
        x = sum(xs)
        self.score[0] += math.sin(x) + math.exp(x / 9) + math.atan2(x, 2) + x % 0.7 + abs(x) ** 1.5 + math.tanh(x)
    """
    path = write_game(step, declare="max_steps=5")
    there, python = (op.evaluate("random", path, games=50, **how) for how in ({"device": "cuda"}, {"compiled": False}))
    assert there.mean == pytest.approx(python.mean, rel=1e-9) and there.high == pytest.approx(python.high, rel=1e-9)


def test_evaluation_is_the_same_from_every_seat(gpu, command):
    there, here = (
        command("eval", "connect4", "random", "--json", "--games", 999, *more).stdout
        for more in (["--device", "cuda"], [])
    )
    assert there == pytest.approx(here, rel=1e-12) and here["wins"] > 400


@pytest.mark.parametrize(
    "method, settings",
    [("ga", {"parents": 4, "hidden": 2}), ("cma", {"hidden": 2})]
    + [exhaustive("es", {"hidden": 2}), exhaustive("es", {"low_rank": True}), exhaustive("neat", {})],
)
def test_evolution_finds_the_same_agent_and_runs_move_between_devices(gpu, method, settings):
    given = {"rules": RAYS, "method": method, "population": 40, "games": 3, **settings}
    here = op.train("snake", iterations=4, **given)
    op.train("snake", iterations=2, out="run", device="cuda", **given)
    op.train("snake", iterations=3, out="run", resume=True)
    there = op.train("snake", iterations=4, out="run", resume=True, device="cuda")
    assert np.array_equal(there.weights, here.weights) and there.report.steps == here.report.steps


@pytest.mark.exhaustive
def test_flappy_learns_unchanged(gpu):
    agent = op.train(shared("games", "flappy.py"), "ga", iterations=25, device="cuda", population=200, games=4)
    assert op.evaluate(agent, shared("games", "flappy.py"), games=100).mean > 30


def test_ppo_learns_and_resumes_exactly(gpu):
    given = {"method": "ppo", "lanes": 32, "ticks": 32, "batch": 256, "device": "cuda"}
    whole = op.train("cartpole", iterations=30, **given)
    op.train("cartpole", iterations=12, out="run", **given)
    resumed = op.train("cartpole", iterations=30, out="run", resume=True, device="cuda")
    assert np.array_equal(resumed.weights, whole.weights) and op.evaluate(whole, "cartpole", games=50).mean > 150
    assert op.train("cartpole", iterations=31, out="run", resume=True).report.iterations == 31


def test_ppo_says_when_only_its_network_is_there(gpu, caplog):
    pytest.importorskip("gymnasium")
    assert op.train("gym:CartPole-v1", "ppo", iterations=10, device="cuda").report.score.mean > 50
    assert "the games are played on the CPU" in caplog.text


def test_ppo_plays_a_module_of_pytorch_there(gpu, write_game):
    reset = "def reset(self, rng):\n    self.side = rng.integers(2)"
    path = write_game(
        "self.score[0] += action == self.side\nself.reset(rng)",
        "self.side = 0",
        "out[self.side] = 1",
        more=reset,
        declare="max_steps=8",
    )
    torch.manual_seed(0)
    given = {"lanes": 32, "ticks": 16, "batch": 128, "rate": 0.05, "discount": 0}
    agent = op.train(path, "ppo", network=torch.nn.Linear(2, 2), iterations=8, device="cuda", **given)
    assert agent.report.score.mean == 8 == op.evaluate(agent, path, games=10).mean


@pytest.mark.parametrize(
    "layout",
    [op.Dense((5, 7, 6, 3)), op.Dense((5, 4, 2), "sigmoid", rows=3), op.Dense((5, 4, 4, 2), "tanh", True)],
    ids=str,
)
def test_gradients_and_descent_are_those_of_the_cpu(gpu, layout):
    rng, found = np.random.default_rng(0), []
    weights, source = (
        rng.normal(0, 0.5, layout.weights),
        rng.standard_normal((20, layout.inputs + layout.memory), np.float32),
    )
    slopes, scaling = rng.standard_normal((9, layout.outputs), np.float32), rng.uniform(0.5, 2, (2, layout.sizes[0]))
    for device in gpu, CPU:
        batches = batches_for(layout, weights, 16, device)
        adam = Adam(batches.weights, batches.gradient, longest=0.5, device=device)
        batches.scaling[:, : layout.sizes[0]] = scaling
        for _ in range(3):
            outputs = batches.forward(source, np.arange(9) * 2, np.array([4, 3, 2]) if layout.memory else None).copy()
            batches.slopes[:9] = slopes
            batches.backward()
            adam.step(0.01)
        found.append(np.concatenate([outputs.ravel(), host(batches.gradient), host(batches.weights)]))
    np.testing.assert_allclose(*found, atol=2e-4)


def test_a_board_networks_gradient_is_that_of_the_cpu(gpu):
    layout, rng, found = op.Board((2, 3, 4), 5, [(32, 3), (32, 1)], (7,), 3), np.random.default_rng(0), []
    weights, source = rng.normal(0, 0.05, layout.weights), rng.standard_normal((9, layout.inputs), np.float32)
    for batches in (batches_for(layout, weights, 16, device) for device in (gpu, CPU)):
        batches.slopes[:9] = outputs = batches.forward(source, np.arange(9))
        batches.backward()
        found.append(np.append(outputs, host(batches.gradient)))
    np.testing.assert_allclose(*found, atol=1e-5)


@pytest.mark.parametrize("network", ["dense", exhaustive("board"), exhaustive("residual")])
def test_alphazero_learns_there(gpu, network):
    agent = op.train("tictactoe", "alphazero", network=network, iterations=6, device="cuda", lanes=32, batch=64)
    assert op.evaluate(agent.policy(), "tictactoe", games=200).mean > 0.3


def test_classify_learns_there(gpu):
    pytest.importorskip("sklearn")
    assert op.classify("digits", iterations=4, device="cuda").report.accuracy > 0.9
    with pytest.raises(op.OutplayError, match="Only backprop"):
        op.classify("digits", method="knn", device="cuda")


def test_a_fault_is_reported_by_line(gpu, write_game):
    path = write_game("self.t += 1\nself.cells[self.t] = action", "self.t = 0\nself.cells = np.zeros(9)")
    with pytest.raises(op.GameError, match=r"line \d+: .*index.*\n.*self.cells\[self.t\]"):
        op.evaluate("random", path, device="cuda")


def test_what_cannot_run_there_says_why(gpu, write_game, command):
    recursive = write_game("self.score[0] += depth(3)", top="def depth(n):\n    return eval('n')")
    hungry = write_game("self.score[0] += len([i * action for i in range(rng.integers(90_000, 99_000))])")
    for arguments, cause in [
        (["eval", recursive, "random"], "eval('n')"),
        (["train", recursive, "--method", "ga"], "must compile"),
        (["eval", hungry, "random", "--games", 4], "256 kB"),
        (["eval", "tictactoe", "mcts"], "cannot search"),
        (["train", "tictactoe", "--method", "q"], "does not run on a GPU"),
        (["train", "tictactoe", "--method", "ga", "--vs", "minimax"], "opponent must be"),
        (["eval", "tictactoe", "random", "--uncompiled"], "only compiled"),
        (["eval", "tictactoe", "random", "--ray", "local"], "either --device or --ray"),
    ]:
        result = command(*arguments, "--device", "cuda")
        assert result.returncode == 2 and cause in result.stderr


@pytest.mark.skipif(torch.cuda.is_available(), reason="There is a GPU.")
def test_a_missing_gpu_is_an_error(command, tmp_path):
    result = command("train", "snake", "--device", "cuda")
    assert result.returncode == 2 and "leave out --device" in result.stderr and not (tmp_path / "runs").exists()


def test_an_unknown_device_is_named(command):
    assert "Unknown device 'gpu'" in command("eval", "snake", "random", "--device", "gpu").stderr


@needs_gpu
def test_too_little_memory_is_an_error():
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(0.0005)
    try:
        with pytest.raises(op.OutplayError, match="too little free memory"):
            op.evaluate("random", "tictactoe", games=50_000_000, device="cuda")
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


@needs_gpu
def test_the_brake_stops_games_that_never_end(write_game):
    gpu = hardware.device_named("cuda")
    runner = Runner(op.make_game(write_game("self.score[0] += action", declare="max_steps=10**15")))
    rollouts = Rollouts(runner, None, hardware=hardware.Hardware(gpu, gpu))
    rollouts.prepare()
    threading.Timer(0.1, rollouts.brake.pull).start()
    with pytest.raises(Stopped):
        rollouts.play_batch(Batch([], np.array([[-1]]), np.arange(1_000_000)))


def test_sprites_have_the_gradient_of_the_cpu(gpu):
    layout, rng, found = small_sprites(), np.random.default_rng(0), []
    weights, source = layout.initial(rng), pictures(9, seed=1).reshape(9, -1)
    for device, for_cases in (gpu, gpu), (gpu, CPU), (CPU, CPU):
        batches = batches_for(layout, weights, 16, device, for_cases)
        batches.slopes[:9] = outputs = batches.forward(for_cases.array(source), np.arange(9))
        batches.backward()
        found.append(np.append(host(outputs), host(batches.gradient)))
    np.testing.assert_allclose(found[:2], found[2:] * 2, atol=2e-4)
