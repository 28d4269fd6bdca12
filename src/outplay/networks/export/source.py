"""Writing a bot as source code. Each language has a template, with a short function for each operation."""

import base64
import json
import re
import textwrap
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from numpy.typing import NDArray

from outplay.networks.activations import TANH_BOTTOM, TANH_TOP
from outplay.networks.export.program import Bot

_NUMBERS_IN_A_LINE, _BASE64_IN_A_LINE = 8, 4000
_BREAKS_OUT = re.compile(r"\*(?=/)|/(?=\*)|\?(?=\?)|<(?=[/!])")  # Of a comment, or of a <script> around it.


def source_code(bot: Bot, language: str, file: Path) -> bytes:
    """`language` is c, js or py. The file's name gives C its prefix, and goes in the example of use."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "ascii": ascii,
        "base64": _base64_lines,
        "c_numbers": _c_numbers,
        "c_string": _c_string,
        "comment": _comment,
        "js_string": lambda text: json.dumps(text).replace("<", "\\u003c"),
        "paragraph": lambda text: textwrap.wrap(_comment(text), 110, break_on_hyphens=False),
    }
    program = bot.program
    known = {"program": program, "uses": program.operations, "memory": program.memory.size, "file": file}
    known |= {"prefix": _identifier(file.stem), "tanh": (TANH_TOP, TANH_BOTTOM)}
    return templates.get_template(f"{language}.jinja").render(vars(bot) | known).encode()


def _identifier(text: str) -> str:
    name = "_".join(re.findall("[A-Za-z0-9]+", text))
    return name if name[:1].isalpha() else f"bot_{name}".rstrip("_")


def _comment(text: str) -> str:
    """Text that cannot end a comment or a docstring."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return _BREAKS_OUT.sub(r"\g<0> ", printable.replace("\\", "/").replace('"', "'"))


def _c_string(text: str) -> str:
    """As UTF-8. An octal escape has at most three digits, so it cannot run on into what follows."""
    data = text.encode(errors="replace")
    return '"' + re.sub(rb'[^ -~]|["\\?]', lambda found: b"\\%03o" % found[0][0], data).decode() + '"'


def _c_numbers(values: NDArray[Any]) -> str:
    """Nine digits give back the same float32."""
    form = "%.8ef," if values.dtype.kind == "f" else "%d,"
    lines, rest = divmod(values.size, _NUMBERS_IN_A_LINE)
    return ((form * _NUMBERS_IN_A_LINE + "\n") * lines + form * rest).rstrip() % tuple(values.ravel().tolist())


def _base64_lines(values: NDArray[Any]) -> list[str]:
    """Little-endian. Whole numbers go as float64, which holds a key exactly and is JavaScript's own type."""
    text = base64.b64encode(values.astype("<f8" if values.dtype == np.int64 else f"<{values.dtype.char}").tobytes())
    return [text[start : start + _BASE64_IN_A_LINE].decode() for start in range(0, len(text), _BASE64_IN_A_LINE)]
