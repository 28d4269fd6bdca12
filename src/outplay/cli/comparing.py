"""The command that races methods against each other."""

import shlex
from typing import Annotated

import typer

from outplay.cli.options import GameArgument, Json, Ray, Rules, Seed, Threads, Uncompiled, pairs, reporting

_INTERRUPTED = 130


def compare(
    game: GameArgument,
    more: Annotated[list[str] | None, typer.Argument(metavar="[M]...", help="More methods.")] = None,
    method: Annotated[
        list[str] | None, typer.Option(metavar="M", help="A method, such as ppo or ga:population=50,hidden=8.")
    ] = None,
    trials: Annotated[int | None, typer.Option(metavar="N", help="For each method. [default: 5]")] = None,
    seconds: Annotated[float | None, typer.Option(metavar="S", help="For each trial. [default: as for train]")] = None,
    steps: Annotated[int | None, typer.Option(metavar="N", help="A budget of moves instead.")] = None,
    iterations: Annotated[int | None, typer.Option(metavar="N", help="A budget of iterations instead.")] = None,
    games: Annotated[int | None, typer.Option(metavar="N", help="To score each. [default: 1000, or 100]")] = None,
    rule: Rules = None,
    setting: Annotated[
        list[str] | None, typer.Option("--set", metavar="K=V", help="A setting for every method.")
    ] = None,
    hidden: Annotated[str | None, typer.Option(metavar="64,64", help="Hidden layers for every method.")] = None,
    vs: Annotated[str | None, typer.Option(metavar="AGENT", help="Train against this. [default: self-play]")] = None,
    judge: Annotated[
        str | None, typer.Option(metavar="AGENT", help="Score against this. [default: --vs, or random]")
    ] = None,
    out: Annotated[str | None, typer.Option(metavar="DIR", help="[default: a new folder under runs/]")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the comparison in --out.")] = False,
    seed: Seed = None,
    threads: Threads = None,
    ray: Ray = None,
    uncompiled: Uncompiled = False,
    as_json: Json = False,
) -> None:
    """Compare methods or settings, over several trials at equal budgets."""
    from outplay.runs.comparing.design import Allowance
    from outplay.runs.comparing.planning import Request
    from outplay.runs.comparing.running import compare_with
    from outplay.runs.sitting import NEW_FOLDER

    with reporting(as_json) as result:
        request = Request(
            game=game,
            rules=pairs(rule),
            methods=[*(method or ()), *(more or ())],
            options=pairs(setting, "--set") | ({} if hidden is None else {"hidden": hidden}),
            trials=trials,
            budget=Allowance.of(seconds, steps, iterations),
            games=games,
            seed=seed,
            threads=threads,
            compiled=not uncompiled,
            opponents={"vs": vs, "judge": judge},
        )
        comparison = compare_with(request, NEW_FOLDER if out is None else out, resume, progress=True, ray=ray)
        result |= comparison.to_json()
        if comparison.results:
            print(f"\n{comparison}\nThe curves, tables and agents are in {comparison.folder}.")
        if not comparison.finished:
            print(
                f"Stopped. Go on with: outplay compare {shlex.join([game, '--out', str(comparison.folder)])} --resume"
            )
    if not comparison.finished:
        raise typer.Exit(_INTERRUPTED)
