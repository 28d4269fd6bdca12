"""What the page can ask for, under /api. Each function gives JSON, and a user's mistake is an `OutplayError`."""

from dataclasses import dataclass
from typing import Annotated, Any

import pydantic_core
from fastapi import Depends, Request, Response

from outplay.studio.coach import Coach
from outplay.studio.library import Library
from outplay.studio.seating import Room
from outplay.studio.shelf import Shelf


@dataclass(frozen=True)
class Studio:
    shelf: Shelf
    library: Library
    coach: Coach
    room: Room
    threads: int | None


async def _studio(request: Request) -> Studio:
    return request.app.state.studio


Here = Annotated[Studio, Depends(_studio)]


def reply(content: Any, status: int = 200) -> Response:
    """FastAPI's own encoding walks every value in Python, which a drawing has too many of."""
    return Response(pydantic_core.to_json(content, inf_nan_mode="null"), status, media_type="application/json")
