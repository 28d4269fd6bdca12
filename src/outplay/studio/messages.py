"""What the page may send, with a limit on each part."""

import secrets
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from outplay.runs.levels import LevelName

Name = Annotated[str, Field(max_length=1000)]
Values = Annotated[dict[Name, Name], Field(max_length=100)]
Count = Annotated[int, Field(ge=0, lt=2**62)]
YOU, CHAMPION = "you", "champion"  # In place of an agent: the person, and the latest champion of the run in hand.


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NewTable(Message):
    """`agent` sits in `seat`, and `vs` in the others. A saved agent brings its own rules."""

    game: Name
    rules: Values = {}
    agent: Name
    generation: Count | None = None
    vs: Name = "random"
    seat: Count = 0
    level: LevelName = "brisk"
    seed: Count = Field(default_factory=lambda: secrets.randbelow(1_000_000))


class Frames(Message):
    start: Count
    count: Annotated[int, Field(ge=1, le=200)] = 1
    stride: Annotated[int, Field(ge=1, le=10_000)] = 1
    show: Literal["picture", "ratings", "network"] = "picture"


class Move(Message):
    """`after` is the number of moves so far, so that a click which comes late is not played in a later position."""

    after: Count
    action: Count


class Search(Message):
    method: Name
    size: Annotated[int, Field(ge=1, le=2000)]


class Nodes(Message):
    nodes: Annotated[list[Count], Field(max_length=300)]


class NewRun(Message):
    game: Name
    rules: Values = {}
    method: Name | None = None
    settings: Values = {}
    hidden: Annotated[str, Field(pattern=r"^[\d, ]{1,100}$")] | None = None
    vs: Name | None = None
    teacher: Name | None = None
    seconds: float | None = None
    seed: Count | None = None


class Resume(Message):
    run: Name
    seconds: float | None = None
