"""The quick form of `matrix/cells.py`: every refusal that needs no compiling, and a sample of the other cells."""

import json

import pytest
from matrix import cells

OUTCOMES = json.loads(cells.OUTCOMES.read_text())
RERUN = "Run: python tests/matrix/cells.py"


def test_the_manuals_table_is_current():
    assert all(OUTCOMES.get(label, {}).keys() == {"default", *cells.COLUMNS} for label in cells.GAMES), RERUN
    assert cells.TABLE.search(cells.PAGE.read_text("utf-8"))[0] == cells.table(OUTCOMES), RERUN
    assert not any(cells.FAILS in row.values() for row in OUTCOMES.values())


@pytest.mark.parametrize("label", ["A `hidden` card game", "`gym:CartPole-v1`", "`pettingzoo:classic/tictactoe`"])
def test_what_the_table_refuses_is_refused_at_once(label):
    refused = {name: OUTCOMES[label][name] for name in cells.COLUMNS}
    refused = {name: reason for name, reason in refused.items() if reason not in (cells.WORKS, cells.TOO_LARGE)}
    assert refused and refused == {name: cells.outcome(cells.GAMES[label], name) for name in refused}


@pytest.mark.parametrize("column", ["es", "q", "alphazero", "imitate", *cells.BUILT_IN])
def test_each_family_of_methods_and_each_player_works(column):
    """An uncompiled game runs the same kernels as a compiled one, and costs the least to compile for."""
    assert cells.outcome(cells.GAMES["An uncompiled game"], column) == cells.WORKS
