"""Keys that a drawing ties to actions, in the terminal."""

import sys

import pytest
import typer

import outplay as op
from outplay.runs.controls import Controls

UP, DOWN, LEFT = "\x1b[A", "\x1b[B", "\x1b[D"


def test_without_bindings_the_names_suggest_keys():
    assert Controls.of(None, ("West", "fire", "3")).keys == {"left": 0, "a": 0, "3": 2}


def test_a_key_must_be_one_that_can_be_pressed():
    with pytest.raises(ValueError, match="one character"):
        op.Canvas().key(0, "ArrowUp")


@pytest.mark.parametrize(
    ("game", "pressed", "moves"),
    [
        ("pong", f"{UP} s?", ["up", "stay", "down"]),
        ("snake", UP + LEFT + DOWN + "s", ["ahead", "left", "left", "ahead"]),
    ],
)
def test_the_terminal_follows_the_games_keys(monkeypatch, game, pressed, moves):
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(typer, "getchar", iter([pressed, "q"]).__next__)

    assert op.play(game, seed=0, compiled=False).moves == moves
