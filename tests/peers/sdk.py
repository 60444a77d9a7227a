"""A server on the official Python SDK: on stdio, or with `http` on a free port that it prints."""

import socket
import sys

from mcp.server import MCPServer

server = MCPServer("sdk", instructions="Adds numbers.")


@server.tool()
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.prompt()
def greet(name: str) -> str:
    return f"Hello, {name}."


@server.resource("memo://one")
def one() -> str:
    return "One"


@server.resource("memo://{number}")
def memo(number: str) -> str:
    return number


if __name__ == "__main__":
    if sys.argv[1:] == ["http"]:
        import uvicorn

        app = server.streamable_http_app()
        app.router.routes.extend(server.sse_app().routes)
        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1], flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
    else:
        server.run()
