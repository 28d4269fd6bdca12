"""`new`: starting a game's file from the template."""

import errno
import importlib.resources
import keyword
import re
from pathlib import Path

from outplay.errors import OutplayError
from outplay.files import user_path


def write_new_game(file: str) -> Path:
    path = user_path(file if file.endswith(".py") else f"{file}.py")
    name = "".join(word[:1].upper() + word[1:] for word in re.findall(r"[A-Za-z0-9]+", path.stem))
    if not name.isidentifier() or keyword.iskeyword(name):
        name = f"Game{name}"
    text = importlib.resources.files(__package__).joinpath("template.py").read_text("utf-8")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "x", encoding="utf-8") as new:
            new.write(text.replace("class Catch(", f"class {name}("))
    except OSError as error:
        if error.errno == errno.ENOSPC:
            path.unlink(missing_ok=True)
        raise OutplayError(f"Cannot create {path}: {error.strerror}. Choose another name.") from error
    return path
