"""Showing a run: a live curve in a notebook or on a terminal, and elsewhere a line every few seconds."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from outplay.pictures import notebook
from outplay.runs.folder import Checkpoint, Row

_SECONDS_BETWEEN_FRAMES, _SECONDS_BETWEEN_PICTURES, _SECONDS_BETWEEN_LINES = 0.2, 0.5, 5.0
_MOST_SHOWING = 0.05  # As a share of the time.
_CURVE_ROWS, _CURVE_COLUMNS = 8, 64
_BARS = " ▁▂▃▄▅▆▇█"


@contextlib.contextmanager
def show_progress(
    start: Checkpoint, history: list[Row], wanted: bool | None, measures: Callable[[], dict[str, float]] = dict
) -> Iterator[Callable[[Row], None]]:
    """Gives the function to call after each iteration. Left open, `wanted` is true only in a notebook."""
    if not (notebook.is_open() if wanted is None else wanted):
        yield lambda row: None
        return
    budget = start.budget
    limits = {"{:g} s": budget.seconds, "{:,} iterations": budget.iterations, "a score of {:g}": budget.target}
    until = " or ".join(form.format(limit) for form, limit in limits.items() if limit is not None)
    opening = f"Training {start.plan.announcement()}, up to {until}."
    if notebook.is_open():
        update = notebook.show(notebook.card(opening))

        def draw(row: Row) -> None:
            update(run_card(opening, _status(row, measures()).splitlines(), history))

        yield _every(_SECONDS_BETWEEN_PICTURES, draw, at_once=False)
        if history:
            draw(history[-1])
        return
    print(opening, file=sys.stderr)
    if not sys.stderr.isatty():
        yield _every(_SECONDS_BETWEEN_LINES, lambda row: print(_status(row, measures()), file=sys.stderr))
        return
    from rich.console import Console
    from rich.live import Live

    with Live(console=Console(stderr=True), auto_refresh=False, redirect_stdout=False) as live:
        columns = min(_CURVE_COLUMNS, live.console.width - 12)
        yield _every(_SECONDS_BETWEEN_FRAMES, lambda _: live.update(_frame(history, columns, measures()), refresh=True))
        if history:
            live.update(_frame(history, columns, measures()))


def learning_curve(history: list[Row], title: str) -> bytes:
    """A PNG."""
    from outplay.pictures.chart import line_picture

    lines = {name: [getattr(row, name) for row in history] for name in ("challenger", "training", "champion")}
    return line_picture(title, "iteration", [row.iteration for row in history], lines)


def run_card(title: str, lines: list[str], history: list[Row]) -> str:
    """HTML for a notebook."""
    return notebook.card(title, lines, [learning_curve(history, "Scores in training")] if history else [])


def _every(seconds: float, action: Callable[[Row], None], at_once: bool = True) -> Callable[[Row], None]:
    due = 0.0 if at_once else time.monotonic() + seconds

    def sometimes(row: Row) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            action(row)
            due = now + max(seconds, (time.monotonic() - now) / _MOST_SHOWING)

    return sometimes


def measures_text(measures: dict[str, float]) -> str:
    is_share = ("against", "agreement")
    return "   ".join(
        f"{name}: {value:{'.1%' if any(word in name for word in is_share) else '.3g'}}"
        for name, value in measures.items()
    )


def _status(row: Row, measures: dict[str, float]) -> str:
    speed = row.steps / row.seconds
    rate = f"{speed / 1e6:.1f} M" if speed >= 1e6 else f"{speed:,.0f}"
    line = f"iteration {row.iteration:,}   {row.seconds:.1f} s   {rate} steps/s   champion {row.champion:.4g}"
    return f"{line}\n  {measures_text(measures)}" if measures else line


def _frame(history: list[Row], columns: int, measures: dict[str, float]) -> Any:
    from rich.text import Text

    scores = [history[(len(history) - 1) * column // max(columns - 1, 1)].champion for column in range(columns)]
    low, high = min(0.0, *scores), max(scores)
    heights = [1 + round((score - low) / (high - low or 1) * (8 * _CURVE_ROWS - 1)) for score in scores]
    frame = Text()
    for line in reversed(range(_CURVE_ROWS)):
        label = f"{high:.4g}" if line == _CURVE_ROWS - 1 else f"{low:.4g}" if line == 0 else ""
        frame.append(f"{label:>9} │", "dim")
        frame.append("".join(_BARS[min(max(height - 8 * line, 0), 8)] for height in heights) + "\n", "green")
    return frame.append(_status(history[-1], measures))
