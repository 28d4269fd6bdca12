"""`export`: an agent or a classifier as a file that needs no Outplay."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from outplay.errors import OutplayError, unknown
from outplay.files import user_path, write_atomically
from outplay.networks.export.onnx_model import onnx_model
from outplay.networks.export.program import Bot
from outplay.networks.export.source import source_code
from outplay.runs import archive
from outplay.runs.bots import Exportable, bot_from

SUFFIXES = {"onnx": (".onnx",), "c": (".h", ".hpp", ".c"), "js": (".mjs", ".js"), "py": (".py",)}  # The usual first.
MOST_NUMBERS_IN_SOURCE, MOST_NUMBERS_IN_ONNX = 20_000_000, 250_000_000


@dataclass(frozen=True)
class Export:
    """`memory` counts the numbers that it carries between moves. `notes` say where it differs from the agent."""

    file: str
    format: str
    bytes: int
    inputs: int
    outputs: int
    memory: int
    mixed: bool
    notes: list[str]


def export(
    agent: Exportable, out: str | os.PathLike[str] | None = None, *, format: str | None = None, force: bool = False
) -> Export:
    """Write a bot that needs no Outplay. A comment at the top of the file shows how to use it.

    Args:
        agent: An agent or a classifier, or its file, or its run's folder.
        out: The file. By default it is named after the game, as in `snake_bot.h`.
        format: onnx, c, js or py. By default it follows the ending of `out`.
        force: Replace the file if it exists.
    """
    format = _format(format, None if out is None else Path(out))
    subject, bot, notes = bot_from(agent)
    stem = "_".join(re.findall("[a-z0-9]+", subject.lower()))
    file = user_path(f"{stem}_bot{SUFFIXES[format][0]}".lstrip("_") if out is None else out)
    _require_fit(bot, format)
    with archive.writing(file):
        if file.is_dir():
            raise OutplayError(f"{file} is a folder. Name a file, such as {file / 'bot'}{SUFFIXES[format][0]}.")
        if os.path.lexists(file) and not force:
            raise OutplayError(f"{file} already exists, and is not overwritten. Add --force, or choose another --out.")
    data = onnx_model(bot, file) if format == "onnx" else source_code(bot, format, file)
    with archive.writing(file):
        write_atomically(file, data)
    sizes = bot.program.observation.size, bot.program.outputs.size, bot.program.memory.size
    return Export(str(file), format, len(data), *sizes, bot.choice == "sample", notes)


def _format(given: str | None, out: Path | None) -> str:
    implied = next((name for name, endings in SUFFIXES.items() if out and out.suffix.lower() in endings), None)
    if given is None:
        if implied is None:
            raise OutplayError("Give --format onnx, c, js or py, or an --out that ends in .onnx, .h, .js or .py.")
        return implied
    if (name := str(given).lower()) not in SUFFIXES:
        raise unknown("format", name, SUFFIXES)
    if implied not in (None, name):
        raise OutplayError(f"{out} is named like a {implied} file. End it in {SUFFIXES[name][0]}, or change --format.")
    return name


def _require_fit(bot: Bot, format: str) -> None:
    if format != "onnx" and "run_module" in bot.program.operations:
        raise OutplayError(f"Your own PyTorch module cannot be written as {format}. Use the format onnx.")
    numbers = sum(constant.values.size for constant in bot.program.constants)
    most, fix = (MOST_NUMBERS_IN_ONNX, "Train") if format == "onnx" else (MOST_NUMBERS_IN_SOURCE, "Use onnx, or train")
    if numbers > most:
        raise OutplayError(f"This has {numbers:,} numbers, and {format} takes at most {most:,}. {fix} a smaller one.")
    if not all(np.isfinite(constant.values).all() for constant in bot.program.constants):
        raise OutplayError("Some of the weights are NaN or infinite, so training went wrong. Train it again.")
