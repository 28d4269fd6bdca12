"""Refusing a job that cannot fit, before it starts."""

import psutil

from outplay.errors import OutplayError

_ALWAYS_FITS = 64 << 20


def require_memory(needed: float, what: str, advice: str) -> None:
    if needed > _ALWAYS_FITS and needed > (free := psutil.virtual_memory().available):
        raise OutplayError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. {advice}"
        )
