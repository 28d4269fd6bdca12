"""Writing random programs that mix types, branches, loops, lists and arrays, and that never raise."""

import random

SET_UP = """
self.n, self.m, self.x, self.flag, self.pair, self.mark = 1, -2, 0, False, (0, 1), None
self.row, self.grid, self.cells = np.arange(5), np.zeros((3, 3), np.int8), [0, 1, 2, 3]
"""
TOP = "TABLE = (3, -1, 4, 1, -5)\n\ndef fold(n):\n    return n % 201 - 100\n"


class Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.loops = 0

    def step(self):
        opening = ["i, j, y, kept = action, self.m, self.x, []", "view = self.row"]
        closing = ["self.n, self.m, self.x = fold(i + len(kept)), fold(j + sum(kept) + view[0]), y % 7"]
        return "\n".join(opening + self.block(6, 2) + closing)

    def pick(self, forms, depth):
        form, fill = self.rng.choice(forms), {"I": self.integer, "F": self.real, "B": self.truth}
        first, *parts = form.split("$")
        return first + "".join(fill[part[0]](depth - 1) + part[1:] for part in parts)

    def integer(self, depth):
        if depth <= 0:
            return self.rng.choice(["i", "j", "self.n", "self.m", "action", "3", "(-7)", "self.pair[1]", "len(kept)"])
        forms = "($I + $I);($I - $I);fold($I * $I);($I // ($I or 2));($I % ($I or -3));($I & $I);($I | $I);($I ^ $I)"
        forms += ";($I >> $I % 4);(fold($I) << $I % 3);(-$I);abs($I);min($I, $I);max($I, $I);int($F);round($F)"
        forms += ";($I if $B else $I);int($B);TABLE[$I % 10 - 5];int(self.row[$I % 5]);self.cells[$I % 8 - 4]"
        forms += ";int(self.grid[$I % 3, $I % 3]);int(self.row[$I % 7 - 2 :].sum());rng.integers(1 + $I % 4)"
        forms += ";sum(k for k in range($I % 5) if k != $I);(self.mark or 0);int((self.grid > $I % 3).sum())"
        return self.pick(forms.split(";"), depth)

    def real(self, depth):
        if depth <= 0:
            return self.rng.choice(["y", "self.x", "0.25", "i", "rng.random()"])
        forms = "($F + $F);($F - $I);($F * 0.5);($I / 4);($F % 3);($F // 2);max($F, $I);abs($F);($F if $B else $I)"
        return self.pick(forms.split(";"), depth)

    def truth(self, depth):
        if depth <= 0:
            return self.rng.choice(["self.flag", "(i < j)", "(self.mark is None)", "bool(kept)"])
        forms = "($I < $I);($I == $I);($I <= $I < $I);($F > $I);(not $B);($B and $B);($B or $B);($I in TABLE)"
        forms += ";($I in kept);(self.pair < ($I, $I));any(c == $I for c in self.cells)"
        return self.pick(forms.split(";"), depth)

    def block(self, length, depth):
        return [line for _ in range(self.rng.randint(1, length)) for line in self.statement(depth)]

    def statement(self, depth):
        kind = self.rng.random() if depth else 1
        if kind < 0.25:
            lines = [self.pick(["if $B:"], 3), *self.inside(depth)]
            return lines + ["else:", *self.inside(depth)] * (self.rng.random() < 0.5)
        if kind < 0.45:
            heads = ["for j in range($I % 4, $I % 5):", "for i in TABLE:", "for j in self.cells[$I % 4 :]:"]
            head = self.pick([*heads, "for i, j in enumerate(self.row.tolist()):"], 2)
            self.loops += 1
            body = self.inside(depth)
            self.loops -= 1
            return [head, *body, *["else:", *self.inside(depth)] * (self.rng.random() < 0.2)]
        forms = "i = fold($I);j = fold($I);i, j = j, fold($I);y = $F % 9;self.flag = $B;self.n = fold($I)"
        forms += ";self.row[$I % 5] = fold($I);self.grid[$I % 3] = $I % 4;self.cells[$I % 4] = fold($I)"
        forms += ";self.pair = fold($I), self.pair[0];self.mark = fold($I) if $B else None;kept.append(fold($I))"
        forms += ";self.row = np.roll(self.row, $I);view = self.row[::-1] if $B else view + 0;view[1] = fold($I)"
        forms += ";self.grid = np.rot90(self.grid, $I);self.cells = self.cells[1:] + [fold($I)];kept = kept[-2:]"
        forms += ";if $B: return" + ";if $B: break;if $B: continue" * 3 * (self.loops > 0)
        return [self.pick(forms.split(";"), 3)]

    def inside(self, depth):
        return [f"    {line}" for line in self.block(3, depth - 1)]
