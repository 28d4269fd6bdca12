"""What the benchmarks share."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
# A child's peak memory starts at its parent's, so a small process stands between.
_TIMER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(f"\\n{time.perf_counter() - began} {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss}")
"""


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
        arguments = [sys.executable, "-c", _TIMER, Path(sys.executable).with_name("outplay"), *line.split()]
        done = subprocess.run(arguments, cwd=folder, env=variables, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"outplay {line} failed: {done.stderr}")
    *output, last = done.stdout.splitlines()
    seconds, peak = map(float, last.split())
    return (
        json.loads("".join(output)) if "--json" in line else {},
        seconds,
        peak / (1e6 if sys.platform == "darwin" else 1e3),
    )
