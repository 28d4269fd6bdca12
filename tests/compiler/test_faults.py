"""What Python would not do silently, compiled code does not do at all."""

import linecache

import pytest

import outplay as op
from outplay.engine.runner import Runner

STATE = "self.t, self.big, self.row, self.small = 0, 1, np.zeros(3), np.zeros(2, np.int8)"
FAULTS = {
    "self.row[self.t] = 1": "IndexError",
    "self.row[-self.t] = 1": "IndexError",
    "self.score[0] = (1, 2, 3)[self.t]": "IndexError",
    "self.score[0] = [self.t, 2][self.t]": "IndexError",
    "self.score[0] = {1: 5, 2: 6}[self.t]": "KeyError",
    "self.score[0] = 1 // (3 - self.t)": "ZeroDivisionError",
    "self.score[0] = 1 % (3 - self.t)": "ZeroDivisionError",
    "self.score[0] = 1.5 / (3 - self.t)": "ZeroDivisionError",
    "self.score[0] = math.sqrt(3 - self.t)": "ValueError",
    "self.small[0] = self.t * 50": "OverflowError",
    "self.score[0] = rng.integers(3 - self.t)": "nothing to draw from",
    "self.score[0] = rng.choice([n for n in range(3) if n > self.t])": "nothing to choose from",
    "self.score[0] = (None if self.t > 2 else 1) + 1": "TypeError",
    "self.row[:] = self.row[: self.t + 1]": "ValueError",
    "self.row[self.t / 2] = 1": "Error",
    "assert self.t < 3, 'too late'": "too late",
    "self.win(self.t)": "player's number",
    "self.nothing.append(1)": "AttributeError",
}
ONLY_COMPILED = {
    "self.big *= 1000": "64 bits",
    "self.big += 2**62": "64 bits",
    "self.big = 1 << self.t * 10": "64 bits",
    "self.big = self.t << 61": "64 bits",
    "self.big = 7**self.t": "64 bits",
    "self.score[0] += math.nan if self.t > 2 else 1": "score becomes NaN",
    "self.row[0] /= self.row[1]": "ZeroDivisionError",
}


def fault_in(path, **options):
    game = op.make_game(path)
    with pytest.raises(op.GameError) as caught:
        op.evaluate("random", game, games=options.pop("games", 2), **options)
    assert caught.value.place.file == path
    return linecache.getline(*caught.value.place).strip(), str(caught.value)


@pytest.mark.parametrize(("line", "problem"), (FAULTS | ONLY_COMPILED).items())
def test_a_fault_names_its_line(line, problem, write_game):
    path = write_game(f"self.t += 1\n{line}", STATE)
    assert Runner(op.make_game(path)).refusal is None
    for compiled in (True, False) if line in FAULTS else (True,):
        source, message = fault_in(path, compiled=compiled)
        assert source == line and problem in message


def test_a_fault_in_one_game_of_a_million_is_caught(write_game):
    line = "self.row[1 + 2 * rng.chance(2e-6)] = 1"
    assert fault_in(write_game(f"{line}\nself.over = True", STATE), games=3_000_000)[0] == line


def test_a_fault_in_a_helper_names_the_helper(write_game):
    path = write_game("self.t += 1\nself.score[0] = share(3 - self.t)", STATE, top="def share(n):\n    return 6 / n")
    assert fault_in(path)[0] == "return 6 / n"


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("parts", "lines", "problem"),
    [
        ({"observe": "out[:] = np.log(self.row)"}, ("out[:] = np.log(self.row)", "def observe(self, out):"), "NaN"),
        ({"more": "def legal(self, action):\n    return self.t < 2"}, ("def legal(self, action):",), "no action"),
        ({"step": "self.player += 1"}, ("def step(self, action, rng):",), "self.player"),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_breaking_the_contract_stops_training(parts, lines, problem, compiled, write_game):
    path = write_game(**{"step": "self.t += 1", "init": STATE, "declare": "observation=3"} | parts)
    with pytest.raises(op.GameError, match=problem) as caught:
        op.train(path, iterations=1, compiled=compiled)
    assert linecache.getline(*caught.value.place).strip() == lines[0 if compiled else -1]


def test_a_loop_that_never_ends_is_named(write_game):
    assert fault_in(write_game("while self.t == 0:\n    self.big = 2", STATE))[0] == "while self.t == 0:"
