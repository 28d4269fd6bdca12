"""The example that fits small functions."""

import runpy

import numpy as np
import pytest
from support import ROOT

import outplay as op

PROGRAM = str(ROOT / "examples" / "fit_functions.py")
UNSEEN = np.random.default_rng(0).uniform(-3, 3, 50)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "inputs", "answers", "tolerance"),
    [
        ("fit_xor", [(0, 0), (0, 1), (1, 0), (1, 1)], [0, 1, 1, 0], 0.02),
        ("fit_identity", UNSEEN, UNSEEN, 1e-4),
        ("fit_sine", UNSEEN, np.sin(UNSEEN), 0.03),
        ("fit_one_case", (0.05, 0.1), (0.01, 0.99), 0.002),
    ],
)
def test_each_function_is_learned(name, inputs, answers, tolerance, seed):
    model = runpy.run_path(PROGRAM)[name](seed)
    np.testing.assert_allclose(model.compute(inputs).ravel(), answers, atol=tolerance)


def test_it_runs_as_a_program(capsys):
    runpy.run_path(PROGRAM, run_name="__main__")
    assert "x, as learned: [-3.000 -2.000 -1.000" in capsys.readouterr().out


def test_cross_entropy_on_one_output_learns_a_probability():
    model = op.Model((1, 1), loss="cross-entropy", rate=0.1)
    model.fit([0, 0, 0, 0], [1, 0, 0, 0], epochs=200)
    assert model.compute(0) == pytest.approx([0.25], abs=0.01)
    with pytest.raises(op.OutplayError, match="always 1"):
        op.Model((1, 1), output="softmax")
