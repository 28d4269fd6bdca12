"""Showing things inline in Jupyter, and in the notebooks that are built on it."""

import base64
import html
import sys
from collections.abc import Callable, Iterable, Sequence


def is_open() -> bool:
    """Whether this code runs in a notebook's kernel. IPython in a terminal has none."""
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def show(markup: str) -> Callable[[str], None]:
    """Show some HTML under the running cell. Gives a function that replaces it."""
    display = sys.modules["IPython"].display
    handle = display.display(display.HTML(markup), display_id=True)
    return lambda newer: handle.update(display.HTML(newer))


def card(
    title: str, lines: Iterable[str] = (), pictures: Iterable[bytes] = (), table: Sequence[Sequence[str]] = ()
) -> str:
    """HTML in which all text stays text. Each picture is a PNG or a GIF, and the table's first row is its heading."""
    rows = "".join(
        "<tr>" + "".join(_element("td" if index else "th", cell) for cell in row) + "</tr>"
        for index, row in enumerate(table)
    )
    parts = [f"<p>{_element('b', title)}</p>", f"<table>{rows}</table>" * bool(table)]
    parts += [_element("p", line) for line in lines]
    for picture in pictures:
        source = (
            f"data:image/{'gif' if picture.startswith(b'GIF') else 'png'};base64,{base64.b64encode(picture).decode()}"
        )
        parts.append(f'<img src="{source}" alt="{html.escape(title)}" style="max-width: min(100%, 640px)">')
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'  # A dollar sign starts no formula.


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{html.escape(text)}</{tag}>"
