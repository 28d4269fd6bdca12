"""Finding a game by its name or its file, and giving it rules."""

import importlib
import inspect
import os
import pkgutil
import sys
import types
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from outplay import games
from outplay.engine import watchdog
from outplay.engine.blame import is_users, summary, user_line
from outplay.errors import GameError, OutplayError, unknown
from outplay.files import user_path
from outplay.game import Game, spec_of
from outplay.runs.identity import GameIdentity
from outplay.settings import convert

GameSource = Game | type[Game] | str | os.PathLike[str]
_BRIDGES = {"gym": "outplay.bridges.from_gymnasium", "pettingzoo": "outplay.bridges.from_pettingzoo"}
_OTHER_FORMS = "A game may also be path/to/file.py, gym:ID or pettingzoo:family/name."


def built_in_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(games.__path__)]


def make_game(game: GameSource, /, **rules: Any) -> Game:
    """A game from a built-in name, `file.py`, `file.py:Class`, `gym:ID`, `pettingzoo:family/name` or a class."""
    return resolve_game(game, rules)


def resolve_game(source: GameSource, rules: Mapping[str, Any] | None = None, saved: GameIdentity | None = None) -> Game:
    """`saved` gives the rules that an agent or a run remembers, which `rules` override."""
    if isinstance(source, Game):
        if rules:
            raise OutplayError("This game already has its rules. Pass them when you create it.")
        spec_of(source)
        return source
    kind, given = game_class(source), dict(rules or {})
    if saved and saved.name == kind.__name__:
        parameters = rule_parameters(kind)
        takes_any = _takes_any_rule(kind)
        given = {name: value for name, value in saved.rules.items() if takes_any or name in parameters} | given
        if kind._outplay_bridge and "team" in parameters and "team" not in saved.rules:
            given.setdefault("team", False)  # It was saved when every agent was a player.
        if missing := [name for name in saved.unsaved if name not in given]:
            raise OutplayError(
                f"The rule {missing[0]} could not be saved. Give it again, or create the game in Python."
            )
    arguments = _arguments(kind, given)
    watchdog.watch(kind)
    try:
        game = kind(**arguments)
    except OutplayError:
        raise
    except Exception as error:
        raise _blamed(error, f"Creating {kind.__name__}") from error
    spec_of(game)
    return game


def game_class(source: GameSource) -> type[Game]:
    if isinstance(source, type) and issubclass(source, Game):
        return source
    if not isinstance(source, str | os.PathLike):
        raise OutplayError(f"Expected a subclass of op.Game, an instance of one or a game's name, not {source!r}.")
    text = os.fspath(source)
    prefix, _, rest = text.partition(":")
    if prefix in _BRIDGES:
        return importlib.import_module(_BRIDGES[prefix]).game_class(rest)
    if text.lower() in built_in_names():
        return _class_in(importlib.import_module(f"{games.__name__}.{text.lower()}"), "", text)
    file, _, name = (text, "", "") if text.endswith(".py") else text.rpartition(":")
    if not file.endswith(".py"):
        hint = f"For your file, write {text}.py." if Path(f"{text}.py").is_file() else _OTHER_FORMS
        raise unknown("game", text, built_in_names(), hint)
    return _class_in(_run_file(user_path(file)), name, file)


def rule_parameters(kind: type[Game]) -> dict[str, tuple[Any, Any]]:
    """Each rule's type and default. Without an annotation, the default suggests the type."""
    try:
        hints = typing.get_type_hints(kind.__init__)
    except NameError, TypeError:
        hints = {}
    found = {}
    for name, parameter in list(inspect.signature(kind.__init__).parameters.items())[1:]:
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            default = parameter.default
            suggested = (
                int | float if type(default) is int else Any if default in (None, parameter.empty) else type(default)
            )
            found[name] = hints.get(name, suggested), default
    return found


def _takes_any_rule(kind: type[Game]) -> bool:
    return any(p.kind is p.VAR_KEYWORD for p in inspect.signature(kind.__init__).parameters.values())


def _arguments(kind: type[Game], given: Mapping[str, Any]) -> dict[str, Any]:
    if kind.__init__ is Game.__init__:
        raise OutplayError(
            f"{kind.__name__} needs an __init__ that calls super().__init__(actions=..., observation=...)."
        )
    parameters, arguments = rule_parameters(kind), {}
    for name, value in given.items():
        if name not in parameters and not _takes_any_rule(kind):
            raise unknown("rule", name, parameters)
        wanted, default = parameters.get(name, (Any, inspect.Parameter.empty))
        is_typed = isinstance(value, str) and not (isinstance(default, str) and value == default)
        arguments[name] = convert(f"The rule {name}", value, wanted) if is_typed else value
    for name, (_, default) in parameters.items():
        if default is inspect.Parameter.empty and name not in arguments:
            raise OutplayError(f"{kind.__name__} needs the rule {name}. Add --rule {name}=VALUE.")
    return arguments


def _run_file(path: Path) -> types.ModuleType:
    """Python's bytecode cache misses an edit made within a second, so neither the file nor its helpers use it."""
    if not path.is_file():
        raise OutplayError(f"There is no file {path}. Start one with `outplay new {path}`.")
    path = path.resolve()
    module = types.ModuleType(f"outplay_file_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    folder, loaded, wrote_bytecode = str(path.parent), set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, folder)
    try:
        sys.dont_write_bytecode = True
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except OutplayError:
        raise
    except (Exception, SystemExit) as error:
        raise _blamed(error, f"Loading {path}") from error
    finally:
        sys.dont_write_bytecode = wrote_bytecode
        sys.path.remove(folder)
        sys.path += [folder] * (folder not in sys.path)  # Last, where its files cannot hide a library's.
        for name in sys.modules.keys() - loaded:  # So that the next load reads the helpers afresh.
            file = getattr(sys.modules[name], "__file__", None)
            if file and is_users(file) and Path(file).is_relative_to(folder):
                del sys.modules[name]
    return module


def _class_in(module: types.ModuleType, name: str, where: str) -> type[Game]:
    every = {key: kind for key, kind in vars(module).items() if isinstance(kind, type) and issubclass(kind, Game)}
    own = {key: kind for key, kind in every.items() if f"{kind.__module__}.".startswith(f"{module.__name__}.")}
    if name and name not in every:
        raise unknown("game class", name, own)
    complete = {
        key: kind for key, kind in own.items() if Game.step is not kind.step and Game.observe is not kind.observe
    }
    choices = [every[name]] if name else list(dict.fromkeys((complete or own).values()))
    if not choices:
        raise OutplayError(f"{where} defines no subclass of op.Game. `outplay new FILE` writes an example.")
    if len(choices) > 1:
        raise OutplayError(
            f"{where} holds several games. Name one: {', '.join(f'{where}:{k.__name__}' for k in choices)}."
        )
    return choices[0]


def _blamed(error: BaseException, doing: str) -> OutplayError:
    place = user_line(error)
    return GameError(place, summary(error)) if place else OutplayError(f"{doing} failed. {summary(error)}")
