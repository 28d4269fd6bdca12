"""Playing in other processes: this machine's, and those of real Ray clusters on its loopback address."""

import ipaddress
import json
import os
import pickle
import socket
import subprocess
import sys

import numpy as np
import psutil
import pytest
from support import SAMPLES, exhaustive

import outplay as op
from outplay.engine import farming
from outplay.engine.farms import cluster, farm

NOTE_PROCESS = (
    'def reset(self, rng):\n    open(f"{FOLDER}/{os.getpid()}", "w").close()\n    self.side = rng.integers(2)'
)
RAYS = {"rules": {"view": "rays"}, "population": 60, "games": 3, "iterations": 5}


@pytest.fixture(autouse=True)
def even_the_least_work_is_sent(monkeypatch):
    monkeypatch.setattr(farming, "LEAST_SECONDS", 1e-7)
    monkeypatch.setattr(farming, "SECONDS_BEFORE_HIRING", 0)


@pytest.fixture
def uncompiled(write_game, tmp_path):
    """Writes a game that leaves a file for each process that plays it. Gives its path, and a count of the others."""
    (folder := tmp_path / "processes").mkdir()

    def write(more_steps="", init=""):
        step = f"self.score[0] += (action == self.side) * rng.random()\n{more_steps}"
        top = f"import os, time, threading\nFOLDER, PARENT = {str(folder)!r}, {os.getpid()}"
        path = write_game(step, f"self.side = 0\n{init}", "out[self.side] = 1", top, NOTE_PROCESS, "max_steps=3")
        return path, lambda: len({int(each.name) for each in folder.iterdir()} - {os.getpid()})

    return write


def test_shares_cover_the_work_once():
    rng = np.random.default_rng(0)
    for _ in range(300):
        first, count, workers = rng.integers(50), rng.integers(1, 3000), rng.integers(1, 1500)
        shares = farming.shares_of(range(first, first + count), workers, 10 ** rng.uniform(-10, 0))
        assert [n for share in shares for n in range(share.start, share.stop)] == list(range(first, first + count))


def test_an_uncompiled_game_uses_processes_without_ray(uncompiled):
    path, others = uncompiled("time.sleep(0.003 * (os.getpid() == PARENT and not os.path.exists('hurry')))")
    shared = op.evaluate("random", path, games=4000, threads=2)
    assert others() >= 1 and not any("popen_loky" in " ".join(each.cmdline()) for each in psutil.Process().children())
    open("hurry", "w").close()
    assert shared == op.evaluate("random", path, games=4000, threads=1)


def test_a_game_that_cannot_be_sent_stays_here(uncompiled, caplog):
    path, others = uncompiled(init="global LOCK\nLOCK = threading.Lock()", more_steps="assert not LOCK.locked()")
    assert op.evaluate("random", path, games=50, threads=2).games == 50 and not others()
    assert "plays on one core" in caplog.text


def test_a_bad_address_is_refused_at_once(command):
    pytest.importorskip("ray")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for address in "nonsense", f"127.0.0.1:{unused.getsockname()[1]}":
            result = subprocess.run(
                [sys.executable, "-m", "outplay", "eval", "snake", "random", "--ray", address],
                capture_output=True,
                text=True,
            )
            assert result.returncode == 2 and "Could not reach Ray" in result.stderr


def test_a_local_cluster_keeps_to_this_machine_and_leaves_nothing_running(tmp_path):
    pytest.importorskip("ray")
    script = """
import json, psutil, ray, outplay as op
from outplay.engine.hardware import using
with using(None, "local", 2) as hardware:
    hardware.farm.submit(abs, -1).result()
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [each for process in family for each in process.net_connections()]
    print(json.dumps({
        "addresses": [end.ip for each in sockets for end in (each.laddr, each.raddr) if end],
        "commands": [" ".join(process.cmdline()) for process in family[1:]],
        "reports": [process.environ()["RAY_USAGE_STATS_ENABLED"] for process in family if process.name() == "raylet"],
        "pids": [process.pid for process in family[1:]],
    }))
"""
    seen = json.loads(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)
    addresses = [ipaddress.ip_address(each) for each in seen["addresses"]]
    assert len(addresses) > 5 and all((getattr(each, "ipv4_mapped", None) or each).is_loopback for each in addresses)
    assert seen["reports"] == ["0"] and not any("dashboard.py" in line for line in seen["commands"])
    left = [psutil.Process(pid) for pid in seen["pids"] if psutil.pid_exists(pid)]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(left, 10)[1])


@pytest.mark.xdist_group("ray")
class TestTwoNodes:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def nodes(cls):
        ray = pytest.importorskip("ray")
        from ray.cluster_utils import Cluster

        with cluster.kept_to_this_machine():
            node = {"num_cpus": 1, "object_store_memory": 80 << 20}
            nodes = Cluster(True, head_node_args=node | {"include_dashboard": False})
            try:
                nodes.add_node(**node)
                ray.init(nodes.address, log_to_driver=False)
                yield nodes
            finally:
                ray.shutdown()
                nodes.shutdown()

    @pytest.mark.parametrize(
        "method, settings", [("ga", {"parents": 4}), exhaustive("es", {"low_rank": True}), exhaustive("neat", {})]
    )
    def test_evolution_equals_the_threaded_run(self, method, settings):
        there, here = (op.train("snake", method, ray=ray, **RAYS, **settings) for ray in ("auto", None))
        assert np.array_equal(there.weights, here.weights) and there.report.score == here.report.score

    @pytest.mark.parametrize("vs", [exhaustive(None), "alphabeta:depth=1"])
    def test_so_does_a_game_for_two(self, vs):
        given = {"population": 8, "games": 5, "iterations": 3, "vs": vs}
        there, here = (op.train("tictactoe", "es", ray=ray, **given) for ray in ("auto", None))
        assert np.array_equal(there.weights, here.weights) and there.report.steps == here.report.steps

    @pytest.mark.parametrize(
        "agent, game",
        [("mcts:simulations=20", "tictactoe"), exhaustive("random", "gym:CartPole-v1"), ("random", SAMPLES / "pig.py")],
    )
    def test_evaluation_does_too(self, agent, game):
        assert op.evaluate(agent, game, games=101, ray="auto") == op.evaluate(agent, game, games=101)

    def test_so_does_self_play_by_search(self):
        there, here = (op.train("tictactoe", "alphazero", iterations=3, ray=ray) for ray in ("auto", None))
        assert np.array_equal(there.weights, here.weights) and there.report.steps == here.report.steps

    def test_so_does_a_comparison(self):
        given = {"trials": 2, "iterations": 2, "games": 20, "rules": RAYS["rules"], "population": 20}
        there, here = (op.compare("snake", ["ga", "es"], **given, **how) for how in ({"ray": "auto"}, {"threads": 1}))
        assert [each.scores for each in there.results] == [each.scores for each in here.results] != []

    def test_es_sends_no_weights(self, monkeypatch):
        sizes, submit = [], cluster.Cluster.submit
        monkeypatch.setattr(
            cluster.Cluster,
            "submit",
            lambda self, *call: (
                sizes.append(len(pickle.dumps(call[4])) * bool(call[-1] and call[-1][0].recipe)) or submit(self, *call)
            ),
        )
        agent = op.train("snake", "es", hidden=(64, 64), ray="auto", **RAYS | {"iterations": 8})
        sizes = [size for size in sizes if size]
        assert sum(size > agent.weights.nbytes for size in sizes) < len(sizes) / 3 and min(sizes) < 4000

    def test_a_game_and_its_helpers_arrive_without_their_files(self, write_game, tmp_path):
        (tmp_path / "early.py").write_text("def gain(action):\n    return 2 * action\n")
        (tmp_path / "late.py").write_text("BONUS = 7\n")
        compiled = op.make_game(write_game("self.score[0] += early.gain(action)", top="import early"))
        lazy = op.make_game(write_game("import late\nself.score[0] += late.BONUS"))
        parcels = [
            farm.Deputy(there := cluster.Cluster("auto", 1), lambda game=game: game) for game in (compiled, lazy)
        ]
        expected = op.evaluate("random", compiled, games=9)
        for file in tmp_path.glob("*.py"):
            file.unlink()

        def play(game):
            from outplay.engine.runner import Runner

            return Runner(game).machine.compiled, op.evaluate("random", game, games=9)

        first, second = (each.start(play, [()])[0].result() for each in parcels)
        assert there.size == 2 and first == (True, expected) and second[1].mean == 350

    def test_a_fault_comes_back_with_its_line(self, uncompiled):
        path, _ = uncompiled("self.score[0] += 1 // (os.getpid() == PARENT)")
        with pytest.raises(op.GameError, match="ZeroDivisionError.*\n.*os.getpid"):
            op.evaluate("random", path, games=50, ray="auto")

    def test_a_killed_worker_loses_nothing(self, uncompiled, tmp_path):
        mark = str(tmp_path / "killed")
        dies = f"rng.chance(0.02) and os.getpid() != PARENT and not os.path.exists({mark!r})"
        path, others = uncompiled(f"if {dies}:\n    open({mark!r}, 'w').close()\n    os.kill(os.getpid(), 9)")
        there, here = (op.train(path, "es", iterations=4, **how) for how in ({"ray": "auto"}, {"threads": 1}))
        assert os.path.exists(mark) and others() >= 2
        assert np.array_equal(there.weights, here.weights)
        assert (there.report.score, there.report.steps) == (here.report.score, here.report.steps)

    def test_a_game_that_always_crashes_is_an_error(self, uncompiled, monkeypatch):
        monkeypatch.setattr(cluster, "MOST_TRIES", 2)
        with pytest.raises(op.OutplayError, match="workers died"):
            op.evaluate("random", uncompiled("if os.getpid() != PARENT:\n    os._exit(1)")[0], games=1, ray="auto")

    def test_a_method_that_cannot_use_it_says_so(self, command):
        result = command("train", "cartpole", "--method", "ppo", "--ray", "auto")
        assert result.returncode == 2 and "Use --method ga" in result.stderr
