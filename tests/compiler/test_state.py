"""Fields: their types, what they refer to, and what happens when compiled code cannot hold them."""

import linecache

import pytest
from support import assert_plays_alike

import outplay as op
from outplay.engine.runner import Runner

BALL = """
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field

class Ball:
    def __init__(self):
        self.x = 0
    def roll(self, by):
        self.x += by

@dataclass
class Ship:
    x: float = 0
    hold: list = field(default_factory=list)
"""
COMPILED = {
    "becomes fractional": ("self.a = self.b = 0", "self.b = self.a\nself.a -= 0.35"),
    "a string": ("self.phase = 'bet'", "self.phase = {'bet': 'show', 'show': 'bet'}[self.phase]"),
    "sometimes None": ("self.at = None", "self.at = (action, rng.random()) if self.at is None else None"),
    "first set in step": ("", "self.last = action"),
    "swapped arrays": ("self.a, self.b = np.zeros(2), np.ones(2)", "self.a, self.b = self.b, self.a\nself.a[0] += 1"),
    "an earlier reference": (
        "self.a, self.b = np.zeros(2), np.ones(2)",
        "old = self.a\nself.a = new = old + 1\nnew[1] = 5\nself.b = old * 2",
    ),
    "a view of itself": ("self.a = np.arange(4).reshape(2, 2)", "self.a = self.a.T[::-1]\nself.a[0, 0] += 1"),
    "rows of lists": (
        "self.g = [[0] * 3 for _ in range(3)]",
        "self.g[action][1] += 1\nself.g[0], self.g[2] = self.g[2], self.g[0]\nself.g[1] = self.g[1][::-1]",
    ),
    "a list of arrays": ("self.hands = [np.zeros(2), np.ones(2)]", "self.hands[action][0] += rng.random()"),
    "one of several constants": (
        "self.all = [[1], [2, 3]]\nself.one = self.all[0]",
        "self.one = self.all[action]\nself.score[0] += sum(self.one)",
    ),
    "objects": ("self.balls = [Ball(), Ball()]", "self.balls[action].roll(0.5)"),
    "a dict": (
        "self.stock = {'a': 0, 'b': 1}",
        "self.stock['ab'[action]] += sum(self.stock.values()) / 2 + self.stock.get('c', 1)",
    ),
    "a dict made anew": (
        "self.at = {'x': [0], 'y': [1]}",
        "self.at['x'][0] += len('x y'.split()[action])\nif action: self.at = {'x': [2], 'y': self.at['x']}",
    ),
    "a list that starts empty": ("self.seen = []", "self.seen.append((action, rng.random()))"),
    "a list that is rebuilt longer": ("self.body = [1]", "self.body = self.body + [n for n in range(action)]"),
    "rows that grow and shrink": (
        "self.piles = [[1, 2, 3], [], [4]]",
        "if self.piles[action]: self.piles[2].insert(0, self.piles[action].pop())\n"
        "else: self.piles[action], self.piles[2] = self.piles[2], []\ndel self.piles[2][3:]",
    ),
    "a deque": (
        "self.body = deque([(0, 0)])",
        "self.body.append((self.body[-1][0] + action, 1))\nif action: self.body.popleft()",
    ),
    "a list that outgrows its room": ("self.seen = []", "self.seen += [len(self.seen)] * (9 + action)"),
    "sets": (
        "self.seen, self.left = set(), {'a', 'b'}",
        "old = self.seen\nif action: self.seen = {7}\nold.add(len(old))\nself.seen |= {rng.integers(4)}\n"
        "self.left -= {'ab'[action]}",
    ),
    "dicts that gain keys": (
        "self.d, self.c, self.e = {0: 0}, Counter(), defaultdict(int)",
        "self.d[action] = self.d.pop(0, 2) + 1\nself.c[rng.integers(3), action] += 1\nself.score[0] += self.e[action]",
    ),
    "objects made anew": (
        "self.ball, self.ship = Ball(), Ship()",
        "self.ball.roll(1)\nself.ship.hold.append(self.ball.x)\nif action: self.ball = Ball()\n"
        "elif rng.chance(0.5): self.ship = Ship(x=self.ship.x + 0.5)",
    ),
    "a private name": ("self.__n = 0", "self.__n += action"),
}
UNCOMPILED = {
    "self.seen.append([action])": ("self.seen = []", "NumPy array"),
    "self.seen += (action,)": ("self.seen = ()", "NumPy array"),
    "self.last.append(action)": ("self.last = deque(maxlen=2)", "popleft"),
    "self.a = self.a + 0.5": ("self.a = np.zeros(2, int)", "dtype"),
    "self.a[0] += 1": ("self.a = self.b = np.zeros(2)", "shares its contents"),
    "self.g[0][0] += 1": ("self.g = [[0]] * 2", "shares its contents"),
    "self.n = random.random()": ("self.n = 0", "outside `rng`"),
    "self.n = np.random.rand()": ("self.n = 0", "outside `rng`"),
    "self.balls[0] = Ball()": ("self.balls = [Ball()]", "NamedTuple"),
    "self.ball = Ball()": ("self.ball = self.first = Ball()", "another name"),
    "old = self.ball; self.ball = Ball(); old.roll(1)": ("self.ball = Ball()", "another name"),
    "self.n = [x for x in {action, 5}][0]": ("self.n = 0", "sorted"),
    "self.n = action << 3 | 1 << 70": ("self.n = 0", "64 bits"),
    "self.a.add(action)": ("self.a = self.b = set()", "shares its contents"),
    "self.text = f'{rng.random()}'": ("self.text = ''", "only in draw"),
    "self.step(0, rng) if action else None": ("", "Recursion"),
}
OUTGROWN = {
    "a dict of lists that gains a key": ("self.d = {0: [0]}", "self.d[action] = [1]"),
    "two names for one set": ("self.a, self.b = set(), set()", "self.a.add(len(self.a))\nif action: self.b = self.a"),
    "a list that grows too long": ("self.seen = []", "self.seen += range(17_000 * action)\nself.over = action == 1"),
    "an array of another shape": ("self.a = np.zeros(2)", "self.a = np.zeros(2 + action)"),
    "two names for one array": (
        "self.a, self.b = np.zeros(2), np.ones(2)",
        "self.a[0] += 1\nif action: self.b = self.a",
    ),
    "one row twice": ("self.g = [[0], [1]]", "self.g[0][0] += 1\nif action: self.g[1] = self.g[0]"),
}


@pytest.mark.parametrize(("init", "step"), COMPILED.values(), ids=COMPILED)
def test_state_that_compiles(init, step, write_game):
    assert_plays_alike(op.make_game(write_game(step, init, top=BALL)), games=3, most_moves=9)


@pytest.mark.parametrize("init", ["", "self.deck = self.n = None", "self.deck = []"])
def test_state_that_reset_makes(init, write_game):
    deal = "self.deck += range(9)" if init == "self.deck = []" else "self.deck = list(range(9))"
    reset = f"def reset(self, rng):\n    {deal}\n    self.n = 0\n    rng.shuffle(self.deck)"
    path = write_game("self.n += self.deck[self.n % 9]", init, more=reset)
    assert_plays_alike(op.make_game(path), games=3, most_moves=9)


def test_empty_lists_that_reset_replaces(write_game):
    reset = "def reset(self, rng):\n    self.deck = list(range(9))\n    self.pile = [self.deck.pop()]"
    path = write_game("self.pile.append(self.deck.pop(-action))", "self.deck, self.pile = [], []", more=reset)
    assert_plays_alike(op.make_game(path), games=2, most_moves=5)


@pytest.mark.parametrize(("line", "init", "advice"), [(line, *rest) for line, rest in UNCOMPILED.items()])
def test_what_cannot_compile_runs_uncompiled_after_a_notice(line, init, advice, write_game, caplog):
    game = op.make_game(write_game(f"self.score[0] += 1\n{line}", init, top=BALL))
    refusal = Runner(game).refusal
    assert linecache.getline(*refusal.place).strip() == line
    assert advice in caplog.text and f"line {refusal.place.line}" in caplog.text
    assert op.evaluate("random", game, games=2).mean >= 50


@pytest.mark.parametrize(("init", "step"), OUTGROWN.values(), ids=OUTGROWN)
def test_a_game_that_outgrows_compiled_code_goes_on_uncompiled(init, step, write_game):
    assert_plays_alike(op.make_game(write_game(step, init)), games=3, most_moves=9, stays_compiled=False)


def test_constants_stay_out_of_the_state_and_need_no_scratch(write_game):
    path = write_game("self.n = self.table[self.n]", "self.table, self.n = np.arange(10_000)[::-1], 0")
    program = Runner(op.make_game(path)).machine.program
    assert program.state.dtype.itemsize == 16 and program.fixed_scratch < 100


def test_inheritance_properties_and_super(write_game):
    parent = op.make_game(write_game("self.n += action + 1", "self.n = 0")).__class__

    class Child(parent):
        BONUS = 3

        @property
        def doubled(self):
            return 2 * self.n

        @doubled.setter
        def doubled(self, value):
            self.n = value // 2

        @staticmethod
        def capped(n):
            return min(n, 40)

        def step(self, action, rng):
            super().step(action, rng)
            self.doubled = self.capped(self.doubled + self.BONUS)

    assert_plays_alike(Child(), games=3)


@pytest.mark.parametrize("method", ["ppo", "mcts:simulations=20"])
def test_a_list_may_outgrow_its_room_in_training_or_in_a_search(method, write_game):
    path = write_game(
        "self.seen += [action] * 30\nself.score[0] = sum(self.seen)", "self.seen = []", declare="max_steps=3"
    )
    agent = op.train(path, method, iterations=8, lanes=8, ticks=16) if method == "ppo" else method
    assert op.evaluate(agent, path, games=2).mean == 90 and (agent is method or agent.report.compiled)
