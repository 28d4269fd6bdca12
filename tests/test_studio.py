"""The studio's server: what it refuses, and what it gives the page."""

import contextlib
import csv
import socket
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from studio_support import serving

import outplay as op
from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.runs import archive
from outplay.runs.insight import Probe
from outplay.runs.levels import searcher_at, with_slips
from outplay.runs.scene import Scene

_, httpx, uvicorn = map(pytest.importorskip, ("fastapi", "httpx", "uvicorn"))

from outplay.studio.app import make_app  # noqa: E402
from outplay.studio.coach import Coach  # noqa: E402
from outplay.studio.frames import controls_of  # noqa: E402
from outplay.studio.server import listening  # noqa: E402

MAP = "S.G\n...\n"


class Page:
    """Asks as the page does. Each method gives the JSON, or with `refused` the error's message."""

    def __init__(self, client):
        self.client = client

    def get(self, path, refused=False, **query):
        return self._content(self.client.get(f"/api/{path}", params=query), refused)

    def post(self, path, refused=False, **body):
        return self._content(self.client.post(f"/api/{path}", json=body), refused)

    def table(self, game, **seating):
        name = self.post("tables", game=game, **seating)["id"]
        return lambda what, **body: self.post(f"tables/{name}/{what}", **body)

    def wait_for(self, *states):
        for _ in range(3000):
            if (status := self.get("training"))["state"] in states:
                return status
            assert status["state"] in ("starting", "training"), status
            time.sleep(0.03)
        raise AssertionError(status)

    def _content(self, response, refused):
        assert response.status_code == (400 if refused else 200), response.text
        return response.json()["error"] if refused else response.json()


@pytest.fixture
def studio():
    """Starts a studio on a thread of this process."""

    def start(*games, rules=None):
        coach = stack.enter_context(contextlib.closing(Coach()))
        server = uvicorn.Server(uvicorn.Config(make_app(coach, games, rules or {}, ["runs"], 1), log_config=None))
        server.config.load()  # As in the product, the main thread does Uvicorn's importing.
        server.config.get_loop_factory()
        listener = stack.enter_context(listening(0))
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        return Page(stack.enter_context(client_for(f"http://127.0.0.1:{listener.getsockname()[1]}")))

    with contextlib.ExitStack() as stack:
        yield start


def client_for(address):
    return httpx.Client(base_url=address, trust_env=False, timeout=120)


def frames_of(ask, start, count=1, stride=1, **more):
    """A reply holds only as many as there was time for."""
    frames = []
    while len(frames) < count:
        rest = {"start": start + stride * len(frames), "count": count - len(frames)}
        frames += ask("frames", **rest, stride=stride, **more)["frames"]
    return frames


def train_pole(out="runs/pole"):
    return op.train("cartpole", "ga", population=20, iterations=20, seed=1, out=out)


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "example.test"},
        {"host": "127.0.0.1.example.test:8765"},
        {"origin": "http://example.test"},
        {"origin": "http://127.0.0.1:9"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
    ],
)
def test_only_its_own_page_is_answered(studio, headers):
    client = studio().client
    assert client.get("/api/runs", headers={"origin": str(client.base_url).rstrip("/")}).status_code == 200
    assert client.get("/api/runs", headers=headers).status_code == 403
    assert client.post("/api/training/start", json={"game": "cartpole"}, headers=headers).status_code == 403
    assert not Path("runs").exists()


def test_oversized_and_malformed_requests_are_refused(studio):
    page = studio()
    assert page.client.post("/api/tables", content=b" " * 100_000).status_code == 413
    assert page.client.post("/api/tables", content=iter([b"{}"])).status_code == 413
    assert "count" in page.table("cartpole", agent="random")("frames", start=0, count=10**9, refused=True)
    assert "seconds must be" in page.post("training/start", game="cartpole", seconds=-1, refused=True)
    assert "no longer open" in page.post("tables/gone/undo", refused=True)
    assert "default-src 'self'" in page.client.get("/").headers["content-security-policy"]


def test_only_the_games_and_runs_given_are_opened(studio, write_game):
    stranger = write_game(top="open('ran', 'w')")
    train_pole("elsewhere")
    Path("runs/linked").mkdir(parents=True)
    Path("runs/linked/agent.safetensors").symlink_to(Path("elsewhere/agent.safetensors").resolve())
    page = studio("cartpole")
    for game in stranger, "pacman", "gym:CartPole-v1":
        assert "Unknown game" in page.get("game", id=game, refused=True)
        assert "Unknown game" in page.post("training/start", game=game, refused=True)
    for name in "elsewhere", "runs/../elsewhere", str(Path("elsewhere").resolve()), "mcts:memory=9999":
        assert "no run" in page.post("tables", game="cartpole", agent=name, refused=True)
        assert "no run" in page.post("training/start", game="cartpole", vs=name, refused=True)
        assert "no run" in page.get("runs/download", run=name, format="safetensors", refused=True)
    assert "outside" in page.post("tables", game="cartpole", agent="runs/linked", refused=True)
    assert page.get("runs") == [] and not Path("ran").exists()


def test_a_rule_names_a_file_only_from_the_command_line(studio):
    Path("own.txt").write_text(MAP)
    op.train("gridworld", "q", rules={"map": "own.txt"}, iterations=1, out="runs/own")
    page = studio()
    assert page.post("tables", game="gridworld", agent="you", rules={"map": "cliff", "slip": "0"})["shape"] == [28]
    assert "--rule map=" in page.post("tables", game="gridworld", agent="you", rules={"map": "own.txt"}, refused=True)
    assert "--rule map=" in page.post("tables", game="gridworld", agent="runs/own", refused=True)
    assert "--rule map=" in page.post("training/resume", run="runs/own", refused=True)
    assert "takes a number" in page.post("tables", game="snake", agent="you", rules={"size": "own.txt"}, refused=True)
    assert studio("gridworld", rules={"map": "own.txt"}).post("tables", game="gridworld", agent="runs/own")[
        "shape"
    ] == [5]


def test_mistakes_at_the_start_are_named(command, monkeypatch):
    assert "Unknown game" in command("studio", "snak").stderr
    assert "--rule is for one game" in command("studio", "--rule", "size=5").stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --port" in command("studio", "--port", taken.getsockname()[1]).stderr
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    result = command("studio")
    assert result.returncode == 2 and '[studio]"' in result.stderr


def test_every_built_in_game_has_a_picture_and_a_control_for_each_move(studio):
    page = studio()
    for game in page.get("studio")["games"]:
        assert page.get("game", id=game["id"])["cover"]["picture"]["shapes"]
        match = Match(Runner(op.make_game(game["id"]), compiled=False))
        controls = controls_of(match, Scene.of(match))
        assert set(controls["legal"]) <= {*controls["keys"].values(), *(region[0] for region in controls["regions"])}


def test_watching_shows_the_game_that_the_agent_plays(studio):
    agent = train_pole()
    page = studio()
    (run,) = page.get("runs")
    assert (run["game"], run["generations"], run["last"]["iteration"]) == ("cartpole", [1, 4, 16], 20)
    ask, match = page.table("cartpole", agent="runs/pole", seed=5), Match(Runner(op.make_game("cartpole")), 5)
    late = frames_of(ask, 7, 3, stride=2, show="ratings")
    frames = frames_of(ask, 0, 12, show="ratings")
    assert late == frames[7::2]
    for frame in frames:
        assert list(frame["verdict"]["values"].values()) == pytest.approx(agent.ratings(match))
        assert frame["sight"]["values"] == pytest.approx(match.observation, abs=1e-3)
        match.step(frame["next"])
    (last,) = frames_of(ask, 10**6)
    assert last["ending"] and last["scores"] == op.watch(agent, "cartpole", seed=5).scores
    (early,) = frames_of(page.table("cartpole", agent="runs/pole", generation=1, seed=5), 10**6)
    assert early["scores"] < last["scores"]


@pytest.mark.parametrize("options", [{"method": "ga", "hidden": "5,4"}, {"method": "neat"}])
def test_the_network_that_is_shown_gives_the_agents_ratings(options, write_game):
    rows = {"observe": "out[0, 0], out[0, 1], out[1, 1] = 1, -0.5, 2", "declare": "observation=(2, 2), per_action=True"}
    game = write_game("self.score[0], self.over = action, True", **rows)
    agent, match = op.train(game, iterations=2, **options), Match(Runner(op.make_game(game)))
    action = agent.choose(match)
    layers, signals, rates = Probe.of(agent).activity(match, action)
    assert rates == "chosen" and layers[0].values == match.observation[action].tolist()
    assert layers[-1].values == [agent.ratings(match)[action]] and any(signal.strength for signal in signals)
    if options["method"] == "ga":
        values = np.array(layers[0].values)
        for (matrix, biases), layer in zip(agent.layout.unflatten(agent.weights)[:-1], layers[1:], strict=False):
            values = {"relu": lambda x: np.maximum(x, 0), "tanh": np.tanh}[agent.layout.activation](
                values @ matrix + biases
            )
            assert layer.values == pytest.approx(values, abs=1e-4)


def test_playing_with_hints_and_undo(studio):
    ask = studio().table("tictactoe", agent="you", vs="alphabeta", level="hard")
    assert ask("move", after=0, action=0)["controls"] is None
    assert "wrong time" in ask("move", after=1, action=1, refused=True)
    assert ask("answer")["last"] == 4
    assert "not legal" in ask("move", after=2, action=4, refused=True)
    ask("move", after=2, action=1)
    assert ask("answer")["last"] == 2
    hint = ask("hint")
    assert hint["action"] == 6 and set(hint["endings"].values()) == {"draw", "loss"}
    assert ask("undo")["move"] == 2 and not ask("undo")["canUndo"]


def test_an_agent_that_searches_is_watched_played_and_explained(studio):
    op.train("tictactoe", "alphazero", iterations=1, out="runs/zero")
    page = studio()
    (frame,) = frames_of(page.table("tictactoe", agent="runs/zero"), 0, show="network")
    assert "100 tries" in frame["verdict"]["basis"] and len(frame["activity"][0][-1][3]) == 9
    ask = page.table("tictactoe", agent="you", vs="runs/zero", level="easy", seat=1)
    assert ask("answer")["move"] == 1
    story = ask("search", method="runs/zero", size=20)
    assert sum(step["changes"].get("0", {}).get("note") == "21 visits" for step in story["steps"]) == 1
    assert "network values" in story["steps"][2]["text"] and ask("pictures", nodes=[1])[0]["shapes"]


@pytest.mark.parametrize("change", [{"vs": "elsewhere"}, {"vs": "alphabeta:value=elsewhere"}])
def test_a_checkpoint_cannot_lead_to_another_file(studio, change):
    op.train("tictactoe", "ga", iterations=1, out="runs/one")
    with archive.reading(file := Path("runs/one/checkpoint.safetensors"), "checkpoint") as (saved, arrays):
        archive.write(file, "checkpoint", saved | {"plan": saved["plan"] | change}, arrays)
    assert "the studio" in studio().post("training/resume", run="runs/one", refused=True)


def test_an_easier_level_wins_less():
    easy, medium = (with_slips(searcher_at("alphabeta", level), level) for level in ("easy", "medium"))
    assert op.evaluate(medium, "tictactoe", vs=easy, games=40, threads=1).low > 0


def test_a_hidden_game_shows_a_person_only_their_own_view(studio, write_game):
    turns = {"step": "self.player = 1 - self.player", "observe": "out[0] = 7 + self.player", "init": "self.secret = 41"}
    game = write_game(**turns, declare="players=2, hidden=True")
    page = studio(game)
    table = page.post("tables", game=game, agent="you")
    assert (
        table["turn"]["picture"] is None and table["turn"]["lines"] == ["observation: [7. 0.]"] and not table["hints"]
    )
    assert "lines" not in page.post(f"tables/{table['id']}/move", after=0, action=0)


def test_a_faulty_control_is_blamed_on_the_game(studio, write_game):
    game = write_game(more="def draw(self, canvas):\n    canvas.region('jump', 0, 0)")
    assert "'jump' is not the name" in studio(game).post("tables", game=game, agent="you", refused=True)


def test_a_run_is_stopped_and_resumed(studio):
    page = studio()
    page.post("training/start", game="cartpole", method="ga", hidden="6", seconds=600)
    page.wait_for("training")
    assert "Stop it first" in page.post("training/start", game="cartpole", refused=True)
    assert frames_of(page.table("cartpole", agent="champion"), 3)[0]["move"] == 3
    page.post("training/stop")
    stopped = page.wait_for("stopped")
    for seconds in 0.1, 1, 10:  # A busy machine may not end an iteration in the first.
        page.post("training/resume", run=stopped["run"], seconds=seconds)
        if (finished := page.wait_for("finished"))["curve"][-1][0] > stopped["curve"][-1][0]:
            break
    rows = list(csv.reader(page.client.get("/api/runs/download?run=runs/cartpole-1&format=csv").text.splitlines()))[1:]
    assert stopped["curve"][-1][0] < finished["curve"][-1][0] == len(rows) and "Score" in finished["message"]
    assert op.load("runs/cartpole-1").layout.hidden == (6,)


def test_a_game_that_kills_its_process_loses_no_run(studio, write_game):
    step = "if os.path.exists('runs/sample-1/agent.safetensors'):\n    os._exit(3)\nself.over = True"
    game = write_game(step, top="import os")
    page = studio(game)
    page.post("training/start", game=game, method="ga", seconds=600)
    assert "code 3" in page.wait_for("failed")["message"]
    assert page.get("runs")[0]["resumable"] and op.load("runs/sample-1").method == "ga"


def test_a_run_saves_itself_when_the_server_is_killed(tmp_path):
    with serving(tmp_path, "cartpole") as (address, process), client_for(address) as client:
        page = Page(client)
        page.post("training/start", game="cartpole", method="ga", hidden="6", seconds=600)
        reached = page.wait_for("training")["curve"][-1][0]
        process.kill()
        process.stdout.read()  # The worker holds this open until it has ended.
    assert op.train("cartpole", out="runs/cartpole-1", resume=True, iterations=1).report.iterations >= reached
