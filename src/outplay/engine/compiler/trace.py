"""The state of one trace: the code so far, the variables, and the guesses that carry over to the next trace."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from outplay.engine.compiler.code import Assign, Body, Do
from outplay.engine.compiler.values import Const, Items, Number, Roots, Unsupported, Value
from outplay.errors import Place

if TYPE_CHECKING:
    from outplay.engine.compiler.constants import Pool
    from outplay.engine.compiler.fields import Fields
    from outplay.engine.compiler.source import Source

MOST_STATEMENTS = 200_000  # For one method, discarded attempts included.


class Unreachable(Exception):
    """Control has left this path, by a jump or a fault, so there is nothing more to trace on it."""


class Check(NamedTuple):
    """What a run-time check reports. One that is a `limit` of compiled code is no fault of the game's.

    If it names a home that is `outgrown`, the game can be compiled again with more room there.
    """

    place: Place
    problem: str
    limit: bool = False
    outgrown: str = ""


class Site:
    """One place in the inlined program, with what earlier traces learned about it."""

    def __init__(self) -> None:
        self.children: dict[Any, Site] = {}
        self.visits: dict[Any, int] = {}
        self.live: frozenset[str] | None = None  # Of a call: its variables that may still be read. None is all.
        self.carried: dict[Any, Value] = {}  # Of a loop: the type of each variable that it changes.
        self.retained = False  # Of a temporary: one may still be in use when the next is made.
        self.eager = False  # Of an array expression: its inputs change before it is used.
        self.items = Items()  # Of a list.


Variables = dict[tuple[Site, str], Value]


class Edge(NamedTuple):
    """A path into a join, with room at its end for the moves that the join needs."""

    moves: Body
    variables: Variables
    value: Value


class Label:
    def __init__(self) -> None:
        self.edges: list[Edge] = []
        self.jumped = False


@dataclass(eq=False)
class Frame:
    """A call that is being inlined, or a comprehension."""

    site: Site
    function: Any  # The Python function whose globals and closure it sees.
    source: Source
    locals: set[str]
    parent: Frame | None
    library: bool
    on_return: Any = None
    on_yield: Callable[[Value], None] | None = None
    loops: list[tuple[Label, Label]] = field(default_factory=list)  # Where `break` and `continue` go.

    def owner_of(self, name: str) -> Frame | None:
        return self if name in self.locals else self.parent and self.parent.owner_of(name)


class Trace:
    frame: Frame
    fields: Fields
    pool: Pool

    def __init__(self, place: Place) -> None:
        self.place = place
        self.round = 0
        self.changed = False  # Whether a guess was widened, so that the code so far is not to be trusted.
        self.restart = False  # Whether something taken for a constant is not, so that every guess is void.
        self.mutable_literals: set[Any] = set()
        self.checks: dict[Check, int] = {}
        self.most_fixed, self.any_allocates = 0, False  # Over all operations.
        self.sources: dict[Any, Source] = {}
        self._names = itertools.count()
        self.forget()

    def forget(self) -> None:
        self._root, self.round, self.restart = Site(), 0, False

    def begin(self, entry: str) -> None:
        """Start on one of the game's operations."""
        self.entry = entry
        self.prologue: Body = []
        self.prepared: dict[Any, Value] = {}  # What the prologue has set up.
        self.rebound_at: dict[Any, Place] = {}
        self.body: Body = [self.prologue]
        self.variables: Variables = {}
        self.scope = self._root.children.setdefault(entry, Site())
        self.scope.visits.clear()
        self.node: Any = None
        self.calls: list[Source] = []
        self.loop_depth = 0
        self.open_labels: list[Label] = []
        self.any_order = False  # Whether the consumer at hand would take a set's items in any order.
        self.wrapping = False  # Whether only the low bits of this result will be used.
        self.writes: list[Roots] = []
        self.iterators: dict[Value, int] = {}  # Those that a variable holds and that are unused, with their depth.
        self.stack_bytes = self.fixed_bytes = self._statements = 0
        self.allocates = False

    def name(self) -> str:
        self._statements += 1
        if self._statements > MOST_STATEMENTS:
            raise Unsupported(
                "A method this large, once its calls are inlined,", "Use loops in place of repeated calls."
            )
        return f"v{next(self._names)}"

    def assign(self, expression: str, pure: bool = True) -> str:
        self.body.append(Assign(name := self.name(), expression, pure))
        return name

    def do(self, expression: str) -> None:
        self.body.append(Do(expression))

    def check_code(self, problem: str, limit: bool = False) -> int:
        """The number by which machine code reports `problem` at the current line."""
        return self.checks.setdefault(Check(self.place, problem, limit), len(self.checks) + 1)

    def require(self, condition: Value | str, problem: str, limit: bool = False) -> None:
        if isinstance(condition, Const):
            if not condition.value:
                self.fail(problem, limit)
            return
        code = condition.code if isinstance(condition, Number) else condition
        self.do(f"require({code}, {self.check_code(problem, limit)})")

    def require_room(self, condition: Value, home: str) -> None:
        if not isinstance(condition, Const) or not condition.value:
            check = Check(self.place, "", True, home)
            code = condition.code if isinstance(condition, Number) else "False"
            self.do(f"require({code}, {self.checks.setdefault(check, len(self.checks) + 1)})")

    def fail(self, problem: str, limit: bool = False) -> NoReturn:
        self.do(f"require(False, {self.check_code(problem, limit)})")
        self.do("return 0")
        raise Unreachable

    def site(self, purpose: str) -> Site:
        """The same Site on every trace for the same point in the program."""
        key = self.node, purpose
        visit = self.scope.visits[key] = self.scope.visits.get(key, 0) + 1
        return self.scope.children.get((key, visit)) or self.scope.children.setdefault((key, visit), Site())

    def site_in_prologue(self, key: Any) -> Site:
        return self._root.children.setdefault((self.entry, key), Site())

    @contextlib.contextmanager
    def using(self, **changes: Any) -> Iterator[None]:
        """Change some attributes for a while."""
        saved = {name: getattr(self, name, None) for name in changes}
        vars(self).update(changes)
        if "scope" in changes:
            self.scope.visits.clear()
        try:
            yield
        except Unsupported as error:
            vars(error).setdefault("place", self.place)
            raise
        finally:
            vars(self).update(saved)
