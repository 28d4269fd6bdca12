import numpy as np
import pytest

import outplay as op


def test_the_stream_is_splitmix64():
    rng = op.Rng()
    rng._counter = 1234567  # The seed of the generator's published test vector.
    assert [rng._word() % 2**64 for _ in range(3)] == [6457827717110365317, 3203168211198807973, 9817491932198370423]


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.random(),
        lambda rng: rng.integers(-3, 4),
        lambda rng: rng.integers(3, endpoint=True),
        lambda rng: rng.integers(10**12),
        lambda rng: rng.uniform(2, 5),
        lambda rng: rng.normal(1, 3),
        lambda rng: rng.choice([1, 5, 6], p=[0.7, 0, 0.3]),
        lambda rng: rng.choice(5, 2, replace=False) @ [1, 5],
        lambda rng: rng.choice(3, 2, replace=False, p=[0.6, 0.3, 0.1]) @ [1, 3],
        lambda rng: rng.permutation(4) @ [1, 4, 16, 64],
    ],
)
def test_draws_are_distributed_as_numpys(draw):
    ours, theirs = (np.sort([draw(rng) for _ in range(4000)]) for rng in (op.Rng(1), np.random.default_rng(1)))
    gap = np.abs(np.searchsorted(ours, ours, "right") - np.searchsorted(theirs, ours, "right")).max() / 4000
    assert gap < 0.044  # Kolmogorov and Smirnov's bound, at one in a thousand.


def test_bits_agree_with_numpys_words():
    for a, b in np.random.default_rng(0).integers(-(2**63), 2**63, (200, 2)):
        pair, unsigned = np.array([a, b]), int(a) % 2**64
        assert (op.bits.add(a, b), op.bits.multiply(a, b)) == (pair.sum(), pair.prod())
        assert op.bits.count(a) == bin(unsigned).count("1")
        assert op.bits.shift_right(a, 9) == unsigned >> 9 and op.bits.leading_zeros(unsigned >> 9) >= 9
    assert (op.bits.trailing_zeros(0), op.bits.trailing_zeros(40), op.bits.leading_zeros(1)) == (64, 3, 63)
