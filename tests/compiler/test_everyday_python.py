import everyday
import pytest
from support import SAMPLES, assert_plays_alike, leading, shared

import outplay as op

CASES = [name for name in vars(everyday) if name.startswith("case_")]
GAMES = sorted(set(SAMPLES.glob("*.py")) - {SAMPLES / "gridtools.py"})
SLOW_TO_COMPILE = "blocks", "forager", "lights", "slide", "sokoban", "yacht"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", CASES)
def test_compiled_code_gets_what_python_gets(name):
    assert_plays_alike(everyday.Bench(getattr(everyday, name)), games=40)


@pytest.mark.parametrize(
    "path", leading([path for path in GAMES if path.stem not in SLOW_TO_COMPILE], GAMES), ids=lambda p: p.stem
)
def test_sample_games_compile_and_play_alike(path):
    assert_plays_alike(op.make_game(path), games=8, most_moves=100)


@pytest.mark.parametrize("name", ["dots", "flappy", "shuffle", "tmaze"])
def test_shared_games_compile_unchanged(name):
    assert_plays_alike(op.make_game(shared("games", f"{name}.py")))
