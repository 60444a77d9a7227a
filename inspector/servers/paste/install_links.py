"""The links behind a README's "Add to Cursor" and "Install in VS Code" buttons. They hold the entry."""

import re
from base64 import urlsafe_b64decode
from urllib.parse import unquote

from inspector.base.errors import InputError
from inspector.servers.file import jsonc
from inspector.servers.file.find_servers import FoundServer, named, servers_in

_INSTALL_LINK = re.compile(r"[^?]*?(?:\bmcp/install|/install-mcp)\?(.+)")


def servers_in_link(url: str) -> list[FoundServer]:
    """Any other URL has none."""
    if not (match := _INSTALL_LINK.fullmatch(url)):
        return []
    # Not `parse_qs`, which would turn the + of base64 into a space.
    fields = {key: unquote(value) for key, _, value in (pair.partition("=") for pair in match[1].split("&"))}
    config = fields.get("config") or unquote(match[1])
    try:
        if not config.startswith("{"):
            config = urlsafe_b64decode(config + "==").decode()  # Links often drop the padding.
        raw = jsonc.parse(config)
    except (InputError, ValueError):
        raw = None
    if not isinstance(raw, dict):
        raise InputError("That is a link to install a server, but it is cut off or damaged.")
    return [named(fields["name"], raw)] if fields.get("name") and "config" in fields else [*servers_in(raw)]
