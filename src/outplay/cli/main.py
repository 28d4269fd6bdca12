"""The commands. Each imports what it needs when it runs, which keeps `--help` quick."""

import dataclasses
import gc
import io
import shlex
import sys
from typing import Annotated, Any

import typer

import outplay as op
from outplay.cli import classifying, comparing, exporting, searching, studio
from outplay.cli.options import (
    AgentArgument,
    Device,
    GameArgument,
    Json,
    Ray,
    Rules,
    Seed,
    Threads,
    Uncompiled,
    Versus,
    common,
    pairs,
    reporting,
)

INTERRUPTED = 130
app = typer.Typer(
    help="Write a game once as a plain Python class, and get a strong bot for it in seconds.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def run() -> None:
    gc.set_threshold(50_000)  # Importing and compiling make many objects, and few of them are garbage.
    if isinstance(sys.stdout, io.TextIOWrapper):  # On Windows, a pipe's encoding lacks the characters that draw.
        sys.stdout.reconfigure(errors="replace")
    try:
        main()
    finally:
        gc.freeze()  # Saves collecting them all on the way out.


def main() -> None:
    try:
        app()
    except (op.OutplayError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(op.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


@app.command()
def train(
    game: GameArgument,
    method: Annotated[
        str | None, typer.Option(metavar="M", help="See `outplay list`. [default: one that suits]")
    ] = None,
    rule: Rules = None,
    setting: Annotated[
        list[str] | None, typer.Option("--set", metavar="K=V", help="Set one of the method's settings.")
    ] = None,
    hidden: Annotated[str | None, typer.Option(metavar="64,64", help="The sizes of the hidden layers.")] = None,
    activation: Annotated[str | None, typer.Option(metavar="NAME", help="relu, tanh or sigmoid.")] = None,
    network: Annotated[
        str | None,
        typer.Option(
            metavar="KIND", help="dense, recurrent, per-action, conv, board or residual. [default: one that suits]"
        ),
    ] = None,
    vs: Annotated[str | None, typer.Option(metavar="AGENT", help="Train against this. [default: self-play]")] = None,
    start: Annotated[str | None, typer.Option("--from", metavar="AGENT", help="Start from its weights.")] = None,
    seconds: Annotated[float | None, typer.Option(metavar="S", help="Stop after this much training.")] = None,
    iterations: Annotated[int | None, typer.Option(metavar="N", help="Stop when the run has done this many.")] = None,
    target: Annotated[float | None, typer.Option(metavar="SCORE", help="Stop on reaching this on fresh games.")] = None,
    out: Annotated[str | None, typer.Option(metavar="DIR", help="[default: a new folder under runs/]")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Then show the agent playing.")] = False,
    seed: Seed = None,
    threads: Threads = None,
    device: Device = None,
    ray: Ray = None,
    uncompiled: Uncompiled = False,
    as_json: Json = False,
) -> None:
    """Train an agent, and save it."""
    from outplay.engine.hardware import using
    from outplay.runs import training
    from outplay.runs.agent import AGENT_FILE
    from outplay.runs.budget import Budget
    from outplay.runs.plan import Choices
    from outplay.runs.progress import measures_text
    from outplay.runs.sitting import NEW_FOLDER, Sitting

    with reporting(as_json) as result, using(device, ray, threads) as hardware:
        rules = pairs(rule)
        agent = training.train_with(
            game,
            Choices(method, pairs(setting, "--set"), hidden, activation, network, vs, start, seed),
            Sitting(Budget(seconds, iterations, target), NEW_FOLDER if out is None else out, resume, progress=True),
            rules=rules,
            threads=threads,
            compiled=not uncompiled,
            hardware=hardware,
        )
        report = agent.report
        assert report and report.folder
        score, folder, named = report.score, shlex.quote(str(report.folder)), shlex.quote(game)
        result |= {"agent": str(report.folder / AGENT_FILE), "run": str(report.folder), "method": agent.method}
        result |= {"score": score and score.mean, "low": score and score.low, "high": score and score.high}
        result |= {
            name: getattr(report, name)
            for name in ("seconds", "steps", "iterations", "stopped_by", "compiled", "advice", "measures")
        }
        print(f"{report.iterations:,} iterations and {report.steps:,} steps in {report.seconds:.2f} s.")
        if report.measures:
            print(measures_text(report.measures))
        if score is None:
            print(f"Stopped. Go on with: outplay train {named} --out {folder} --resume")
        else:
            print(f"Score: {score}.\nSaved. See it play with: outplay watch {named} {folder}")
            if target is not None and report.stopped_by != "target":
                print(f"The budget ran out before the target of {target:g} was reached.")
            if watch:
                op.watch(agent, game, rules=rules, compiled=not uncompiled)
    if score is None:
        raise typer.Exit(INTERRUPTED)


@app.command("eval")
def evaluate(
    game: GameArgument,
    agent: AgentArgument,
    vs: Versus = None,
    games: Annotated[int | None, typer.Option(metavar="N", help="[default: 1000, or 100 with a search]")] = None,
    positions: Annotated[str | None, typer.Option(metavar="FILE", help="Count errors in these instead.")] = None,
    seat: Annotated[int | None, typer.Option(metavar="P", help="The agent's seat, from 0. [default: each]")] = None,
    openings: Annotated[int | None, typer.Option(metavar="N", help="Make the first N moves random.")] = None,
    rule: Rules = None,
    seed: Seed = 0,
    threads: Threads = None,
    device: Device = None,
    ray: Ray = None,
    uncompiled: Uncompiled = False,
    as_json: Json = False,
) -> None:
    """Score an agent on fresh games."""
    with reporting(as_json) as result:
        options: dict[str, Any] = common(rule, seed or 0, threads, uncompiled) | {"progress": True}
        if positions is not None:
            if any(option is not None for option in (vs, games, seat, openings)):
                raise op.OutplayError("--positions plays no games, so leave out --vs, --games, --seat and --openings.")
            if device not in (None, "cpu") or ray is not None:
                raise op.OutplayError("--positions runs on this machine's cores, so leave out --device and --ray.")
            result |= dataclasses.asdict(op.count_errors(agent, game, positions, **options))
            print("{errors:,} of {positions:,} moves worsen the win, draw or loss.".format(**result))
            return
        score = op.evaluate(
            agent, game, vs=vs, games=games, seat=seat, openings=openings, device=device, ray=ray, **options
        )
        result |= dataclasses.asdict(score)
        print(f"Score: {score}.")
        if score.players > 1:
            print(f"{score.wins:,} won, {score.draws:,} drawn ({score.truncated:,} cut short), {score.losses:,} lost.")
        elif score.wins or score.truncated:
            print(f"{score.wins:,} won, {score.truncated:,} cut short, {score.losses:,} ended otherwise.")


@app.command()
def watch(
    game: GameArgument,
    agent: AgentArgument,
    vs: Versus = None,
    seat: Annotated[int, typer.Option(metavar="P", help="The agent's seat, from 0.")] = 0,
    gif: Annotated[str | None, typer.Option(metavar="FILE", help="Save the game as a GIF instead.")] = None,
    fps: Annotated[float | None, typer.Option(metavar="N", help="Frames a second.")] = None,
    rule: Rules = None,
    seed: Seed = None,
    threads: Threads = None,
    uncompiled: Uncompiled = False,
    as_json: Json = False,
) -> None:
    """Show an agent playing one game."""
    with reporting(as_json) as result:
        replay = op.watch(agent, game, vs=vs, seat=seat, gif=gif, fps=fps, **common(rule, seed, threads, uncompiled))
        result |= dataclasses.asdict(replay) | {"gif": gif}
        if gif:
            print(f"Saved {len(replay.moves):,} moves to {gif}.")


@app.command()
def play(
    game: GameArgument,
    vs: Versus = None,
    seat: Annotated[int, typer.Option(metavar="P", help="Your seat, from 0.")] = 0,
    rule: Rules = None,
    seed: Seed = None,
    threads: Threads = None,
    uncompiled: Uncompiled = False,
    as_json: Json = False,
) -> None:
    """Play a game in the terminal."""
    with reporting(as_json) as result:
        result |= dataclasses.asdict(op.play(game, vs=vs, seat=seat, **common(rule, seed, threads, uncompiled)))


for _command in searching.move, searching.solve, searching.arena, classifying.classify, classifying.predict:
    app.command()(_command)
app.command()(comparing.compare)
app.command()(exporting.export)
app.command()(studio.studio)


@app.command()
def new(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Such as my_game.py.")], as_json: Json = False
) -> None:
    """Start a game from a small, working template."""
    from outplay.cli.scaffold import write_new_game

    with reporting(as_json) as result:
        path = str(write_new_game(file))
        result |= {"ok": True, "file": path}
        print(f"Wrote {path}. Train it and watch it play with: outplay train {shlex.quote(path)} --watch")


@app.command()
def check(
    game: GameArgument, rule: Rules = None, seed: Seed = 0, threads: Threads = None, as_json: Json = False
) -> None:
    """Find what stops a game from working or from being learned."""
    with reporting(as_json) as result:
        checkup = op.check(game, rules=pairs(rule), seed=seed or 0, threads=threads)
        result |= dataclasses.asdict(checkup)
        if checkup.ok:
            how = "compiled" if checkup.compiled else "uncompiled"
            print(f"It runs, {how}, at {checkup.steps_per_second:,.0f} steps/s over {checkup.games:,} random games.")
        for problem in checkup.problems:
            print(f"\n{'Advice' if checkup.ok else 'Error'}: {problem}", file=sys.stdout if checkup.ok else sys.stderr)
        if not checkup.problems:
            print("No problems found.")
    if not checkup.ok:
        raise typer.Exit(2)


@app.command("list")
def list_all(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Only this game, method or player.")] = None,
    as_json: Json = False,
) -> None:
    """List the games and methods, with their rules and settings."""
    from outplay.cli.tables import print_catalog
    from outplay.errors import unknown

    with reporting(as_json) as result:
        result |= op.catalog()
        if name is not None:
            if name not in (known := dict.fromkeys(each for entries in result.values() for each in entries)):
                raise unknown("name", name, known)
            result |= {part: {name: entries[name]} if name in entries else {} for part, entries in result.items()}
        if not as_json:
            print_catalog(result)
