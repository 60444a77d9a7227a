"""Another host's entry, rewritten in our spelling by that host's rules.

A key that has no meaning here is kept as it is, so that adding can name it. Our own file is never rewritten.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from inspector.base.errors import InputError
from inspector.servers.entry import is_on_this_computer
from inspector.servers.file import jsonc
from inspector.servers.file.jsonc import as_object, as_text

Raw = dict[str, Any]

USER_SETTING = r"\$\{user_config\.([^{}]+)\}"
"""As plugins and bundles refer to one."""
# Keys that only one host's entries have.
_TELLING_KEYS = {
    "Gemini CLI": ("httpUrl", "trust", "includeTools", "excludeTools"),
    "Claude Code": ("headersHelper", "alwaysLoad"),
    "Goose": ("cmd", "uri", "envs", "env_keys"),
    "Continue": ("requestOptions", "uses"),
    "LibreChat": ("initTimeout", "customUserVars", "serverInstructions", "requiresOAuth", "chatMenu"),
}
_OAUTH_SPELLINGS = {
    "CLIENT_ID": "clientId",
    "CLIENT_SECRET": "clientSecret",
    "callback_port": "callbackPort",
    "oauthScopes": "scopes",
}
# `pa$word` is more likely a password than a variable in lower case.
_BARE_VARIABLE = r"(?<!\w)\$([A-Za-z_]\w*)|\$([A-Z_][A-Z\d_]*)\b"


@dataclass(frozen=True)
class Dialect:
    host: str = ""
    """Empty unless the file's place or shape tells. An entry's own keys may tell then."""
    package: str = ""
    """The folder of the plugin or extension that the file describes."""

    def in_our_spelling(self, raw: Raw, workspace: str) -> Raw:
        """Raises InputError for an entry that only its host can start."""
        if jsonc.clashes(raw):
            return raw
        raw = _with_sign_in_keys(_with_places(raw, self.package, workspace))
        if rules := _RULES.get(self.host or host_of_entry(raw)):
            return rules(raw)
        return raw


ANY_HOST = Dialect()


def host_of_document(document: Raw) -> str:
    policy = as_object(document.get("mcp"))
    if "opencode.ai" in as_text(document.get("$schema")):
        return "opencode"
    if "excluded" in policy or "allowed" in policy:
        return "Gemini CLI"
    if "projects" in document and "mcp_servers" not in document:  # Codex has projects too.
        return "Claude Code"
    if "endpoints" in document:
        return "LibreChat"
    return "Continue" if document.get("schema") == "v1" else ""


def host_of_entry(raw: object) -> str:
    keys = as_object(raw)
    if keys.get("type") in ("local", "remote") and "tools" not in keys:  # Copilot has "local" and "tools".
        return "opencode"
    if any("{{LIBRECHAT_" in as_text(value) for value in as_object(keys.get("headers")).values()):
        return "LibreChat"
    return next((host for host, telling in _TELLING_KEYS.items() if keys.keys() & telling), "")


def substituted(value: Any, pattern: str, by: str | Callable[[re.Match[str]], str], depth: int = 3) -> Any:
    """With the pattern replaced in each text of an entry, none of which lies deeper than `depth`."""
    if isinstance(value, str):
        return re.sub(pattern, by, value) if re.search(pattern, value) else value
    if isinstance(value, list) and depth:
        return [substituted(item, pattern, by, depth - 1) for item in value]
    if isinstance(value, dict) and depth:
        pairs = [(key, substituted(member, pattern, by, depth - 1)) for key, member in jsonc.pairs(value)]
        return jsonc.object_of(pairs)
    return value


def _with_places(raw: Raw, package: str, workspace: str) -> Raw:
    """Fills in the folders that a host would. One that is not known stays as typed."""
    places = dict.fromkeys(("CLAUDE_PLUGIN_ROOT", "extensionPath"), package)
    places |= dict.fromkeys(
        ("CLAUDE_PROJECT_DIR", "workspacePath", "localWorkspaceFolder", "containerWorkspaceFolder"), workspace
    )

    def place(match: re.Match[str]) -> str:
        if match["variable"]:  # As a dev container names one.
            return f"${{{match['variable']}}}"
        return places.get(match["place"]) or match[0]

    pattern = r"\$\{(?:(?:local|container)Env:(?P<variable>\w+)|(?P<place>\w+)(?::-[^{}]*)?)\}"
    return dict(substituted(raw, pattern, place))


def _with_sign_in_keys(raw: Raw) -> Raw:
    """Gathers Cursor's `auth`, Codex's `scopes` and other spellings in `oauth`."""
    raw, oauth = dict(raw), as_object(raw.get("oauth"))
    if jsonc.clashes(oauth):
        return raw
    if "CLIENT_ID" in as_object(raw.get("auth")):
        oauth = raw.pop("auth") | oauth
    oauth = {_OAUTH_SPELLINGS.get(key, key): value for key, value in oauth.items()}
    for key in ("scopes", "oauthScopes"):
        if key in raw and "scopes" not in oauth:
            oauth["scopes"] = raw.pop(key)
    for key in ("redirect_uri", "callback_url"):  # Those of a host that is a web site cannot reach us.
        if "redirectUri" not in oauth and is_on_this_computer(as_text(oauth.get(key))):
            oauth["redirectUri"] = oauth.pop(key)
    if is_on_this_computer(address := f"http://{as_text(oauth.get('redirectUri'))}"):  # Kiro gives no scheme.
        oauth["redirectUri"] = address
    return raw | {"oauth": oauth} if oauth else raw


def _renamed(raw: Raw, **new_keys: str) -> Raw:
    """A key keeps its name if the entry already has the new one."""
    free = {old: new for old, new in new_keys.items() if new not in raw}
    return {free.get(key, key): value for key, value in raw.items()}


def _in_milliseconds(raw: Raw) -> Raw:
    return _renamed(raw, timeout="requestTimeout")


def _with_braces(value: Any) -> Any:
    return substituted(value, _BARE_VARIABLE, lambda match: f"${{{match[1] or match[2]}}}")


def _claude_code(raw: Raw) -> Raw:
    raw = substituted(raw, USER_SETTING, r"${input:\1}")
    oauth = as_object(raw.get("oauth"))
    port = oauth.get("callbackPort")
    if isinstance(port, str | int):  # Its clients are registered for this address.
        raw = raw | {"oauth": {"redirectUri": f"http://localhost:{port}/callback"} | oauth}
    if re.fullmatch(r"\d{1,3}", as_text(raw.get("timeout"))):
        return _renamed(raw, timeout="timeout below 1000 ms")  # Claude Code ignores it, so it is left out.
    return _in_milliseconds(raw)


def _gemini(raw: Raw) -> Raw:
    return _in_milliseconds(_with_braces(raw))


def _opencode(raw: Raw) -> Raw:
    if not isinstance(raw.get("timeout"), dict):
        return _in_milliseconds(raw)
    # One for each stage. That for running a tool is of no use here.
    stages = {f"timeout.{stage}": value for stage, value in raw["timeout"].items()}
    ours = {"timeout.startup": "connectionTimeout", "timeout.catalog": "requestTimeout"}
    if "timeout.catalog" not in stages:
        ours["timeout.request"] = "requestTimeout"
    return {key: value for key, value in raw.items() if key != "timeout"} | _renamed(stages, **ours)


def _goose(raw: Raw) -> Raw:
    if raw.get("type") in ("builtin", "platform", "frontend", "inline_python"):
        raise InputError("It is part of Goose, and has no command or URL of its own.")
    raw = _renamed(
        raw, cmd="command", uri="url", envs="env", env_keys="env_vars", timeout="startup_timeout_sec"
    )
    own = as_object(raw.get("env"))
    for key in raw.keys() & {"url", "headers"}:
        raw[key] = substituted(
            _with_braces(raw[key]), r"\$\{(\w+)\}", lambda match: as_text(own.get(match[1])) or match[0]
        )
    return raw


def _continue(raw: Raw) -> Raw:
    if "uses" in raw:
        raise InputError("It names a block on Continue's hub, which holds its command. Nothing is fetched.")
    raw = substituted(raw, r"\$\{\{ *secrets\.(\w+) *\}\}", r"${\1}")
    raw = dict(substituted(raw, r"\$\{\{ *inputs\.([\w.-]+) *\}\}", r"${input:\1}"))
    options = as_object(raw.pop("requestOptions", None))
    raw |= {key if key == "headers" else f"requestOptions.{key}": value for key, value in options.items()}
    if isinstance(raw.get("apiKey"), str):
        raw["headers"] = {"Authorization": f"Bearer {raw.pop('apiKey')}"} | as_object(raw.get("headers"))
    return raw


def _librechat(raw: Raw) -> Raw:
    raw = substituted(raw, r"\{\{(\w+)\}\}", r"${input:\1}")
    return _renamed(_in_milliseconds(raw), initTimeout="connectionTimeout")


_RULES: dict[str, Callable[[Raw], Raw]] = {
    "Claude Code": _claude_code,
    "Continue": _continue,
    "Copilot": _in_milliseconds,
    "Gemini CLI": _gemini,
    "Goose": _goose,
    "LibreChat": _librechat,
    "opencode": _opencode,
}
