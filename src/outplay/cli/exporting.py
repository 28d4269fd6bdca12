"""The command that writes a bot for another program."""

import dataclasses
from typing import Annotated

import typer

import outplay as op
from outplay.cli.options import Json, reporting


def export(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="A run's folder, or a saved agent or classifier.")],
    format: Annotated[
        str | None, typer.Option(metavar="onnx|c|js|py", help="[default: by the ending of --out]")
    ] = None,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="[default: named after the game]")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    as_json: Json = False,
) -> None:
    """Write a bot that needs no Outplay.

    An agent that searches exports its network alone.
    """
    with reporting(as_json) as result:
        written = op.export(agent, out, format=format, force=force)
        result |= dataclasses.asdict(written)
        guide = "Its doc_string" if written.format == "onnx" else "The comment at its top"
        print(f"Wrote {written.file} ({written.bytes:,} bytes). {guide} shows how to use it.", *written.notes, sep="\n")
