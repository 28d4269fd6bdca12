"""The studio's page, in a real Chromium."""

import re

import pytest
from studio_support import CHROMIUM, chromium, serving

import outplay as op

pytest.importorskip("fastapi")
expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")

PATIENCE = 90_000  # Milliseconds. A cold cache has to compile.
MARKUP = "<img src=x onerror=alert(1)>"
PLAIN_GAME = f'''
import outplay as op


class Count(op.Game):
    """{MARKUP}"""

    def __init__(self):
        super().__init__(actions=("{MARKUP}", "break"), observation=(1,))
        self.total = 0

    def step(self, action, rng):
        self.total += 1 // (1 - action)

    def observe(self, out):
        out[0] = self.total
'''


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studio")
    (folder / "count.py").write_text(PLAIN_GAME)
    op.train("snake", "ga", rules={"view": "rays"}, hidden=6, iterations=20, seed=1, out=folder / "runs" / "rays")
    expect.set_options(timeout=PATIENCE)
    games = "snake", "tictactoe", "checkers", "cartpole", "count.py"
    with serving(folder, *games, "--threads", 1) as (address, _), chromium() as browser:
        yield address, browser


@pytest.fixture
def visit(site):
    """Opens a view. A script's error, or a request to anywhere but the studio, fails the test."""
    address, browser = site
    faults, pages = [], []

    def open_view(view, game, **options):
        pages.append(page := browser.new_page(**options))
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", faults.append)
        page.on("request", lambda request: address in request.url or faults.append(request.url))
        page.goto(f"{address}#{view}?game={game}")
        return page

    yield open_view
    for page in pages:
        if not page.is_closed():
            faults += page.locator("#alert:visible").all_inner_texts()
            page.close()
    assert not faults


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_run_outlives_its_tab_and_is_then_resumed_and_exported(visit):
    page = visit("train", "cartpole")
    page.get_by_label("Method").select_option("ga")
    page.get_by_label("Seconds").fill("600")
    press(page, "Train")
    expect(page.get_by_text("From iteration")).to_be_visible()
    page.close()
    page = visit("train", "cartpole")
    expect(page.get_by_text("Training · cartpole-1")).to_be_visible()
    press(page, "Stop")
    page.get_by_label("Seconds").fill("0.1")
    press(page, "Resume")
    expect(page.locator(".detail")).to_contain_text("fresh games")
    page.get_by_role("link", name="Runs").click()
    page.get_by_role("checkbox", name="rays").check()
    expect(page.locator(".runs .legend span")).to_have_text(["cartpole-1", "rays"])
    page.get_by_label("Format for cartpole-1").select_option("py")
    with page.expect_download() as download:
        page.get_by_role("row", name="cartpole-1").get_by_role("button", name="Export").click()
    assert download.value.suggested_filename == "cartpole_1_bot.py" and "def " in download.value.path().read_text()


@pytest.mark.exhaustive
def test_generations_are_watched_side_by_side(visit):
    page = visit("watch", "snake")
    expect(page.locator(".panels h2")).to_have_text(["rays at iteration 1", "rays"])
    page.get_by_role("slider").fill("0")
    expect(page.locator(".move")).to_have_text(["Move 0"] * 2)
    press(page, "Step on")
    expect(page.locator(".move")).to_have_text(["Move 1"] * 2)
    expect(page.locator(".rating.chosen")).to_have_count(2)
    expect(page.get_by_text("food ahead")).to_have_count(2)
    page.get_by_label("Speed").select_option("960")
    press(page, "Play")
    expect(page.locator(".banner:visible")).to_have_count(2)
    page.get_by_role("link", name="Explain").click()
    expect(page.get_by_text("The last layer rates the moves")).to_be_visible()


def test_a_game_is_played_by_keyboard_alone(visit):
    page = visit("play", "tictactoe")
    expect(page.get_by_text("Your move")).to_be_visible()
    for key in "ArrowUp", "ArrowLeft":
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="4", exact=True)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".status")).to_contain_text("alphabeta played")
    page.keyboard.press("h")
    expect(page.locator(".region.hinted")).to_have_count(1)
    page.keyboard.press("u")
    expect(page.locator(".move")).to_have_text("Move 0")


def test_a_real_time_game_runs_on_after_a_key(visit):
    page = visit("play", "tictactoe")
    page.get_by_role("radio", name="snake").click()
    expect(page.get_by_text("Real time")).to_be_visible()
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".move")).to_have_text(re.compile("Move [3-9]"))


@pytest.mark.exhaustive
def test_a_phone_moves_a_piece_with_two_taps_and_no_view_overflows(visit):
    page = visit("play", "checkers", viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    page.get_by_label("Against").select_option("you")
    page.get_by_role("button", name="Choose among a3b4").tap()
    page.get_by_role("button", name="a3b4", exact=True).tap()
    expect(page.get_by_text("Your friend to move")).to_be_visible()
    page.get_by_role("radio", name="snake").check()
    for view, sign in ("Train", ".chart"), ("Watch", ".rating"), ("Explain", ".score"), ("Runs", "tbody"):
        page.get_by_role("navigation").get_by_role("link", name=view).tap()
        expect(page.locator(f".{view.lower()} {sign}").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view


def test_a_search_is_followed_step_by_step(visit):
    page = visit("explain", "tictactoe")
    expect(page.locator(".narration")).to_contain_text("The search plays “5”")
    page.locator(".option").nth(1).click()
    expect(page.locator(".option.cut").first).to_be_visible()
    page.get_by_role("slider").fill("0")
    expect(page.locator(".option.waiting")).to_have_count(9)
    press(page, "Step on")
    expect(page.locator(".narration")).to_contain_text("Min has 8 moves")


def test_a_game_without_a_drawing_is_played_and_its_words_stay_text(visit):
    page = visit("play", "count.py", color_scheme="dark")
    press(page, MARKUP)
    expect(page.locator(".lines")).to_have_text("total: 1")
    expect(page.locator(".about")).to_have_text(MARKUP)
    assert page.locator("main img").count() == 0
    press(page, "break")
    expect(page.get_by_role("alert")).to_contain_text("count.py, line 13")
    press(page, "Dismiss")
    press(page, "Switch between light and dark")
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
