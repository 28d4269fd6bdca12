"""The example programs, run without a display."""

import importlib.util
import random
from unittest.mock import Mock

import pytest
from support import ROOT

import outplay as op

pygame = pytest.importorskip("pygame")
A_MINUTE = 60 * 60  # In frames.


@pytest.fixture
def example(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    spec = importlib.util.spec_from_file_location("pygame_learner", ROOT / "examples" / "pygame_learner.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    monkeypatch.setattr(module, "random", random.Random(0))
    monkeypatch.setattr(pygame.time, "Clock", Mock())
    return module


@pytest.fixture
def run(example, monkeypatch):
    """Runs the program for some frames, with keys pressed in the first, and gives the learner that it saved."""

    def run(frames, *keys):
        presses = [pygame.event.Event(pygame.KEYDOWN, key=key) for key in keys]
        events = iter([presses, *[[]] * (frames - 2), [pygame.event.Event(pygame.QUIT)]])
        monkeypatch.setattr(pygame.event, "get", lambda: next(events))
        example.main()
        return op.Learner.load(example.SAVE)

    return run


def mean_hits(example, agent):
    rallies = [example.Rally() for _ in range(50)]
    for rally in rallies:
        while not rally.over:
            rally.move(agent.act(rally.inputs()) - 1)
    return sum(rally.hits for rally in rallies) / len(rallies)


def test_the_paddle_learns_within_a_minute_at_normal_speed(example, run):
    assert mean_hits(example, run(2).champion) < 1.5
    assert mean_hits(example, run(A_MINUTE).champion) > 3.5


def test_space_speeds_it_up_and_a_restart_goes_on(run):
    slow = run(30).games_played
    fast = run(30, pygame.K_SPACE).games_played
    assert fast > 10 * slow > 0
    assert run(A_MINUTE, pygame.K_ESCAPE).games_played == fast
