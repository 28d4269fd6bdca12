"""Sending a user's game to a process that has none of their files.

Their classes and functions travel whole, and so does their source, which the compiler reads and errors quote.
"""

import atexit
import dis
import io
import linecache
import marshal
import pickle
import shutil
import sys
import tempfile
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

import outplay
from outplay.engine.blame import is_users, summary
from outplay.errors import OutplayError


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Notes the source of all the code that it packs, and of modules beside it that the code imports as it runs."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.sources: dict[str, list[str]] = {}
        self.siblings: dict[str, bytes] = {}

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):
            self.sources[thing.co_filename] = linecache.getlines(thing.co_filename)
            self._note_siblings(Path(thing.co_filename).parent, thing)
            return marshal.loads, (marshal.dumps(thing),)  # cloudpickle would drop the file's name.
        return super().reducer_override(thing)

    def _note_siblings(self, folder: Path, code: CodeType) -> None:
        for name in _imports(code):
            if name not in self.siblings and is_users(str(path := folder / f"{name}.py")) and path.is_file():
                self.siblings[name] = path.read_bytes()
                self._note_siblings(folder, compile(self.siblings[name], path, "exec"))


def pack(thing: Any) -> bytes:
    own = [module for name, module in list(sys.modules.items()) if _is_users_module(name, module)]
    added = [module for module in own if module.__name__ not in cloudpickle.list_registry_pickle_by_value()]
    try:
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        packer = _Packer(file := io.BytesIO())
        packer.dump(thing)
    except Exception as error:
        raise OutplayError(
            f"The game or a player cannot be sent to another process. {summary(error)}. Keep open files, locks and"
            " windows out of it, or leave out --ray."
        ) from error
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
    return pickle.dumps((outplay.__version__, packer.sources, packer.siblings, file.getvalue()))


def unpack(parcel: bytes) -> Any:
    version, sources, siblings, pickled = pickle.loads(parcel)
    if version != outplay.__version__:
        raise OutplayError(f"A worker has Outplay {outplay.__version__}, not {version}. Install the same on each node.")
    for file, lines in sources.items():
        linecache.cache[file] = 0, None, lines, file  # With no time of change, it is never checked against the disk.
    if siblings:
        atexit.register(shutil.rmtree, folder := tempfile.mkdtemp(prefix="outplay"), True)
        for name, text in siblings.items():
            Path(folder, f"{name}.py").write_bytes(text)
            sys.modules.pop(name, None)
        sys.path.insert(0, folder)
    try:
        return pickle.loads(pickled)
    except Exception as error:
        raise OutplayError(
            f"A worker could not load the game. {summary(error)}. Each node needs the libraries that it imports."
        ) from error


def _is_users_module(name: str, module: Any) -> bool:
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return isinstance(file, str) and file.endswith(".py") and is_users(file) and module.__name__ == name != "__main__"


def _imports(code: CodeType) -> set[str]:
    inner = [_imports(each) for each in code.co_consts if isinstance(each, CodeType)]
    return {step.argval for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME"}.union(*inner)
