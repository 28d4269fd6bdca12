"""The application: its routes, its static files, and how mistakes are answered."""

import contextlib
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles

from outplay.engine.blame import summary
from outplay.engine.threads import thread_count
from outplay.errors import OutplayError
from outplay.search.searcher import Cancelled
from outplay.studio.coach import Coach
from outplay.studio.guard import Guard
from outplay.studio.library import Library
from outplay.studio.routes import Studio, catalog, reply, runs, tables, training
from outplay.studio.seating import Room
from outplay.studio.shelf import Shelf

STATIC = Path(__file__).with_name("static")


def make_app(
    coach: Coach, games: Sequence[str], rules: Mapping[str, str], folders: Sequence[str], threads: int | None
) -> FastAPI:
    shelf, library = Shelf(games, rules), Library(folders)
    studio = Studio(shelf, library, coach, Room(shelf, library, coach), thread_count(threads))

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        studio.room.close_all()

    handlers = {OutplayError: _refuse, OSError: _refuse, Cancelled: _refuse, RequestValidationError: _malformed}
    app = FastAPI(openapi_url=None, lifespan=lifespan, exception_handlers=handlers)  # type: ignore[arg-type]
    app.state.studio = studio
    app.add_middleware(Guard)
    for routes in catalog, training, tables, runs:
        app.include_router(routes.router, prefix="/api")
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


async def _refuse(_: Request, error: Exception) -> Response:
    return reply({"error": str(error) if isinstance(error, OutplayError) else summary(error)}, 400)


async def _malformed(_: Request, error: RequestValidationError) -> Response:
    problem = error.errors()[0]
    return reply({"error": f"{str(problem['loc'][-1])[:80]}: {problem['msg']}."}, 400)
