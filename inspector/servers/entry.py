"""One server as the user wrote it, and as it is about to be started."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Transport = Literal["stdio", "http", "sse"]
Era = Literal["auto", "modern", "legacy"]


@dataclass(frozen=True)
class OAuthSettings:
    client_id: str = ""
    client_secret: str = field(default="", repr=False)
    client_metadata_url: str = ""
    scopes: tuple[str, ...] = ()
    callback_port: int = 0


@dataclass(frozen=True)
class Entry:
    """Variables stand as typed until `variables.resolve` makes a `Launch` of it."""

    name: str
    transport: Transport = "stdio"
    command: str = ""
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    env_file: str = ""
    cwd: str = ""
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    oauth: OAuthSettings = OAuthSettings()
    timeout: float | None = None
    """Seconds to wait for one answer."""
    era: Era = "auto"
    client_capabilities: Mapping[str, Any] | None = None
    """Replaces the default set."""
    disabled: bool = False
    ignored_checks: tuple[str, ...] = ()
    workspace: str = ""
    """The value of `${workspaceFolder}`, where the file's place tells it."""
    from_shell: bool = False
    """Typed after `--`: it inherits the whole environment, and the shell has already expanded it."""
    fault: str = ""
    """Why the entry cannot be used. It is listed all the same, and running it fails with this."""


@dataclass(frozen=True)
class Launch:
    entry: Entry
    """With every variable that could be resolved filled in."""
    secrets: frozenset[str] = field(default=frozenset(), repr=False)
    unset: tuple[str, ...] = ()
    """The variables that stayed as typed."""
    answers: tuple[str, ...] = field(default=(), repr=False)
    """Those of the secrets that the user was asked for."""
