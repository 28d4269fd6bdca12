"""The games that the studio was started with. The page names one of these, and can open no other."""

import functools
import inspect
import threading
import typing
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from outplay.engine.runner import Runner
from outplay.errors import OutplayError, unknown
from outplay.files import user_path
from outplay.game import Game
from outplay.runs.catalog import built_in_names, game_class, resolve_game, rule_parameters
from outplay.runs.listing import rule_meanings
from outplay.studio.options import Option, vetted

_RUNNERS_KEPT = 8


class Offer:
    """One game. Its file is read again whenever it has changed."""

    def __init__(self, source: str, rules: Mapping[str, str]) -> None:
        self.source, self._rules = source, dict(rules)
        file = source if source.endswith(".py") else source.rpartition(":")[0]
        self._file = user_path(file) if file.endswith(".py") else None
        self.title = source.removeprefix(file).lstrip(":") or Path(file).stem if self._file else source
        self._loaded: tuple[int, type[Game]] | None = None

    @property
    def kind(self) -> type[Game]:
        with _loading:
            version = self._file.stat().st_mtime_ns if self._file and self._file.is_file() else 0
            if not self._loaded or self._loaded[0] != version:
                self._loaded = version, game_class(self.source)
            return self._loaded[1]

    def options(self) -> list[Option]:
        """A rule given at the start is the default. `Annotated[str, (...)]` lists the texts that a rule may take."""
        kind, meanings = self.kind, rule_meanings(self.kind)
        parameters = dict.fromkeys(self._rules, (Any, inspect.Parameter.empty)) | rule_parameters(kind)
        options = []
        for name, (wanted, default) in parameters.items():
            hint = inspect.get_annotations(kind.__init__).get(name)
            offered = [each for more in typing.get_args(hint)[1:] if isinstance(more, tuple) for each in more]
            offered += [default] * (default is not inspect.Parameter.empty)
            options.append(Option.of(name, wanted, self._rules.get(name, default), meanings.get(name, ""), offered))
        return options

    def rules(self, given: Mapping[str, Any]) -> dict[str, str]:
        """What to create the game with, given the page's rules or those in a saved file. Neither is trusted."""
        options = self.options()
        defaults = {option.name: option.default for option in options}
        return self._rules | {
            name: text for name, text in vetted("rule", options, given).items() if text != defaults[name]
        }

    def game(self, given: Mapping[str, Any]) -> Game:
        return resolve_game(self.kind, self.rules(given))

    def runner(self, given: Mapping[str, Any]) -> Runner:
        kind: Any = self.kind
        rules = tuple(sorted(self.rules(given).items()))
        with _compiling:  # Another library's environment follows one game at a time, so it is not shared.
            return (_runner.__wrapped__ if kind._outplay_bridge else _runner)(kind, rules)


_loading = threading.Lock()  # Reading a game's file changes `sys.path`.
_compiling = threading.Lock()  # So that two requests for one game wait for the same work.


@functools.lru_cache(_RUNNERS_KEPT)
def _runner(kind: Any, rules: tuple[tuple[str, str], ...]) -> Runner:
    return Runner(resolve_game(kind, dict(rules)))


class Shelf:
    def __init__(self, sources: Sequence[str], rules: Mapping[str, str]) -> None:
        """Without `sources`, it has the built-in games."""
        if rules and len(sources) != 1:
            raise OutplayError("--rule is for one game. Name it, as in: outplay studio pacman --rule maze=mine.txt")
        self.offers = {source: Offer(source, rules) for source in sources or _built_in()}
        for source in sources:  # A mistake is reported at the start, where it was typed.
            self.offers[source].game({})

    def __getitem__(self, source: str) -> Offer:
        if source not in self.offers:
            raise unknown("game", source, self.offers, "To open another, name it when you start the studio.")
        return self.offers[source]

    def offer_for(self, class_name: str | None) -> Offer | None:
        """The game that a saved run names. Only a class on this shelf can match, so no file of the run's is read."""
        return next((offer for offer in self.offers.values() if offer.kind.__name__ == class_name), None)


def _built_in() -> list[str]:
    return sorted(built_in_names(), key=lambda name: (name != "snake", name[0].isdigit()))
