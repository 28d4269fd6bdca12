"""What a player makes of a position: its value for each action, and what goes on inside its network."""

from typing import NamedTuple

import numpy as np

from outplay.engine.match import Match, Player
from outplay.engine.network_player import NetworkPlayer
from outplay.native.primitives import Floats
from outplay.networks.dense import Dense
from outplay.networks.graph import BIAS, Graph
from outplay.networks.network import Network
from outplay.pictures.network import columns_of, links_that_matter
from outplay.search.guided import Guided
from outplay.search.searcher import Searcher
from outplay.search.toolkit import has_hook

_MOST_UNITS, _MOST_SIGNALS = 256, 120  # Of one layer.


class Verdict(NamedTuple):
    """`endings` has `win`, `draw` or `loss` for the actions that a search has followed to the end."""

    action: int
    values: dict[int, float]
    endings: dict[int, str]
    basis: str


class Layer(NamedTuple):
    """`units` are the numbers of those that are shown, out of `size`."""

    title: str
    size: int
    units: list[int]
    values: list[float]


class Signal(NamedTuple):
    """A unit's value times a link's weight. Each end is a layer, and a place among the units shown of it."""

    source: tuple[int, int]
    target: tuple[int, int]
    strength: float


class Activity(NamedTuple):
    """`rates` says what the last layer is: every action's rating, the chosen action's, or the position's value."""

    layers: list[Layer]
    signals: list[Signal]
    rates: str


def considered(player: Player, match: Match) -> Verdict | None:
    """A search's move with its reasons. None for any other player."""
    if not isinstance(player, Searcher):
        return None
    found = player.analyse(match, detailed=True)
    effort = f"{found.nodes:,} positions, {found.depth} moves deep" if found.depth else f"{found.nodes:,} tries"
    proved = found.proved if match.spec.players > 1 and has_hook(match.runner.game, "heuristic") else ()
    endings = {action: ("draw", "win", "loss")[int(np.sign(found.values[action]))] for action in proved}
    return Verdict(found.action, found.values, endings, f"{'Proved' if found.exact else 'Estimated'} from {effort}")


def rated(player: Player, match: Match) -> Verdict | None:
    """A network's outputs for the legal actions, and the highest. None for any other player."""
    if not isinstance(player, NetworkPlayer):
        return None
    ratings = player.ratings(match).tolist()
    values = {legal: ratings[legal] for legal in match.legal.nonzero()[0].tolist()}
    rule = "It draws a move, favouring high ratings" if player.mixed else "It plays the highest rating"
    return Verdict(max(values, key=values.__getitem__), values, {}, rule)


class Probe:
    """Runs an agent's network by the code that plays, and reads every unit afterwards."""

    def __init__(self, agent: NetworkPlayer, layout: Dense | Graph) -> None:
        self._agent, self._layout = agent, layout
        self._network = Network(layout, agent.weights)

    @classmethod
    def of(cls, player: Player) -> Probe | None:
        """None for a table, a PyTorch module or a player with no network."""
        if isinstance(player, Guided):
            player = NetworkPlayer(player.guide.policy, player.guide.policy_weights(player.weights))
        if not isinstance(player, NetworkPlayer):
            return None
        layout = getattr(player.layout, "value", player.layout)
        return cls(player, layout) if isinstance(layout, Dense | Graph) else None

    def activity(self, match: Match, action: int) -> Activity:
        layout, network = self._layout, self._network
        seen = match.observation.reshape(layout.rows, -1)[action if layout.rows > 1 else 0]
        network.memory[:] = match.notes.get((self._agent, match.player), 0)
        outputs = network.outputs(np.tile(seen, layout.rows))[: layout.sizes[-1]]
        parts = self._dense(layout, seen, outputs) if isinstance(layout, Dense) else self._graph(layout, seen, outputs)
        rates = "position" if layout is not self._agent.layout else "chosen" if layout.rows > 1 else "actions"
        return Activity(*parts, rates)

    def _dense(self, layout: Dense, seen: Floats, outputs: Floats) -> tuple[list[Layer], list[Signal]]:
        hidden = np.split(self._network.units[layout.inputs + layout.memory :], np.cumsum(layout.hidden, dtype=int))
        values = [seen, *hidden[:-1], outputs]
        matrices = [matrix[: len(own)] for (matrix, _), own in zip(layout.unflatten(self._agent.weights), values[:-1])]  # noqa: B905
        shown = [np.sort(np.argsort(-np.abs(matrix).sum(1))[:_MOST_UNITS]) for matrix in matrices]
        shown.append(np.arange(len(outputs))[:_MOST_UNITS])
        signals = []
        for layer, matrix in enumerate(matrices):
            flows = values[layer][shown[layer], None] * matrix[np.ix_(shown[layer], shown[layer + 1])]
            sizes = np.abs(flows).ravel()
            for place in np.argpartition(-sizes, min(_MOST_SIGNALS, len(sizes) - 1))[:_MOST_SIGNALS].tolist():
                source, target = divmod(place, flows.shape[1])
                signals.append(Signal((layer, source), (layer + 1, target), float(flows[source, target])))
        titles = _titles(len(values), layout.recurrent)
        return [
            Layer(title, len(own), units.tolist(), own[units].tolist())
            for title, own, units in zip(titles, values, shown, strict=True)
        ], signals

    def _graph(self, layout: Graph, seen: Floats, outputs: Floats) -> tuple[list[Layer], list[Signal]]:
        inputs, ends = range(len(seen)), range(layout.first_output, layout.first_output + len(outputs))
        links = links_that_matter([link for link in layout.unflatten(self._agent.weights) if link[0] != BIAS], {*ends})
        columns = columns_of(dict.fromkeys(inputs, ""), dict.fromkeys(ends, ""), links)
        values = np.concatenate([seen, self._network.units[layout.first_hidden_unit :][: layout.room], outputs])
        shown = [column[:_MOST_UNITS] for column in columns]
        places = {node: (layer, place) for layer, column in enumerate(shown) for place, node in enumerate(column)}
        signals = [
            Signal(places[source], places[target], float(values[source] * weight))
            for source, target, weight, delayed in links
            if not delayed and source in places and target in places
        ]
        return [
            Layer(title, len(column), list(range(len(nodes))), values[nodes].tolist())
            for title, column, nodes in zip(_titles(len(columns), False), columns, shown, strict=True)
        ], signals


def _titles(count: int, remembers: bool) -> list[str]:
    hidden = ["memory" if remembers and layer == 0 else "hidden" for layer in range(count - 2)]
    return ["inputs", *hidden, "outputs"]
