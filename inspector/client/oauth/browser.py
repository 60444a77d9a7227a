"""Sending the user to the browser, and hearing of their return on loopback."""

import hmac
import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from urllib.parse import parse_qsl

import anyio
from anyio.abc import SocketListener, SocketStream
from anyio.streams.buffered import BufferedByteReceiveStream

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
    returned: dict[str, str] = {}

    async def answer(visit: SocketStream) -> None:
        async with visit:
            # Browsers open spare connections, and close them unused.
            with suppress(anyio.IncompleteRead, anyio.DelimiterNotFound, anyio.BrokenResourceError):
                head = await BufferedByteReceiveStream(visit).receive_until(b"\r\n\r\n", _LONGEST_REQUEST)
                fields = _query(head)
                if returned or not hmac.compare_digest(fields.get("state", "").encode(), state.encode()):
                    await _reply(
                        visit, "400 Bad Request", "This is not the sign-in that M2H Inspector is waiting for."
                    )
                    return
                returned.update(fields)
                await _reply(visit, "200 OK", "You can close this tab and return to M2H Inspector.")
        if returned:
            waiting.cancel()

    with anyio.move_on_after(_WAIT_SECONDS) as waiting:
        async with await SocketListener.from_socket(listener) as server:
            await server.serve(answer)
    if not returned:
        raise SignInFailed(
            f"The browser did not come back within {_WAIT_SECONDS // 60} minutes.", "Sign in again."
        )
    return returned


def _query(head: bytes) -> dict[str, str]:
    """Empty unless the request is for our path."""
    target = head.decode(errors="replace").removeprefix("GET ").partition(" ")[0]
    path, _, query = target.partition("?")
    return dict(parse_qsl(query, keep_blank_values=True)) if path == _PATH else {}


async def _reply(visit: SocketStream, status: str, text: str) -> None:
    head = f"HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {len(text)}\r\n"
    await visit.send(f"{head}Cache-Control: no-store\r\nConnection: close\r\n\r\n{text}".encode())
