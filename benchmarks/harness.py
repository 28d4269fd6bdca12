"""What the benchmarks share."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]


class Missing(Exception):
    """Something that a benchmark needs is not here."""


def shared(*parts: str) -> Path:
    path = ROOT.parent.joinpath("shared", *parts)
    if not path.exists():
        raise Missing(f"../shared/{'/'.join(parts)}")
    return path


def command(line: str, cold: bool = False) -> tuple[dict, float, float]:
    """Run `outplay` in an empty folder. Gives what it prints as JSON, its seconds, and its peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        variables = os.environ | ({"OUTPLAY_CACHE": folder} if cold else {})
        began = time.perf_counter()
        arguments = [Path(sys.executable).with_name("outplay"), *line.split()]
        process = subprocess.Popen(
            arguments, cwd=folder, env=variables, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
    if status:
        raise RuntimeError(f"outplay {line} failed")
    return (
        json.loads(output) if "--json" in line else {},
        seconds,
        usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
    )
