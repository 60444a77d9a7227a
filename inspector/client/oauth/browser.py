"""Sending the user to the browser, and hearing of their return on loopback."""

import asyncio
import hmac
import os
import socket
import subprocess
import sys
import threading
from typing import cast
from urllib.parse import parse_qsl

from inspector.client.oauth.steps import SignInFailed

_WAIT_SECONDS = 300
_LONGEST_REQUEST = 64 * 1024
_PATH = "/callback"


def open_browser(address: str) -> None:
    """`webbrowser` runs in a process of its own: a browser may block, or print into our JSON."""
    command = [sys.executable, "-I", "-m", "webbrowser", "-t", address]
    # Without TERM it picks no text-mode browser, which would have no terminal here.
    env = {name: value for name, value in os.environ.items() if name != "TERM"}
    quiet = subprocess.DEVNULL

    def run() -> None:
        subprocess.run(command, stdin=quiet, stdout=quiet, stderr=quiet, env=env, start_new_session=True)

    threading.Thread(target=run, daemon=True).start()


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]  # `os.strerror` does not know Windows' socket errors.
        cause = f"Cannot listen on port {port} for the browser's return: {reason}."
        raise SignInFailed(cause, "Free that port, or change the server's oauth callbackPort.") from error


def redirect_address(listener: socket.socket) -> str:
    return f"http://127.0.0.1:{listener.getsockname()[1]}{_PATH}"


async def await_return(listener: socket.socket, state: str) -> dict[str, str]:
    """The query of the first visit that brings our `state`. Any other visit is turned away."""
    loop = asyncio.get_running_loop()
    returned: asyncio.Future[dict[str, str]] = loop.create_future()
    visits: set[asyncio.BaseTransport] = set()
    server = await loop.create_server(lambda: _Visit(state, returned, visits), sock=listener)
    try:
        async with asyncio.timeout(_WAIT_SECONDS):
            return await returned
    except TimeoutError:
        cause = f"The browser did not come back within {_WAIT_SECONDS // 60} minutes."
        raise SignInFailed(cause, "Sign in again.") from None
    finally:
        server.close()
        for visit in list(visits):  # Browsers open spare connections.
            visit.close()


class _Visit(asyncio.Protocol):
    def __init__(
        self, state: str, returned: asyncio.Future[dict[str, str]], visits: set[asyncio.BaseTransport]
    ) -> None:
        self._state, self._returned, self._visits = state, returned, visits
        self._request = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._visits.add(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._visits.discard(self._transport)

    def data_received(self, data: bytes) -> None:
        self._request += data
        if b"\r\n\r\n" not in self._request and len(self._request) < _LONGEST_REQUEST:
            return
        target = self._request.decode(errors="replace").removeprefix("GET ").partition(" ")[0]
        path, _, query = target.partition("?")
        fields = dict(parse_qsl(query, keep_blank_values=True))
        is_ours = path == _PATH and hmac.compare_digest(
            fields.get("state", "").encode(), self._state.encode()
        )
        if is_ours and not self._returned.done():
            self._returned.set_result(fields)
            self._reply("200 OK", "You can close this tab and return to M2H Inspector.")
        else:
            self._reply("400 Bad Request", "This is not the sign-in that M2H Inspector is waiting for.")

    def _reply(self, status: str, text: str) -> None:
        head = f"HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {len(text)}\r\n"
        self._transport.write(f"{head}Cache-Control: no-store\r\nConnection: close\r\n\r\n{text}".encode())
        self._transport.close()
