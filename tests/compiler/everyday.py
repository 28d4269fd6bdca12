"""Everyday Python. Each case yields values, which compiled code must get exactly as Python does."""

import copy
import enum
import functools
import heapq
import itertools
import math
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

import outplay as op


class Bench(op.Game):
    """Gives a case random numbers and arrays, and logs what it yields."""

    def __init__(self, case):
        super().__init__(actions=1, observation=1, max_steps=3)
        self.case = case
        self.log, self.count = np.zeros(1500), 0
        self.a = self.b = self.k = self.x = 0
        self.v, self.m, self.f = np.zeros(5, int), np.zeros((3, 4), np.int8), np.zeros(4)

    def step(self, action, rng):
        self.a, self.b, self.k = rng.integers(-9, 10), rng.integers(1, 6), rng.integers(4)
        self.x, self.count = rng.uniform(-3, 3), 0
        self.v[:], self.m[:], self.f[:] = rng.integers(-3, 4, 5), rng.integers(4, size=(3, 4)), rng.random(4)
        for value in self.case(self, rng):
            self.note(value)

    def note(self, value):
        for number in flattened(value):
            self.log[self.count] = number
            self.count += 1

    def observe(self, out):
        pass


def flattened(value):
    if isinstance(value, (tuple, list)):
        for item in value:
            yield from numbers_of(item)
    else:
        yield from numbers_of(value)


def numbers_of(value):
    if value is None:
        yield -0.25
    elif isinstance(value, np.ndarray):
        yield from value.shape
        yield value.dtype.itemsize
        yield from value.flat
    elif isinstance(value, (tuple, list)):
        yield len(value)
        yield from value
    else:
        yield value


class Suit(enum.Enum):
    CLUBS, HEARTS, SPADES = "c", "h", "s"

    @property
    def is_red(self):
        return self is Suit.HEARTS


class Tile(enum.IntEnum):
    EMPTY, WALL, KEY, DOOR = range(4)


class Point(NamedTuple):
    x: int
    y: int = 1

    def moved(self, dx):
        return self._replace(x=self.x + dx)


@dataclass(frozen=True)
class Vector:
    x: float
    y: float

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)


MAZE = ("#..#", ".#.", "..##.", "k")
COSTS = {"#": 9, ".": 1, "k": -2.5}
LINKS = {0: [1, 2], 1: [], 2: [0, 1, 3], 3: [3]}
SHAPES = [np.array([[1, 1, 1]]), np.array([[1, 0], [1, 1]]), np.ones((2, 2), int), np.array([[0, 1, 0], [1, 1, 1]])]
WAYS = ((0, 1), (1, 0), (0, -1), (-1, 0))


def scaled(value, factor=2, *, offset=0):
    return value * factor + offset


@functools.cache
def square(n):
    return n * n


def first_above(items, limit):
    for index, item in enumerate(items):
        for step in range(2):
            if item + step > limit:
                return index, step
    return None


def case_integers(g, rng):
    a, b = g.a, g.b
    yield a // b, a % b, a // -b, a % -b, a / b, a // 4, a % 4, -a, ~a, abs(a), a**2, 2**b, 2**-b, b**a
    yield a << b, a >> b, a >> 70, a & b, a | b, a ^ b, a & -2, *divmod(a, b), a.bit_length(), bin(a).count("1")
    yield (a * 6364136223846793005 + 1442695040888963407) & 0xFFFF, math.gcd(a, b), math.isqrt(b * 7), True + (a > 0)


def case_floats(g, rng):
    x, b = g.x, g.b
    yield x // 0.7, x % 0.7, x**2, abs(x) ** 0.5, int(x), round(x), round(g.a / 2), round(x, 1), round(g.a * 0.05, 1)
    yield math.floor(x), math.ceil(x), math.hypot(x, b), math.atan2(x, b), math.log(b, 2), math.copysign(1, x)
    yield min(x, 0), max(x, b, 2.5), math.sin(math.radians(x)), math.isclose(x, x), math.dist((x, 1), (b, 2)), x < b


def case_narrow_integers(g, rng):
    small, unsigned = g.m[0, 0], np.uint8(g.b)
    yield small * np.int8(100), unsigned - np.uint8(3), ~unsigned, unsigned << 7, small / 2, small + unsigned
    yield sum(g.m[0] * np.int8(40)), (g.m * np.int8(60)).sum(), (g.m[0] > 1)[0] + (g.m[0] > 0)[0], np.float32(g.x) * 0.1
    big = np.uint64(g.b) << np.uint64(61)
    yield big, big >> np.uint64(60), big // np.uint64(3) % np.uint64(7), big > np.uint64(5), ~big & np.uint64(255)


def case_bits(g, rng):
    word = op.bits.multiply(g.a, op.bits.wrap(0x9E3779B97F4A7C15))
    yield op.bits.count(word), op.bits.leading_zeros(word), op.bits.trailing_zeros(word), op.bits.shift_right(word, 50)
    yield op.bits.shift_left(word, g.b) >> 40, op.bits.add(word, word) >> 40, op.bits.subtract(0, word) >> 40


def case_control_flow(g, rng):
    total, last = 0, None
    for i in range(g.a, 12, g.b):
        if i % 3 == 0:
            continue
        total, last = total + i / 2, i
        if total > 9:
            break
    else:
        total = -total
    yield total, last, first_above(g.v, g.k)
    a, b = 0, 1
    while (a := a + 1) < g.b:
        a, b = b + 1, a
    yield a, b, g.k or 7, g.k and g.a, 0 < g.a <= g.b, list(range(g.b, g.a, -2))
    match g.k, g.a > 0:
        case 0 | 1, True:
            yield 1
        case n, False if n > 1:
            yield n
        case _:
            yield 0


def case_functions(g, rng):
    calls = 0

    def counted(n, step=g.b):
        nonlocal calls
        calls += step
        return n + calls

    yield scaled(g.a), scaled(g.a, offset=g.b), scaled(factor=g.x, value=3), square(g.a), (lambda n: n + g.b)(1)
    yield [counted(n) for n in g.v], calls, (min, max, scaled, pow)[g.k](g.b, 2)


def case_constants(g, rng):
    row = MAZE[g.k]
    yield len(row), COSTS[row[g.a % len(row)]], "#" in row, row.count("."), row[0] == "#", COSTS.get(row[-1], 0)
    yield sum(LINKS[g.k]), g.b in LINKS[g.k], LINKS.get(g.a, [7])[-1:], {(0, 1): 5, (1, 2): 6}.get((g.k, g.b))
    yield SHAPES[g.k], np.rot90(SHAPES[g.k], g.a), WAYS[g.a % 4], WAYS.index((0, 1)), (g.k, 1) in WAYS, g.a in {1, -4}
    yield [cost for _, cost in COSTS.items()], ord(row[0]), len(f"{row}{g.k}"), {10**6: 1}.get(g.a * 10**6, 2)


def case_enums_and_records(g, rng):
    suit, tile = list(Suit)[g.b % 3], Tile(g.m[0, 0])
    yield suit.is_red, suit is Suit.CLUBS, suit.value == "s", len(suit.name), suit in (Suit.CLUBS, Suit.SPADES)
    yield tile + 1, tile == Tile.KEY, tile.name == "WALL", g.m == Tile.WALL, bool(tile), g.v[tile]
    point, moved = Point(g.a), Vector(g.x, 1) + Vector(g.b, g.x)
    yield point.moved(g.b), point < (0, g.k), point == Point(1), moved.x, replace(moved, y=2).y, moved == Vector(1, 1)


def case_iteration(g, rng):
    yield [i * x for i, x in enumerate(g.v, 1) if x], [a - b for a, b in zip(g.v, reversed(g.v), strict=True)]
    yield any(x > 2 for x in g.v), all(x for x in g.v), sum(x * y for x in g.v for y in range(g.b)), min(g.v), max(g.f)
    yield (
        max(range(5), key=lambda i: g.v[i]),
        min((x for x in g.v if x > 1), default=-1),
        next((x for x in g.v if x < 0), 9),
    )
    first, *middle, last = g.v
    yield first, middle, last, tuple(map(abs, (g.a, g.x))), list(filter(None, g.v)), math.prod(g.v)
    yield [a * b for a, b in itertools.product(range(g.k), g.v)], [a - b for a, b in itertools.combinations(g.v, 2)]


def case_lists(g, rng):
    items = [int(x) for x in g.v]
    items.append(g.a)
    items.insert(g.a, 7)
    items += [g.b] * (g.k * 20)
    yield items.pop(), items.pop(0), items.pop(g.k), items.count(0), items[::-2], items[g.a : g.b], 7 in items
    items[0], items[-1] = items[-1], items[0]
    items.reverse()
    yield sorted(items), sorted(items, key=abs, reverse=True), items < [g.a], items + [0.5], items.index(max(items))


def case_nested_lists(g, rng):
    grid = [[r * c + g.a for c in range(3)] for r in range(g.b)]
    twin, deep, same_rows = grid[:], copy.deepcopy(grid), [[0, 0]] * 2
    grid[0][1] = same_rows[0][0] = 99
    yield twin[0], deep[0], same_rows[1], [sum(row) for row in grid], np.array(grid)
    kept = []
    for n in range(g.b):
        row = np.full(2, n)
        kept.append(row)
        row += 1
    yield np.array(kept)


def case_queues(g, rng):
    queue, seen, order = deque([(0, 0, 0)]), {(0, 0)}, []
    while queue:
        r, c, steps = queue.popleft()
        order.append(steps)
        for dr, dc in WAYS:
            if 0 <= r + dr < 3 and 0 <= c + dc < 4 and g.m[r + dr, c + dc] and (r + dr, c + dc) not in seen:
                seen.add((r + dr, c + dc))
                queue.append((r + dr, c + dc, steps + 1))
    heap = []
    for index, x in enumerate(g.v):
        heapq.heappush(heap, (x, index))
    yield order, len(seen), heapq.heappop(heap), [index for _, index in heap]


def case_sets_and_dicts(g, rng):
    values, table, groups = set(g.v), {"a": 0, "b": 1}, defaultdict(list)
    values.discard(0)
    table["ab"[g.k % 2]] += g.a
    for index, x in enumerate(g.v):
        groups[x].append(index)
    yield sorted(values), values == {1, 2}, len(values & {1, -1, 3}), {1, 2} <= values, sum(x * x for x in values)
    yield list(table.values()), groups[g.v[0]], Counter(g.v).most_common(1)[0], list({x: i for i, x in enumerate(g.v)})


def case_slices(g, rng):
    v, m = g.v, g.m
    yield v[g.a :], v[: g.a], v[:: -g.b], m[:, g.k], m[1:, ::2], m[..., None][0], m.T, m[g.k : g.k + 2, -g.b :]
    v[1:] = v[:-1]
    m[::2] += m[1]
    m[0], m[1] = m[1], m[0]
    view = m[2]
    view[g.k] = 9
    yield v, m, m.reshape(2, -1), m.T.ravel(), m[-1].tolist()


def case_masks_and_indices(g, rng):
    v, m = g.v, g.m
    yield v[v > 0], m[m > 1], m[m[:, 0] > 1], v[[0, g.k]], m[[0, 2], [g.k, 1]], m[:, [3, g.k]], np.take(v, g.k)
    v[v < 0] = g.b
    m[m == 0] += 5
    v[[g.k, 4]] = 8, 9
    yield v, m, *np.nonzero(m > 2), np.argwhere(m == 1), np.flatnonzero(v % 2), np.where(m > 2, m, -0.5)


def case_reductions(g, rng):
    m = g.m
    yield m.sum(), m.sum(axis=0), m.max(1), m.argmax(), m.argmin(axis=-1), m.any(0), (m > 0).all(axis=1), m.mean()
    yield g.f.std(), np.count_nonzero(m, axis=1), m.sum(1, keepdims=True), np.linalg.norm(g.f), np.trace(m), 3 in m
    yield np.unravel_index(m.argmax(), m.shape), m.cumsum(axis=1), np.diff(g.v), np.array_equal(m[0], m[1])


def case_elementwise(g, rng):
    m, f = g.m, g.f
    yield m / 2 + f, g.v // g.v[0], g.v % 2, -f, ~(m > 1) & (m != 0), np.clip(g.v, -1, g.b), np.maximum(m, g.k)
    yield np.abs(g.v), np.sign(g.v), np.sqrt(f), np.round(f * 9), m.astype(bool), (f * 9).astype(np.uint8), 2**m
    yield m @ f, np.outer(g.v, f), np.tanh(g.x), np.log2(np.maximum(g.v, 1)), np.isin(g.v, (1, 2))


def case_rearranging(g, rng):
    v, m = g.v, g.m
    yield np.roll(v, g.a), np.roll(m, (g.a, 1), (0, 1)), np.flip(m), np.fliplr(m), np.rot90(m, g.a), m.diagonal(g.k - 1)
    yield np.append(v, g.x), np.vstack([m, m[0]]), np.stack([v, v * 2], axis=1), np.pad(m, 1), np.delete(v, g.k)


def case_sorting_and_building(g, rng):
    v, m = g.v, g.m
    yield np.sort(m), np.argsort(v, kind="stable"), *np.unique(v, return_counts=True), np.bincount(m[0], minlength=2)
    yield np.arange(g.a, 9, g.b), np.eye(3)[g.b % 3], np.tile(v, 2), np.repeat(v, g.k), np.convolve(v, [1, 2], "same")
    yield np.lib.stride_tricks.sliding_window_view(m, 3, axis=1).sum(-1), np.searchsorted([0, 2, 4], g.a)


def case_temporaries(g, rng):
    older, newer = np.zeros(3), np.ones(3)
    for _ in range(g.b):
        older, newer = newer, older + newer

    def bump():
        g.v[0] += 1
        return 1

    yield older, newer, (g.v * 2) + bump()
    before = g.v
    g.v = g.v[::-1] + 1
    before[0] = 77
    yield before, g.v


def case_chance(g, rng):
    items = [1, 2, 3, g.a]
    rng.shuffle(items)
    rng.shuffle(g.m)
    yield (
        items,
        g.m,
        rng.choice(items),
        rng.choice(g.b),
        rng.choice(WAYS),
        rng.choice(3, p=[0.2, 0, 0.8]),
        rng.chance(0.3),
    )
    yield rng.choice(g.v, 3, replace=False), rng.permutation(g.b), rng.normal(1, 2, 2), rng.uniform(g.f, 2)
    yield rng.integers(1, 6, endpoint=True), rng.integers(2**40), rng.choice(list(Suit)).is_red
