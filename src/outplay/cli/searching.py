"""The commands about positions and matches."""

import dataclasses
import sys
from typing import Annotated, Any

import typer

import outplay as op
from outplay.cli.options import AgentArgument, GameArgument, Json, Rules, Seed, Threads, Uncompiled, common, reporting

MovesArgument = Annotated[
    str, typer.Argument(metavar="[MOVES]", help="Action names with commas between; one-character names need none.")
]


def move(
    game: GameArgument,
    agent: AgentArgument,
    moves: MovesArgument = "",
    explain: Annotated[
        bool, typer.Option("--explain", help="Show each action's value, and the expected line.")
    ] = False,
    rule: Rules = None,
    seed: Seed = 0,
    threads: Threads = None,
    uncompiled: Uncompiled = False,
    as_json: Json = False,
) -> None:
    """Find an agent's move in a position."""
    with reporting(as_json) as result:
        found = op.move(agent, game, moves, explain=explain, **common(rule, seed or 0, threads, uncompiled))
        result |= dataclasses.asdict(found)
        print(found.name)
        if explain:
            width = max(map(len, found.values), default=0)
            for name, value in found.values.items():
                print(f"{'*' if name == found.name else ' '} {name:<{width}}  {value:+.4g}")
            if found.line:
                print(f"Expected: {', '.join(found.line)}")
            if found.nodes:
                reach = "to the end" if found.exact else f"{found.depth} moves deep" if found.depth else "by simulation"
                print(f"Searched {found.nodes:,} positions, {reach}.")


def solve(
    game: GameArgument,
    moves: MovesArgument = "",
    positions: Annotated[str | None, typer.Option(metavar="FILE", help="Solve each line of a file instead.")] = None,
    seconds: Annotated[float | None, typer.Option(metavar="S", help="Give up on a position after this long.")] = None,
    memory: Annotated[float, typer.Option(metavar="MB", help="The most to use, on each thread for a file.")] = 1024,
    rule: Rules = None,
    seed: Seed = 0,
    threads: Threads = None,
    uncompiled: Uncompiled = False,
    as_json: Json = False,
) -> None:
    """Find a position's exact value."""
    options: dict[str, Any] = common(rule, seed or 0, threads, uncompiled) | {"seconds": seconds, "memory": memory}
    if positions is not None and moves:
        raise op.OutplayError("Give MOVES or --positions, not both.")
    with reporting(as_json) as result:
        if positions is not None:
            result |= _solve_file(game, positions, options, as_json)
            return
        found = op.solve(game, moves, progress=True, **options)
        result |= dataclasses.asdict(found)
        if found.unsolved:
            limits = [
                f"at {side} {bound:g}"
                for side, bound in (("least", found.low), ("most", found.high))
                if bound is not None
            ]
            print(found.unsolved + (f"\nIts value is {' and '.join(limits)}." if limits else ""))
        else:
            how = f"Play {found.name}." if found.name else "The game is over."
            print(f"A {found.outcome} for the mover, with value {found.value:g}. {how} ({found.nodes:,} positions)")


def arena(
    game: GameArgument,
    agents: Annotated[list[str], typer.Argument(metavar="AGENT...", help="Two or more.")],
    games: Annotated[int, typer.Option(metavar="N", help="Games for each pair.")] = 20,
    openings: Annotated[int | None, typer.Option(metavar="N", help="Make the first N moves random.")] = None,
    rule: Rules = None,
    seed: Seed = 0,
    threads: Threads = None,
    uncompiled: Uncompiled = False,
    as_json: Json = False,
) -> None:
    """Play a round robin, and give Elo ratings."""
    from outplay.cli.tables import print_standings

    with reporting(as_json) as result:
        options = common(rule, seed or 0, threads, uncompiled)
        result |= dataclasses.asdict(op.arena(agents, game, games=games, openings=openings, progress=True, **options))
        print_standings(result)


def _solve_file(game: str, path: str, options: dict[str, Any], quietly: bool) -> dict[str, Any]:
    rows, differing = list[dict[str, Any]](), 0
    for listed, found in op.solve_positions(game, path, **options):
        rows.append({"moves": listed.text, "value": found.value, "outcome": found.outcome, "nodes": found.nodes})
        if not quietly:
            print(listed.text, "unsolved" if found.value is None else found.value, flush=True)
        if listed.value is not None and found.value is not None and abs(listed.value - found.value) > 1e-6:
            differing += 1
            print(f"{path}, line {listed.line}: the file says {listed.value:g}, not {found.value:g}.", file=sys.stderr)
    return {"positions": len(rows), "differing": differing, "nodes": sum(row["nodes"] for row in rows), "results": rows}
