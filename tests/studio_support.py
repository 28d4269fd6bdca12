"""A real `outplay studio` process, and a real Chromium to open it in. The benchmark uses these too."""

import contextlib
import re
import shutil
import signal
import subprocess
import sys

OUTPLAY = [sys.executable, "-c", "from outplay.cli.main import run; run()"]
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextlib.contextmanager
def serving(folder, *arguments):
    """Gives the address and the process."""
    command = [*OUTPLAY, "studio", "--port", "0", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0], process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(30)
            finally:
                process.kill()


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])
        try:
            yield browser
        finally:
            browser.close()
