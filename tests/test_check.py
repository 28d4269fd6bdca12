import pytest

import outplay as op

SOUND = {
    "init": "self.t = 0",
    "step": "self.t += 1\nself.score[0] += action\nself.over = self.t == 5",
    "observe": "out[:] = self.t / 5, self.t % 2",
}
ADVICE = {
    "outside `rng`, so runs cannot be repeated. Use the `rng` of step and reset.\n    self.t += random.randint(1, 2)": {
        "step": "self.score[0] += action\nself.t += random.randint(1, 2)\nself.over = self.t > 5"
    },
    "a different value each time": {"top": "DICE = np.random.default_rng()", "step": "self.t = DICE.random()"},
    "observe changes self.t. Only step and reset may: move this there.\n    self.t += 1": {
        "observe": "out[0] = 1\nself.t += 1\nout[1] = self.t"
    },
    "legal changes self.u": {"more": "def legal(self, action):\n    self.u = action\n    return True"},
    "what step returns is ignored": {"step": SOUND["step"] + "\nreturn 0, 1, False"},
    "__init__ gives self.u a different value": {"init": "self.t, self.u = 0, random.random()"},
    "unknown color": {
        "more": "def draw(self, canvas):\n    canvas.cell(0, 0, (9, 9, 9))\n    canvas.cell(1, 1, 'redd')"
    },
    "observe returns a value": {"observe": "return [self.t, 1]"},
    "always zero": {"observe": "out = np.array([self.t, 1])"},
    "out[1] never changed": {"observe": "out[0] = self.t"},
    "out[0] reached 1.2e+03": {"observe": "out[:] = self.t * 300, self.t"},
    "out[1] varied by under": {"observe": "out[:] = self.t, self.t * 1e-6"},
    "score never changes": {"step": "self.t += 1\nself.over = self.t == 5"},
    "never ended": {"step": "self.t += 1\nself.score[0] += action"},
    "Player 1 never moved": {"declare": "players=2"},
    "runs uncompiled": {"init": "self.t, self.all = 0, ()", "step": SOUND["step"] + "\nself.all += (1,)"},
}


@pytest.fixture(autouse=True)
def briefly(monkeypatch):
    monkeypatch.setattr("outplay.checking.check._PROBE_SECONDS", 0.2)
    monkeypatch.setattr("outplay.checking.check._PLAY_SECONDS", 0.05)


def test_a_sound_game_has_no_problems(write_game):
    checkup = op.check(write_game(**SOUND))
    assert (checkup.ok, checkup.compiled, checkup.problems) == (True, True, []) and checkup.steps_per_second > 0


@pytest.mark.parametrize(("expected", "changes"), ADVICE.items(), ids=range(len(ADVICE)))
def test_advice(expected, changes, write_game):
    checkup = op.check(write_game(**SOUND | changes))
    assert checkup.ok and any(expected in problem for problem in checkup.problems), checkup.problems


@pytest.mark.parametrize("changes", [{"observe": "out[self.t] = 1"}, {"init": "self.t = 1 / 0"}, {"step": "if"}])
def test_a_fault_exits_with_2_and_still_prints_json(changes, write_game, command):
    result = command("check", path := write_game(**SOUND | changes), "--json")
    assert result.returncode == 2 and not result.stdout["ok"] and f"{path}, line" in result.stdout["problems"][0]


@pytest.mark.parametrize(
    ("changes", "fix"),
    [
        ({"step": "self.score = 1"}, "self.score[0]"),
        ({"init": "self.t = self.score = 0"}, "self.score[0]"),
        ({"init": "self.t, self.player = 0, [3, 4]"}, "another name"),
        ({"more": "def reset(self):\n    pass"}, "def reset(self, rng)"),
    ],
)
def test_common_slips_name_their_fix(changes, fix, write_game, command):
    result = command("check", write_game(**SOUND | changes))
    assert result.returncode == 2 and fix in result.stderr


def test_a_new_game_is_sound_and_learns_at_once(command):
    assert command("new", "my first-game").returncode == 0
    assert command("check", "my first-game.py:MyFirstGame", "--json").stdout["problems"] == []
    assert command("train", "my first-game.py", "--iterations", 20, "--json").stdout["score"] > 50
    assert "File exists" in command("new", "my first-game.py").stderr
