"""Refusing what did not come from the studio's own page, and telling the browser to trust nothing else."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BYTES = 64_000
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")  # Any port, so that one can be forwarded.
_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = _refusal(Headers(scope=scope), scope["path"]) if scope["type"] == "http" else None
        app = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self._app
        await app(scope, receive, send_with_headers)


def _refusal(headers: Headers, path: str) -> tuple[int, str] | None:
    host, length = headers.get("host", ""), headers.get("content-length", "0")
    if not _OWN_HOST.fullmatch(host):  # Another site's name can be made to point at this machine.
        return 403, "The studio answers only at 127.0.0.1 and localhost."
    is_foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and path != "/"
    if is_foreign or headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "The studio answers only its own page."
    if "transfer-encoding" in headers or not length.isdecimal() or len(length) > 9 or int(length) > MOST_BYTES:
        return 413, f"A request must state its length, which may be up to {MOST_BYTES:,} bytes."
    return None
