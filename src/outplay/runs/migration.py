"""Bringing the description in an older file up to the present format. Its arrays need no change."""

from typing import Any


def upgraded(version: int, kind: str, description: dict[str, Any]) -> dict[str, Any]:
    if version == 1 and kind == "agent":
        return description | {"mixed": False}
    if version == 1 and kind == "checkpoint":
        plan = description["plan"]
        vs = "random" if plan["game"]["players"] > 1 else None
        added = {"layout": plan["layout"] | {"kind": "dense"}, "vs": vs, "mixed": False}
        return description | {"plan": plan | added}
    return description
