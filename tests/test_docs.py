"""The examples in the README and the docs work. Each page's are run in order, in an empty folder.

`python` blocks share a namespace, except that one which starts with a comment such as `# catch.py` is saved as that
file. In `console` blocks, the lines that start with `$ outplay` are run. Other blocks are only for reading.
"""

import linecache
import re
import shlex
import sys
import textwrap
import types
from pathlib import Path

import pytest
from support import ROOT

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
            elif language == "console":
                for line in re.findall(r"^\$ outplay\b(.*)", code.replace("\\\n", " "), re.MULTILINE):
                    result = command(*shlex.split(line, comments=True))
                    assert result.returncode == 0, f"{place}: outplay{line}\n{result.stderr}"

    yield run
    for file in saved:
        sys.modules.pop(file.stem, None)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, run_page):
    run_page(page.read_text("utf-8"), page.name)


def test_a_broken_example_is_noticed(run_page):
    with pytest.raises(AssertionError, match="Unknown game"):
        run_page("```console\n$ outplay check snak\n```\n", "page")
    with pytest.raises(ZeroDivisionError):
        run_page("```python\nzero = 0\n```\n\n```sh\nfalse\n```\n\n```python\n1 / zero\n```\n", "page")
