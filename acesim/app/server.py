"""Serves the page to this machine alone."""

import errno
import os
import secrets
import socket
import threading
import warnings
import webbrowser
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from acesim.base.errors import InputError

ADDRESS = "127.0.0.1"
OWN_NAMES = (ADDRESS, "localhost")

# Solara reads these on import. Left alone, it reports its use to an outside service, and in some
# editors' terminals has the browser fetch scripts from a CDN.
SOLARA_SETTINGS = {
    "SOLARA_APP": "acesim.app.page",
    "SOLARA_MODE": "production",
    "SOLARA_TELEMETRY_MIXPANEL_ENABLE": "false",
    "SOLARA_ASSETS_PROXY": "true",
    "SOLARA_KERNEL_CULL_TIMEOUT": "5m",  # how long Play goes on if the browser vanishes
    "SOLARA_THEME_SHOW_BANNER": "false",
    "SOLARA_THEME_TITLE": "acesim",
    "SOLARA_THEME_LOADER": "plain",
}
# Warnings from Solara and its kernel that have no bearing on this page.
NOT_FOR_USERS = (
    "Cookies with samesite=none require https",
    "Attempting to work in a virtualenv",
)


def own_pages_only(app: ASGIApp) -> ASGIApp:
    """Any site open in the browser can reach a local port. This turns it away."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            host = headers.get("host", "")
            own = f"http://{host}"
            if host.partition(":")[0] not in OWN_NAMES or headers.get("origin", own) != own:
                if scope["type"] == "websocket":
                    return await send({"type": "websocket.close"})
                refusal = PlainTextResponse(f"acesim answers only at {ADDRESS}.", 403)
                return await refusal(scope, receive, send)
        await app(scope, receive, send)

    return guarded


def with_a_key_for_each_tab(app: ASGIApp) -> ASGIApp:
    """It is in the tab's address, so a reload brings it along."""

    async def keyed(scope: Scope, receive: Receive, send: Send) -> None:
        is_new = scope["type"] == "http" and scope["path"] == "/" and not scope["query_string"]
        answer = RedirectResponse(f"/?{secrets.token_hex(8)}") if is_new else app
        await answer(scope, receive, send)

    return keyed


def listen(port: int) -> socket.socket:
    """A browser's request then waits until the page is served."""
    if not 0 <= port <= 65535:
        raise InputError(f"the port must be from 0 to 65535, not {port}")
    try:
        return socket.create_server((ADDRESS, port))
    except OSError as error:
        problem = "is in use" if error.errno == errno.EADDRINUSE else "cannot be opened"
        raise InputError(f"port {port} {problem}; choose another, or 0 for any free one") from None


def url_of(listener: socket.socket) -> str:
    return f"http://{ADDRESS}:{listener.getsockname()[1]}"


def serve(listener: socket.socket, open_browser: bool) -> None:
    """Until Ctrl+C."""
    os.environ.update(SOLARA_SETTINGS)
    for warning in NOT_FOR_USERS:
        warnings.filterwarnings("ignore", warning)
    import uvicorn
    from solara.server.starlette import app

    config = uvicorn.Config(
        own_pages_only(with_a_key_for_each_tab(app)),
        log_level="error",
        timeout_graceful_shutdown=2,
        ws_per_message_deflate=False,  # frames are compressed already
    )
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[url_of(listener)], daemon=True).start()
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
