"""Pac-Man against searches of the maze's text, in small mazes whose outcome is known, and reading mazes."""

import textwrap
from collections import deque

import numpy as np
import pytest
from support import assert_plays_alike

import outplay as op
from outplay.engine import lanes
from outplay.engine.match import Match, RandomPlayer
from outplay.engine.runner import Runner
from outplay.games.pacman import MAZES, PacMan

UP, RIGHT, DOWN, LEFT = range(4)
OPEN, BACK, PELLET, POWER, FRUIT, GHOST, COMING, SECOND, SECOND_COMING, PREY, JUNCTION = range(11)


def rows_of(maze):
    return textwrap.dedent(MAZES[maze]).strip().splitlines()


def beside(rows, place):
    x, y = place
    width, height = len(rows[0]), len(rows)
    return [(x, (y - 1) % height), ((x + 1) % width, y), (x, (y + 1) % height), ((x - 1) % width, y)]


def exits(rows, place):
    return [(x, y) for x, y in beside(rows, place) if rows[y][x] not in "#-"]


def walk(rows, origin, first):
    """The moves to each place, starting with a step to `first` and never passing `origin` again."""
    found, pending = {first: 1}, deque([first])
    while pending:
        place = pending.popleft()
        for x, y in beside(rows, place):
            if rows[y][x] != "#" and (x, y) != origin and (x, y) not in found:
                found[x, y] = found[place] + 1
                pending.append((x, y))
    return found


def cautious(senses):
    """A script: go for pellets, and keep away from ghosts that are close or could shut the corridor."""
    best, highest = 0, -99.0
    for way in range(4):
        sense = senses[11 * way : 11 * way + 11]
        danger = 4 * (sense[GHOST] > 0.78) + 2 * (sense[COMING] > sense[JUNCTION] - 0.2) * sense[COMING]
        rating = sense[PELLET] - 0.02 * sense[BACK] - danger
        if sense[OPEN] and rating > highest:
            best, highest = way, rating
    return best


def positions(game, games, most_moves):
    match = Match(Runner(game, compiled=False))
    for seed in range(games):
        match.reset(seed)
        while not match.finished and len(match.moves) < most_moves:
            yield match
            match.step(cautious(match.observation))


def played(maze, moves, **rules):
    game, rng = PacMan(maze if "\n" in maze else f"{'#' * len(maze)}\n{maze}\n{'#' * len(maze)}", **rules), op.Rng()
    for move in moves:
        assert game.legal(move) and not game.over
        game.step(move, rng)
    return game


def seen_in(game):
    game.observe(seen := np.zeros(game.observation, np.float32))
    return seen


@pytest.mark.parametrize(("maze", "games"), [("medium", 2), ("arcade", 1)])
def test_senses_and_scores_follow_from_the_text(maze, games):
    rows, game, ever = rows_of(maze), PacMan(maze), np.zeros(11)
    symbols = {(x, y): symbol for y, row in enumerate(rows) for x, symbol in enumerate(row)}
    horizon = np.flatnonzero(game.maze.nearness == 0)[0]
    for match in positions(game, games, 250):
        now = match.position()
        here = now.place(now.cell)
        if not match.moves:
            pellets, score = {place for place, symbol in symbols.items() if symbol in ".o"}, 0
            last, behind, stood = None, [None] * len(now.ghosts), [now.place(ghost.cell) for ghost in now.ghosts]
        assert last is None or here == beside(rows, last)[match.moves[-1]]
        score += (10 if symbols[here] == "." else 50) * (here in pellets)
        pellets.discard(here)
        assert match.scores[0] >= score and (match.scores[0] - score) % 100 == 0
        for number, ghost in enumerate(now.ghosts):
            if (place := now.place(ghost.cell)) != stood[number]:
                behind[number], stood[number] = stood[number], place
        for way, first in enumerate(beside(rows, here)):
            expected = np.zeros(11)
            assert match.legal[way] == (first in exits(rows, here))
            if match.legal[way]:
                far = walk(rows, here, first)
                outside = walk([row.replace("-", "#") for row in rows], here, first)
                hunters = (
                    sorted(
                        (far.get(place, horizon), ghost.came_from != 4 and far.get(was, horizon) < far.get(place, 0))
                        for ghost, place, was in zip(now.ghosts, stood, behind, strict=True)
                        if not ghost.fleeing
                    )
                    + [(horizon, True)] * 2
                )
                targets = {
                    PELLET: pellets,
                    POWER: [place for place in pellets if symbols[place] == "o"],
                    FRUIT: [place for place in far if symbols[place] == "F" and now.fruit_left],
                    PREY: [now.place(ghost.cell) for ghost in now.ghosts if ghost.fleeing],
                    JUNCTION: [place for place in outside if len(exits(rows, place)) > 2],
                }
                lengths = {
                    sense: min(map(far.get, far.keys() & each), default=horizon) for sense, each in targets.items()
                }
                for sense, (length, leaving) in zip((GHOST, SECOND), hunters, strict=False):
                    lengths |= {sense: length, sense + 1: horizon if leaving else length}
                expected[list(lengths)] = 1 - np.log(list(lengths.values())) / np.log(horizon)
                expected[[OPEN, BACK]] = 1, first == last
            np.testing.assert_allclose(match.observation[11 * way :][:11], expected, atol=1e-6)
            ever += expected
        assert np.abs(match.observation).max() <= 1
        last = here
    assert ever.all()


def test_the_built_in_mazes():
    for maze, size, pellets, powers, ghosts in ("medium", (21, 11), 94, 2, 2), ("arcade", (28, 31), 260, 4, 4):
        text = "".join(rows := rows_of(maze))
        assert (len(rows[0]), len(rows), *map(text.count, ".oG")) == (*size, pellets, powers, ghosts)


def test_random_ghosts_keep_pace_never_reverse_and_turn_evenly():
    rows, turns = rows_of("medium"), []
    for match in positions(PacMan(power=1), 6, 200):
        now = match.position()
        if not match.moves:
            trails = [[], []]
        for ghost, trail in zip(now.ghosts, trails, strict=True):
            if ghost.resting or ghost.fleeing:
                trail.clear()
                continue
            trail.append(now.place(ghost.cell))
            if len(trail) > 7:  # By now it has left the house.
                choices = [place for place in exits(rows, trail[-2]) if place != trail[-3]]
                assert trail[-1] in choices
                turns += [choices.index(trail[-1])] * (len(choices) == 2)
    assert len(turns) > 200 and 0.42 < np.mean(turns) < 0.58


@pytest.mark.parametrize(("maze", "moves"), [("#PG.#", 1), ("#P G#\n#.###", 1), ("#.P  G#", 2)])
def test_meeting_or_swapping_with_a_ghost_is_fatal(maze, moves):
    game = played(maze if "\n" not in maze else f"#####\n{maze}\n#####", [RIGHT] * moves)
    assert game.over and game.score[0] == -500


def test_clearing_wins_and_outscores_all_the_extras():
    match = Match(Runner(PacMan("#####\n#P.o#\n#####"), compiled=False))
    match.step(RIGHT)
    match.step(RIGHT)
    assert match.finished and match.scores[0] == 10 + 50 + 500
    assert op.evaluate("random", PacMan("#P.#\n####"), games=2, compiled=False).wins == 2
    assert (PacMan().bonus, PacMan("arcade").bonus) == (2 * 100 + 2 * 2 * 200, 2 * 100 + 4 * 4 * 200)


def test_a_fleeing_ghost_moves_at_half_speed_until_the_power_ends():
    maze, shuffle, columns = f"#.Po{' ' * 55}G#", [RIGHT, LEFT] * 30, []
    for moves in 1, 21, 40, 41, 46:
        game = played(maze, shuffle[:moves])
        columns.append((game.place(game.ghosts[0].cell)[0], game.ghosts[0].fleeing))
    assert columns == [(58, True), (48, True), (39, True), (38, False), (33, False)]


def test_an_eaten_ghost_scores_and_rests_at_home():
    game = played("#.Po   G#", [RIGHT] * 3)
    (ghost,) = game.ghosts
    assert (game.score[0], game.over, game.place(ghost.cell), ghost.fleeing) == (250, False, (7, 1), False)
    assert ghost.resting == 10


def test_fruit_comes_twice_and_goes():
    maze = "#.....F....P#"
    assert [played(maze, [LEFT] * moves).fruit_left for moves in (2, 3, 4, 5, 7)] == [0, 50, 49, 0, 50]
    assert played(maze, [LEFT] * 5).score[0] == 140
    assert played(maze, [LEFT] * 3 + [RIGHT, LEFT] * 25 + [LEFT] * 2).score[0] == 40


def test_a_tunnel_leads_to_the_far_side():
    assert played("P#.._", [LEFT]).place(played("P#.._", [LEFT]).cell) == (4, 1)
    assert not played("P..#", []).legal(LEFT)


def test_each_chaser_has_its_own_target_and_corner():
    game = played(MAZES["arcade"], [LEFT], ghosts="chase")
    assert (game.place(game.cell), game.place(game.ghosts[0].cell)) == ((12, 22), (12, 15))
    assert [game.target(ghost, n) for n, ghost in enumerate(game.ghosts)] == [(27, 0), (0, 0), (27, 30), (0, 30)]
    game.clock = 40
    assert [game.target(ghost, n) for n, ghost in enumerate(game.ghosts)] == [(12, 22), (8, 22), (8, 29), (12, 22)]
    game.ghosts[3].cell = game.cell - 1
    assert game.target(game.ghosts[3], 3) == (0, 30)


@pytest.mark.parametrize(("fleeing", "way"), [(False, LEFT), (True, RIGHT)])
def test_a_chaser_mostly_approaches_and_mostly_runs_when_fleeing(fleeing, way):
    game, rng = played("#.P     G    #", [], ghosts="chase"), op.Rng()
    game.clock, game.ghosts[0].fleeing = 40, fleeing
    assert 0.92 < np.mean([game.ghost_way(game.ghosts[0], 0, rng) == way for _ in range(1000)]) < 0.98


def test_the_other_views_show_the_same_position():
    maze, moves = "#.oF.Po   G#", [LEFT]
    senses, by_move, grid = (seen_in(played(maze, moves, view=view)) for view in ("senses", "moves", "grid"))
    np.testing.assert_array_equal(by_move, np.c_[senses[:44].reshape(4, 11), np.tile(senses[44:], (4, 1))])
    np.testing.assert_allclose(senses[44:], [-0.25, 0, 0, 0, 0.75, 0], atol=1e-6)
    marked = [{int(column): plane[1, column] for column in plane[1].nonzero()[0]} for plane in grid]
    assert marked == [{0: 1, 11: 1}, {1: 1, 2: 1, 6: 1}, {2: 1, 6: 1}, {}, {4: 1}, {9: 1, 10: 0.5}, {}]
    grid = seen_in(played(maze, [LEFT] * 4, view="grid"))
    assert grid[3, 1, 3] == 1 and grid[6].max() == pytest.approx(39 / 40) and not grid[5].any()


def test_random_play_fails_where_a_short_script_mostly_clears():
    match = Match(Runner(PacMan(view="moves")))

    def cleared(choose, games):
        wins = 0
        for seed in range(games):
            match.reset(seed)
            while not match.finished:
                match.step(choose(match))
            wins += match.ending == lanes.WON
        return wins / games

    assert cleared(RandomPlayer().choose, 300) < 0.01
    assert cleared(lambda match: cautious(match.observation[:, :11].ravel()), 60) > 0.8


@pytest.mark.parametrize("rules", [{"view": "grid", "power": 3}, {"maze": "arcade"}])
def test_compiled_and_uncompiled_agree(rules):
    assert_plays_alike(PacMan(**rules), games=4)


CLEAN = "#######\n_.P o._\n#.#-#.#\n#.#G#F#\n#######\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t \n"),
        f"\ufeff{CLEAN.strip()}",
        f"\n  \n{CLEAN}\n\n",
        textwrap.indent(CLEAN, "    "),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(saved, tmp_path):
    (tmp_path / "maze.txt").write_bytes(saved.encode())
    game, clean = op.make_game("pacman", maze="maze.txt"), PacMan(CLEAN)
    assert np.array_equal(game.maze.routes, clean.maze.routes) and np.array_equal(seen_in(game), seen_in(clean))


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("\n\n" + CLEAN.replace("._", ". "), "row 4: it has 6 cells, but row 3 has 7"),
        (CLEAN.replace("_\n", "_\n\n"), "row 3: it has 0 cells"),
        (CLEAN.replace("o", "%"), "row 2, column 5: '%' is not a symbol"),
        (CLEAN.replace("P", " "), "there is no 'P'"),
        (CLEAN.replace("F", "P"), "row 4, column 6: one 'P' .* too many"),
        (CLEAN.replace("G", "."), "row 4, column 4: Pac-Man cannot reach"),
        (CLEAN.replace("-", "#"), "row 4, column 4: this ghost is walled in"),
        ("#P #", "no '.'"),
        ("###", "there is no 'P'"),
        ("P." + "G" * 9, "The limit is 8"),
        (" \n", "There is nothing in"),
        ("P" + "." * 64, "65 wide and 1 high, and the limit is 64"),
        (("." * 40 + "\n") * 40, "1,600 cells are not walls, and the limit is 1,000"),
        ("." * 10**6, "too much text"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: value if len(value) < 60 and "\n" not in str(value) and isinstance(value, str) else "",
)
def test_a_faulty_maze_is_explained(saved, message, tmp_path):
    (tmp_path / "maze.txt").write_bytes(saved.encode() if isinstance(saved, str) else saved)
    with pytest.raises(op.OutplayError, match=message):
        PacMan("maze.txt")


def test_an_agent_whose_maze_has_moved_says_how_to_find_it(command, tmp_path):
    (tmp_path / "maze.txt").write_text(CLEAN)
    options = "--method", "ga", "--set", "population=4", "--set", "games=1", "--iterations", 1, "--uncompiled"
    assert command("train", "pacman", "--rule", "maze=maze.txt", "--out", "run", *options).returncode == 0
    (tmp_path / "maze.txt").rename("moved.txt")
    evaluate = "eval", "pacman", "run", "--games", 2, "--uncompiled"
    lost = command(*evaluate)
    assert lost.returncode == 2 and "--rule maze=PATH" in " ".join(lost.stderr.split())
    assert command(*evaluate, "--rule", "maze=moved.txt").returncode == 0
