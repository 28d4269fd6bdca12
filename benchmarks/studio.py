"""How quickly the studio answers, in headless Chromium, and how much its page slows a run. The cache is warm.

Each time ends once the browser has painted the frame that shows the result. `python benchmarks/studio.py [PART...]`
runs only some of `start`, `moves` and `speed`.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import ROOT, Missing

from outplay.runs.folder import read_history

sys.path.append(str(ROOT / "tests"))
from studio_support import CHROMIUM, OUTPLAY, chromium, serving  # noqa: E402

REPEATS, SECONDS, MOVES = 3, 3, 12
WINDOW = {"width": 1360, "height": 860}
# `painted(test)` gives the time, in seconds since 1970, when the page first shows what passes the test.
WATCHER = """
for (const kind of ["pointerup", "keydown"])
  addEventListener(kind, (event) => (window.pressed = (performance.timeOrigin + event.timeStamp) / 1000), true);
window.painted = (test) => new Promise((resolve) => {
  const watcher = new MutationObserver(() => {
    if (!test()) return;
    watcher.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve((performance.timeOrigin + performance.now()) / 1000)));
  });
  watcher.observe(document, { subtree: true, childList: true, attributes: true });
});
window.usable = painted(() => document.querySelector("form button") && document.querySelector(".score")?.textContent);
"""


def new_page(browser):
    page = browser.new_page(viewport=WINDOW)
    page.add_init_script(WATCHER)
    return page


def delay(page, test, action):
    """The seconds from the click or key press that `action` makes until the page passes `test`."""
    page.evaluate(f"() => {{ window.result = painted(() => {test}); }}")
    action()
    return page.evaluate("async () => (await result) - pressed")


def spread(seconds, unit="s"):
    low, middle, high = (value * (1000 if unit == "ms" else 1) for value in statistics_of(seconds))
    return f"{middle:.3g} {unit} ({low:.3g} to {high:.3g})"


def statistics_of(values):
    return min(values), statistics.median(values), max(values)


def start(browser):
    """The browser is already running, as a person's is. The first round only warms the cache."""
    opening, points = [], []
    for _ in range(1 + REPEATS):
        with tempfile.TemporaryDirectory() as folder, new_page(browser) as page:
            began = time.time()
            with serving(folder) as (address, _):
                page.goto(address, wait_until="commit")
                opening.append(page.evaluate("usable") - began)
                train = page.get_by_role("button", name="Train")
                points.append(delay(page, "document.querySelector('.train').dataset.points > 0", train.click))
    yield "command to a usable page", spread(opening[1:])
    yield "Train, pressed at once, to the first point of snake", spread(points[1:])


def moves(browser):
    with tempfile.TemporaryDirectory() as folder, serving(folder) as (address, _), new_page(browser) as page:
        for game, how in ("connect4", "click"), ("2048", "key"):
            page.goto(f"{address}#play?game={game}")
            page.get_by_text("Your move").wait_for()
            time.sleep(1)
            seconds = []
            while len(seconds) < MOVES:
                if page.locator(".banner").is_visible():
                    page.get_by_role("button", name="New game").click()
                    page.get_by_text("Move 0").wait_for()
                offered = page.locator(".region" if how == "click" else ".arrow[aria-disabled=false]")
                chosen, before = offered.nth(len(seconds) % offered.count()), page.locator(".move").inner_text()
                key = f"Arrow{chosen.get_attribute('aria-label').title()}"
                action = chosen.click if how == "click" else lambda key=key: page.keyboard.press(key)
                seconds.append(delay(page, f"document.querySelector('.move').textContent != '{before}'", action))
                page.locator(".status").filter(has_not_text="thinking").wait_for()
            yield f"a move to its being drawn, {game}, by {how}", spread(seconds, "ms")


def speed(browser):
    """Runs from one seed do the same work, so this compares their times to the last iteration that both reached."""
    shares = []
    with tempfile.TemporaryDirectory() as folder, serving(folder) as (address, _):
        for repeat in range(1, REPEATS + 1):
            line = f"train snake --seconds {SECONDS} --out plain/{repeat}"
            subprocess.run([*OUTPLAY, *line.split()], cwd=folder, check=True, capture_output=True)
            with new_page(browser) as page:
                page.goto(address)
                page.get_by_label("Seconds").fill(str(SECONDS))
                time.sleep(1)
                finished = f"document.querySelector('.heading h2').textContent == 'Finished · snake-{repeat}'"
                delay(page, finished, page.get_by_role("button", name="Train").click)
            histories = (read_history(Path(folder, run)) for run in (f"plain/{repeat}", f"runs/snake-{repeat}"))
            *_, (plain, watched) = zip(*histories, strict=False)
            assert plain.steps == watched.steps
            shares.append(plain.seconds / watched.seconds)
    yield "snake's speed while watched", "{1:.0%} of the command's ({0:.0%} to {2:.0%})".format(*statistics_of(shares))


def measure(parts=(start, moves, speed)):
    if not CHROMIUM:
        raise Missing("Chromium")
    with chromium() as browser:
        for part in parts:
            yield from part(browser)


if __name__ == "__main__":
    for label, result in measure([globals()[name] for name in sys.argv[1:] or ("start", "moves", "speed")]):
        print(f"{label}: {result}", flush=True)
