"""The examples in the README and the docs work. Each page's are run in order, in an empty folder.

`python` blocks share a namespace, except that one which starts with a comment such as `# catch.py` is saved as that
file. In `console` blocks, the lines that start with `$ outplay` are run, and `play` is told to quit.
`sh` blocks hold what needs another machine, a browser or an installer. Their `outplay` lines are only parsed.
"""

import io
import linecache
import re
import shlex
import sys
import textwrap
import types
from pathlib import Path

import pytest
import typer
from support import ROOT

import outplay as op
from outplay.cli.main import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# (\w+\.py)\n")


@pytest.fixture
def run_page(command, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setitem(sys.modules, "docs_page", module := types.ModuleType("docs_page"))
    saved = []

    def run_python(code, place):
        if name := FILE_NAME.match(code):
            saved.append(Path(name[1]))
            saved[-1].write_text(code, "utf-8")
            sys.path_importer_cache.pop(str(tmp_path), None)
        else:
            monkeypatch.setitem(linecache.cache, place, (len(code), None, code.splitlines(keepends=True), place))
            exec(compile(code, place, "exec"), vars(module))

    def run(text, name):
        for block in BLOCK.finditer(text):
            language, code = block[1], textwrap.dedent(block[2])
            place = f"{name}, block at line {len(text[: block.start(2)].splitlines())}"
            if language == "python":
                run_python(code, place)
            for line in re.findall(r"^(?:\$ )?outplay (.*)", code.replace("\\\n", " "), re.MULTILINE):
                first, *rest = shlex.split(line, comments=True)
                if language == "sh":
                    typer.main.get_command(app).commands[first].make_context(first, rest)
                elif language == "console":
                    monkeypatch.setattr("sys.stdin", io.StringIO("quit\n"))
                    result = command(first, *rest)
                    assert result.returncode == 0, f"{place}: outplay {line}\n{result.stderr}"

    yield run
    for file in saved:
        sys.modules.pop(file.stem, None)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, run_page):
    run_page(page.read_text("utf-8"), page.name)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text("utf-8"))):
        assert (target := page.parent / file if file else page).exists()
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], file


def test_the_reference_has_every_command_and_public_name():
    text = (ROOT / "docs" / "reference.md").read_text("utf-8")
    wanted = [*(f"op.{name}" for name in op.__all__), *(f"`{name}" for name in typer.main.get_command(app).commands)]
    assert not [name for name in wanted if name not in text]


def test_a_broken_example_is_noticed(run_page):
    with pytest.raises(AssertionError, match="Unknown game"):
        run_page("```console\n$ outplay check snak\n```\n", "page")
    with pytest.raises(ZeroDivisionError):
        run_page("```python\nzero = 0\n```\n\n```sh\nfalse\n```\n\n```python\n1 / zero\n```\n", "page")
