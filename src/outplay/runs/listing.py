"""What Outplay offers: its games with their rules, and its methods with their settings."""

import dataclasses
import inspect
import re
import sys
from typing import Any

from outplay.runs.catalog import built_in_names, game_class, rule_parameters
from outplay.runs.methods import METHODS, method_named
from outplay.runs.players import BUILT_IN
from outplay.settings import describe_type
from outplay.supervised import methods as classifying


def catalog() -> dict[str, Any]:
    """The games, methods, built-in players and classifiers, as `outplay list --json` prints them."""
    return {
        "games": {name: _game(name) for name in built_in_names()},
        "methods": {name: _method(method_named(name)) for name in METHODS},
        "players": {
            name: _entry(kind, "settings", _settings(kind.Settings) if hasattr(kind, "Settings") else {})
            for name, kind in BUILT_IN.items()
        },
        "classifiers": {name: _method(classifying.method_named(name)) for name in classifying.METHODS},
    }


def about(documented: Any) -> str:
    """The first paragraph of its docstring."""
    return " ".join((inspect.getdoc(documented) or "").split("\n\n")[0].split())


def rule_meanings(kind: type) -> dict[str, str]:
    """What the class's docstring says of each rule, under `Args:`."""
    return dict(re.findall(r"^    (\w+): (.*(?:\n        .*)*)", inspect.getdoc(kind) or "", re.MULTILINE))


def _entry(documented: Any, key: str, options: dict[str, Any]) -> dict[str, Any]:
    return {"about": about(documented), key: options}


def _method(kind: Any) -> dict[str, Any]:
    return _entry(sys.modules[kind.__module__], "settings", _settings(kind.Settings))


def _game(name: str) -> dict[str, Any]:
    kind = game_class(name)
    meanings = rule_meanings(kind)
    rules = {
        rule: _option(wanted, default, meanings.get(rule, ""))
        for rule, (wanted, default) in rule_parameters(kind).items()
    }
    return _entry(kind, "rules", rules)


def _settings(kind: Any) -> dict[str, Any]:
    return {
        field.name: _option(field.type, field.default, field.metadata["meaning"]) for field in dataclasses.fields(kind)
    }


def _option(kind: Any, default: Any, meaning: str) -> dict[str, Any]:
    return {"default": default, "takes": describe_type(kind), "meaning": " ".join(meaning.split())}
