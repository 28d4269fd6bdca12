"""What a notebook is sent, from a real IPython kernel."""

import base64
import io
import os
import re
import sys
from html.parser import HTMLParser

import pytest
from jupyter_client import KernelManager
from PIL import Image

from outplay.pictures import notebook

GAME = """
import outplay as op

class Walk(op.Game):
    def __init__(self):
        super().__init__(actions=2, observation=(1,), max_steps=6)

    def step(self, action, rng):
        self.score[0] += action

    def observe(self, out):
        out[0] = 1
"""


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    """Runs a cell, and gives each output's kind and its HTML or text."""
    home = tmp_path_factory.mktemp("notebook")
    manager = KernelManager(transport="tcp" if os.name == "nt" else "ipc", connection_file=str(home / "kernel.json"))
    manager.kernel_spec.argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    manager.start_kernel(cwd=home, env=os.environ | {"IPYTHONDIR": str(home)})
    client = manager.blocking_client()
    client.start_channels()

    def run(code):
        messages = []
        reply = client.execute_interactive(code, output_hook=messages.append, timeout=120)["content"]
        assert reply["status"] == "ok", "\n".join(reply["traceback"])
        contents = [(message["msg_type"], message["content"]) for message in messages]
        return [
            (kind, content["data"].get("text/html") if "data" in content else content["text"])
            for kind, content in contents
            if "data" in content or kind == "stream"
        ]

    try:
        client.wait_for_ready(60)
        run(GAME)
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def pictures_in(markup):
    found = re.findall(r'src="data:image/(\w+);base64,(.*?)"', markup)
    pictures = [Image.open(io.BytesIO(base64.b64decode(data))) for _, data in found]
    assert [kind.upper() for kind, _ in found] == [picture.format for picture in pictures]
    return pictures


def test_training_draws_one_curve_in_place_and_the_agent_shows_its_score(cell):
    (first, _), *updates = cell("agent = op.train(Walk(), 'ga', iterations=4)")
    assert first == "display_data" and {kind for kind, _ in updates} == {"update_display_data"}
    assert "iteration 4" in updates[-1][1] and len(pictures_in(updates[-1][1])) == 1
    ((kind, shown),) = cell("assert agent.report.compiled\nagent")
    assert kind == "execute_result" and "6 (95%: 6 to 6)" in shown and len(pictures_in(shown)) == 1
    assert not cell("quiet = op.train(Walk(), 'ga', iterations=1, progress=False)")
    ((_, loaded),) = cell("agent.save('agent.safetensors'); op.load('agent.safetensors')")
    assert "Walk" in loaded and not pictures_in(loaded)


def test_a_classifier_shows_its_accuracy(cell):
    *_, (kind, shown) = cell("op.classify([[n] for n in range(60)], [n // 30 for n in range(60)], 'knn')")
    assert kind == "execute_result" and "Test accuracy" in shown and len(pictures_in(shown)) == 1


def test_a_replay_is_a_gif_of_every_move(cell):
    (_, film), (_, summary) = cell("op.watch('random', Walk(), seed=3)")
    assert pictures_in(film)[0].n_frames == 7 and "6 moves" in summary


def test_a_comparison_shows_its_progress_and_then_its_table(cell):
    *progress, (_, shown) = cell("op.compare(Walk(), ['ga', 'ga:population=50'], trials=2, iterations=2)")
    assert [len(pictures_in(markup)) for _, markup in progress] == [0, 0, 0, 1, 1, 0]
    assert "<td>ga:population=50</td>" in shown and "within the noise" in shown and len(pictures_in(shown)) == 2


def test_text_stays_text():
    odd, parser, tags, texts = '"><script>&amp;', HTMLParser(), set(), []
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed(notebook.card(odd, [odd], [b"GIF"], [[odd], [odd]]))
    assert texts == [odd] * 4 and tags == {"div", "p", "b", "table", "tr", "th", "td", "img"}


def test_importing_ipython_makes_no_notebook():
    assert pytest.importorskip("IPython").get_ipython() is None and not notebook.is_open()
