"""Listening on this machine alone, and opening the page."""

import contextlib
import mimetypes
import socket
import threading
import webbrowser
from collections.abc import Mapping, Sequence

from outplay.errors import OutplayError, import_extra
from outplay.settings import whole_number
from outplay.studio.coach import Coach

HOST, USUAL_PORT = "127.0.0.1", 8765


def serve(
    games: Sequence[str],
    rules: Mapping[str, str],
    folders: Sequence[str],
    port: int | None,
    threads: int | None,
    browser: bool,
) -> None:
    """Run until Ctrl-C."""
    with listening(port) as listener, contextlib.closing(Coach()) as coach, contextlib.suppress(KeyboardInterrupt):
        coach.warm_up()
        uvicorn, _ = (import_extra(module, "studio") for module in ("uvicorn", "fastapi"))
        from outplay.studio.app import make_app

        app, address = make_app(coach, games, rules, folders, threads), f"http://{HOST}:{listener.getsockname()[1]}/"
        print(f"The studio is at {address}  Ctrl-C stops it, and saves any run.", flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise, and a browser would refuse a module.
        config = uvicorn.Config(
            app,
            log_level="warning",
            ws="none",
            proxy_headers=False,
            timeout_keep_alive=600,
            timeout_graceful_shutdown=2,
        )
        uvicorn.Server(config).run([listener])


def listening(port: int | None) -> socket.socket:
    """Without a `port`, the usual one, or any that is free if that is taken."""
    try:
        listener = socket.create_server((HOST, USUAL_PORT if port is None else whole_number("port", port, 0, 65_535)))
    except OSError as error:
        if port is None:
            return listening(0)
        raise OutplayError(f"Cannot listen on port {port}: {error.strerror}. Choose another --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each small reply waits 40 ms.
    return listener
