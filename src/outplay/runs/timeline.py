"""A game in progress that can be looked at after any move, taken back, and played on."""

from typing import Any

from outplay.engine.match import Match, Player
from outplay.engine.runner import Runner
from outplay.errors import OutplayError
from outplay.runs.insight import Verdict, considered


class Timeline:
    """It keeps moves, not positions: the same seed and moves give the same game."""

    def __init__(self, runner: Runner, seed: int) -> None:
        self._match = Match(runner, seed)
        self._dice = self._match.dice  # The players' own chance, which going back must not rewind.
        self.seed = self._match.seed
        self.moves: list[int] = []
        self.movers: list[int] = []
        self.verdicts: dict[int, Verdict] = {}  # What searches found, by the number of moves before theirs.
        self._notes: list[dict[Any, Any]] = [{}]  # What the players remembered, after each number of moves.
        self.finished = self._match.finished

    def at(self, count: int) -> Match:
        """The position after `count` moves. It holds until the next call."""
        match = self._match
        if not 0 <= count <= len(self.moves):
            raise OutplayError(f"This game has {len(self.moves):,} moves so far, not {count:,}.")
        if count < len(match.moves):
            match.reset(self.seed)
        for action in self.moves[len(match.moves) : count]:
            match.step(action)
        match.dice, match.notes = self._dice, dict(self._notes[count])
        return match

    @property
    def latest(self) -> Match:
        return self.at(len(self.moves))

    def play(self, action: int) -> None:
        self._step(self.latest, action)

    def let_play(self, player: Player, explained: bool) -> None:
        """If it is `explained`, a search's values are kept, since finding them again would take as long."""
        match = self.latest
        verdict = considered(player, match) if explained else None
        if verdict:
            self.verdicts[len(self.moves)] = verdict
        self._step(match, verdict.action if verdict else player.choose(match))

    def take_back_to(self, count: int) -> None:
        self.finished = self.at(count).finished
        del self.moves[count:], self.movers[count:], self._notes[count + 1 :]
        self.verdicts = {before: verdict for before, verdict in self.verdicts.items() if before < count}

    def _step(self, match: Match, action: int) -> None:
        mover = match.player
        match.step(action)
        self.moves.append(int(action))
        self.movers.append(mover)
        self._notes.append(match.notes)
        self.finished = match.finished
