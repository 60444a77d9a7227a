"""What a server's process starts with: its program, its folder and its environment."""

import os
import re
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from inspector.client.failures import RunFailed
from inspector.servers.entry import Entry

_INHERITED = frozenset(
    """
    HOME LOGNAME USER SHELL TERM PATH LANG LANGUAGE TZ TMPDIR TEMP TMP __CF_USER_TEXT_ENCODING
    DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS
    APPDATA LOCALAPPDATA HOMEDRIVE HOMEPATH USERNAME USERDOMAIN USERPROFILE COMSPEC PATHEXT OS WINDIR
    SYSTEMDRIVE SYSTEMROOT PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 PROCESSOR_ARCHITECTURE
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY NODE_USE_ENV_PROXY
    SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS NODE_USE_SYSTEM_CA
    NVM_DIR VOLTA_HOME BUN_INSTALL PNPM_HOME CARGO_HOME RUSTUP_HOME PYENV_ROOT JAVA_HOME DOTNET_ROOT
    GOPATH GOPROXY DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG
    """.split()  # noqa: SIM905
)
_INHERITED_FAMILIES = ("LC_", "XDG_", "NPM_CONFIG_", "UV_", "PIP_", "PIPX_", "ASDF_", "MISE_")
# A package manager's settings can hold its credentials, as UV_PUBLISH_TOKEN does.
_CREDENTIAL = re.compile("TOKEN|PASSWORD|SECRET|AUTH|KEY$")

# Where installers put programs that a desktop launch, which reads no shell profile, cannot see.
_USUAL_FOLDERS = (
    "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/usr/local/bin",
    "~/.local/bin",
    "~/.volta/bin",
    "~/.bun/bin",
    "~/.cargo/bin",
    "~/.asdf/shims",
    "~/.local/share/mise/shims",
)


class Invocation(NamedTuple):
    words: list[str]
    env: dict[str, str]
    cwd: str | None


def prepare(entry: Entry) -> Invocation:
    cwd = os.path.expanduser(entry.cwd)  # noqa: PTH111 (Path raises for an unknown user)
    if cwd and not os.path.isdir(cwd):  # noqa: PTH112 (Path raises for a name too long)
        raise RunFailed(
            "Folder not found", f"The working folder {cwd} does not exist.", "Correct the server's cwd."
        )
    env = {name: value for name, value in os.environ.items() if entry.from_shell or _is_inherited(name)}
    env |= {name.upper() if sys.platform == "win32" else name: value for name, value in entry.env.items()}
    program = os.path.expanduser(entry.command)  # noqa: PTH111
    if os.sep in program or "/" in program:
        path = Path(cwd, program).absolute()
        return Invocation([_program_in(path.parent, path.name) or str(path), *entry.args], env, cwd or None)
    own_path = _folders(env.get("PATH", ""))
    folders = list(dict.fromkeys([*own_path, *_folders(os.environ.get("PATH", "")), *_usual_folders()]))
    for folder in folders:
        if found := _program_in(Path(cwd, folder).absolute(), program):
            if folder not in own_path:  # `npx` needs the `node` beside it.
                env["PATH"] = os.pathsep.join([*own_path, folder])
            return Invocation([found, *entry.args], env, cwd or None)
    advice = "Install it, or give its full path as the command."
    if " " in program:
        advice = "The command is the program alone. Put the words after it in the arguments."
    raise RunFailed(
        "Command not found",
        f"The command {program} was not found. Looked in: {', '.join(folders)}.",
        advice,
    )


def _is_inherited(name: str) -> bool:
    name = name.upper()
    return name in _INHERITED or (name.startswith(_INHERITED_FAMILIES) and not _CREDENTIAL.search(name))


def _folders(path: str) -> list[str]:
    return [folder for folder in path.split(os.pathsep) if folder]


def _program_in(folder: Path, name: str) -> str | None:
    """Given a bare name, `which` on Windows would look in the current folder first."""
    endings = [""]
    if sys.platform == "win32" and not name.lower().endswith((".exe", ".com", ".cmd", ".bat")):
        endings = [".exe", ".com", ".cmd", ".bat"]
    return next(filter(None, (shutil.which(str(folder / (name + ending))) for ending in endings)), None)


def _usual_folders() -> list[str]:
    home = Path(os.path.expanduser("~"))  # noqa: PTH111
    nodes = Path(os.environ.get("NVM_DIR") or home / ".nvm").glob("versions/node/*/bin")
    newest_first = sorted(nodes, key=lambda each: [*map(int, re.findall(r"\d+", each.parent.name))])[::-1]
    folders = [home / each[2:] if each.startswith("~") else Path(each) for each in _USUAL_FOLDERS]
    return [str(folder) for folder in (*folders, *newest_first) if folder.is_absolute()]
