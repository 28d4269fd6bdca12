"""Starting, resuming, following and stopping a run."""

import contextlib

from fastapi import APIRouter, Response

from outplay.errors import OutplayError, unknown
from outplay.runs.budget import Budget
from outplay.runs.folder import new_run_path
from outplay.runs.game_task import TEACHER_FILE
from outplay.runs.methods import method_named
from outplay.runs.plan import OWN_OPPONENT, SAVED_OPPONENT, Choices
from outplay.runs.players import SEARCHERS, typed_settings
from outplay.studio.messages import NewRun, Resume
from outplay.studio.options import settings_options, vetted
from outplay.studio.routes import Here, reply
from outplay.studio.worker import Order

router = APIRouter(prefix="/training")
# Those that are quick enough to train against, or to learn from.
OPPONENTS = "random", "alphabeta:depth=2", "alphabeta:depth=6", "mcts:simulations=100", "mcts:simulations=1000"


@router.get("")
async def status(studio: Here) -> Response:
    return reply(studio.coach.job and studio.coach.job.status)


@router.post("/prepare")
def prepare(studio: Here, asked: NewRun) -> Response:
    """Do now what would otherwise delay a run, or take time from it."""
    studio.coach.warm_up()
    with contextlib.suppress(OutplayError):  # A mistake is reported when Train is pressed.
        studio.shelf[asked.game].runner(asked.rules)
    return reply(None)


@router.post("/start")
def start(studio: Here, asked: NewRun) -> Response:
    offer, budget = studio.shelf[asked.game], Budget(asked.seconds)
    options = settings_options(method_named(asked.method).Settings) if asked.method else []
    settings = vetted("setting", options, asked.settings)
    vs, teacher = (
        name if name in (None, *OPPONENTS) else str(studio.library[name or ""].agent_file)
        for name in (asked.vs, asked.teacher)
    )
    settings |= {"teacher": teacher} if teacher else {}
    choices = Choices(asked.method, settings, asked.hidden, vs=vs, seed=asked.seed)
    rules = offer.rules(asked.rules)
    with studio.coach.lock:
        studio.coach.require_idle()
        folder = new_run_path(offer.kind.__name__, studio.library.folders[0])
        studio.coach.start(Order(offer.source, rules, choices, budget, str(folder), False, studio.threads))
    return reply(studio.coach.job and studio.coach.job.status)


@router.post("/resume")
def resume(studio: Here, asked: Resume) -> Response:
    """A checkpoint may have come from anyone, so what it names is vetted as if the page had sent it."""
    saved = studio.library[asked.run]
    plan = saved.plan()
    if not (offer := studio.shelf.offer_for(plan["game"]["name"])):
        raise unknown("game", plan["game"]["name"], studio.shelf.offers, "Name it when you start the studio.")
    settings = dict(plan["settings"])
    teacher = settings.pop("teacher", None)
    for player in plan["vs"], None if (saved.path / TEACHER_FILE).exists() else teacher:
        _require_no_file(player)
    vetted("setting", settings_options(method_named(plan["method"]).Settings), settings)
    rules, budget = offer.rules(plan["game"]["rules"]), Budget(asked.seconds)
    studio.coach.start(Order(offer.source, rules, Choices(), budget, str(saved.path), True, studio.threads))
    return reply(studio.coach.job and studio.coach.job.status)


@router.post("/stop")
def stop(studio: Here) -> Response:
    if job := studio.coach.job:
        job.stop()
    return reply(job and job.status)


def _require_no_file(player: str | None) -> None:
    if player in (None, "random", SAVED_OPPONENT, OWN_OPPONENT):
        return
    name, _, typed = player.partition(":")
    if name not in SEARCHERS:
        raise OutplayError(f"This run needs {player}, which the studio does not open. Resume it with outplay train.")
    vetted("setting", settings_options(SEARCHERS[name].Settings), typed_settings(name, typed))
