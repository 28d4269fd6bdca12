"""Longer results, laid out for a terminal."""

from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text


def print_catalog(catalog: dict[str, Any]) -> None:
    console = Console(markup=False, highlight=False)
    for section, hint in (
        ("games", "rules are set with --rule"),
        ("methods", "settings are set with --set"),
        ("players", "settings follow a colon, as in mcts:seconds=1"),
        ("classifiers", "the methods of outplay classify"),
    ):
        if not catalog[section]:
            continue
        console.print(Text.assemble((section.title(), "bold underline"), (f"  {hint}\n", "dim")))
        for name, entry in catalog[section].items():
            console.print(Text.assemble((name, "bold green"), "  ", entry["about"]))
            table = Table.grid(padding=(0, 2))
            table.add_column(no_wrap=True)
            for option, facts in (entry.get("rules") or entry.get("settings", {})).items():
                takes = (
                    f" One of: {facts['takes']}."
                    if isinstance(facts["default"], str) and facts["takes"] != "text"
                    else ""
                )
                table.add_row(
                    option if facts["default"] is None else f"{option}={facts['default']}", facts["meaning"] + takes
                )
            console.print(Padding(table, (0, 0, 1, 4)))


def print_standings(standings: dict[str, Any]) -> None:
    table = Table("agent", box=None)
    for heading in "Elo", "95%", "points":
        table.add_column(heading, justify="right")
    for row in standings["ratings"]:
        table.add_row(
            Text(row["name"]), f"{row['elo']:+.0f}", f"{row['low']:+.0f} to {row['high']:+.0f}", f"{row['points']:.0%}"
        )
    Console(highlight=False).print(table, "")
    for pairing in standings["pairings"]:
        print("{first} against {second}: {wins} won, {draws} drawn, {losses} lost".format(**pairing))
