import os

import pytest
from generating import SET_UP, TOP, Writer
from support import assert_plays_alike, exhaustive

import outplay as op


@pytest.mark.parametrize("seed", [0, 1, 2, *map(exhaustive, range(3, int(os.environ.get("OUTPLAY_PROGRAMS", 12))))])
def test_a_random_program_gives_what_python_gives(seed, write_game):
    path = write_game(Writer(seed).step(), SET_UP, top=TOP, declare="actions=3, max_steps=12")
    assert_plays_alike(op.make_game(path), games=10)
