"""The command that starts the browser app."""

from typing import Annotated

import typer

from outplay.cli.options import Rules, Threads, pairs


def studio(
    games: Annotated[
        list[str] | None, typer.Argument(metavar="[GAME]...", help="The games to offer. [default: the built-in ones]")
    ] = None,
    runs: Annotated[
        list[str] | None,
        typer.Option(metavar="DIR", help="A folder of runs. New ones go in the first. [default: runs]"),
    ] = None,
    rule: Rules = None,
    port: Annotated[int | None, typer.Option(metavar="N", help="[default: 8765, or any that is free]")] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    threads: Threads = None,
) -> None:
    """Train, watch, play and explain, in a browser."""
    from outplay.studio.server import serve

    serve(games or [], pairs(rule), runs or ["runs"], port, threads, browser)
