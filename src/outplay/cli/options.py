"""The options that commands share, and how results are printed."""

import contextlib
import json
import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer

GameArgument = Annotated[
    str,
    typer.Argument(metavar="GAME", help="A built-in name, file.py, file.py:Class, gym:ID or pettingzoo:family/name."),
]
AgentArgument = Annotated[
    str, typer.Argument(metavar="AGENT", help="A run's folder, a saved agent, or a player such as mcts:seconds=1.")
]
Rules = Annotated[list[str] | None, typer.Option("--rule", metavar="K=V", help="Set one of the game's rules.")]
Versus = Annotated[str | None, typer.Option(metavar="AGENT", help="Who fills the other seats. [default: random]")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="The same seed gives the same result.")]
Threads = Annotated[int | None, typer.Option(metavar="N", help="[default: all cores]")]
Device = Annotated[str | None, typer.Option(metavar="NAME", help="cuda uses an NVIDIA GPU. [default: cpu]")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Play on a Ray cluster, or on a new one with local.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Uncompiled = Annotated[bool, typer.Option("--uncompiled", help="Run the game as plain Python, for debugging.")]


def pairs(texts: list[str] | None, option: str = "--rule") -> dict[str, str]:
    from outplay.settings import parse_pairs

    return parse_pairs(texts or (), option)


def common(rule: list[str] | None, seed: int | None, threads: int | None, uncompiled: bool) -> dict[str, Any]:
    """The keywords that most commands' Python twins take."""
    return {"rules": pairs(rule), "seed": seed, "threads": threads, "compiled": not uncompiled}


@contextlib.contextmanager
def reporting(as_json: bool) -> Iterator[dict[str, Any]]:
    """Gives a dict to fill. With `--json` it alone reaches standard output, whatever a game prints."""
    result: dict[str, Any] = {}
    with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
        yield result
    if as_json:
        print(json.dumps(result))
