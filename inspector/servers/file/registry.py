"""The MCP Registry's `server.json`, which gives one server as several packages and addresses."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from inspector.servers.file.dialects import Raw
from inspector.servers.file.jsonc import as_list, as_object, as_text


class _Runner(NamedTuple):
    command: str
    options: tuple[str, ...] = ()
    before_version: str = "@"


_DOCKER = _Runner("docker", ("run", "-i", "--rm"), ":")
_RUNNERS = {
    "npm": _Runner("npx", ("-y",)),
    "pypi": _Runner("uvx"),
    "nuget": _Runner("dnx", ("--yes",)),
    "oci": _DOCKER,
    "docker": _DOCKER,
}
# Any other hint, such as node or python, cannot fetch a package.
_OTHER_RUNNERS = ("bunx", "pnpx", "podman")
_PUBLIC_REGISTRY = r"https://(?:[\w-]+\.)*(?:npmjs|pypi|nuget)\.(?:org|com)(?:/|$)"
_VARIABLE = re.compile(r"(?<!\$)\{([\w.-]+)\}")
_USED_KEYS = (
    *("registryType", "registryName", "identifier", "name", "version", "transport", "runtimeHint"),
    "registryBaseUrl",
    *("runtimeArguments", "packageArguments", "environmentVariables"),
    *("type", "transportType", "url", "headers", "variables"),
)


class Way(NamedTuple):
    """One way to reach the server."""

    kind: str
    raw: Raw
    optional: tuple[str, ...] = ()
    """The settings that were left unset, as they need no value."""
    fault: str = ""


def descriptions_in(document: object) -> list[Raw]:
    """Of a `server.json`, or of an answer of the registry's API, which wraps one or lists several."""
    items = map(as_object, as_list(as_object(document).get("servers")) or [document])
    unwrapped = [as_object(item.get("server")) or item for item in items]
    return [each for each in unwrapped if isinstance(each.get("name"), str) and any(_listed(each))]


def name_of(description: Raw) -> str:
    """`com.example/tides` is tides, and `com.tides/mcp` is too."""
    owner, _, name = str(description["name"]).rpartition("/")
    if owner and name in ("mcp", "server", "mcp-server"):
        return owner.rpartition(".")[2]
    return name


def ways_in(description: Raw) -> Iterator[Way]:
    for given in _listed(description):
        settings = _Settings()
        unused = {key: value for key, value in given.items() if key not in _USED_KEYS}
        kind = as_text(given.get("registryType") or given.get("registryName") or "remote").strip().lower()
        if kind == "remote":
            raw = settings.remote(given)
        elif fault := _package_fault(kind, given):
            yield Way(kind, {}, fault=fault)
            continue
        else:
            raw = settings.package(_RUNNERS[kind], given)
        yield Way(kind, raw | {f"{kind}.{key}": unused[key] for key in unused}, tuple(settings.optional))


def _listed(description: Raw) -> Iterator[Raw]:
    """Other files have `packages` and `remotes` too, such as a lock file, but of another shape."""
    for package in map(_in_camel_case, as_list(description.get("packages"))):
        if package.get("registryType") or package.get("registryName"):
            yield package
    for remote in map(_in_camel_case, as_list(description.get("remotes"))):
        if "url" in remote and (remote.get("type") or remote.get("transportType")):
            yield remote


def _in_camel_case(value: object) -> Raw:
    """Files from before September 2025 spell their keys `like_this`."""
    members = as_object(value).items()
    return {re.sub(r"_([a-z])", lambda match: match[1].upper(), key): member for key, member in members}


def _package_fault(kind: str, package: Raw) -> str:
    if kind == "mcpb":
        return "It is a bundle to download. Unpack that, and add its manifest.json."
    if kind not in _RUNNERS:
        return f'Its "registryType" is none of {", ".join(_RUNNERS)}, so no command is known for it.'
    if not isinstance(package.get("identifier") or package.get("name"), str):
        return 'Its package has no "identifier".'
    base = as_text(package.get("registryBaseUrl") or "")
    if base and _RUNNERS[kind] is not _DOCKER and not re.match(_PUBLIC_REGISTRY, base):
        # The usual command would run whatever has that name in the public one.
        return "Its package is in a registry of its own. Add the command that fetches it from there."
    if as_object(package.get("transport")).get("type", "stdio") != "stdio":
        return "Its package listens on a port. Start it yourself, and add its URL."
    return ""


class _Settings:
    """Gives each setting its value or default, asks for one that is required, and notes the others."""

    def __init__(self) -> None:
        self.optional: list[str] = []

    def remote(self, remote: Raw) -> Raw:
        url = self._value(
            {"value": remote["url"], "variables": remote.get("variables"), "isRequired": True}, ""
        )
        headers = self._named(remote.get("headers"), "${{input:{}}}")
        return {"type": remote.get("type") or remote["transportType"], "url": url, "headers": headers}

    def package(self, runner: _Runner, package: Raw) -> Raw:
        env = self._named(package.get("environmentVariables"), "${{{}}}")
        given = self._arguments(package.get("runtimeArguments"))
        own = self._arguments(package.get("packageArguments"))
        command = package.get("runtimeHint") or runner.command
        if command not in _OTHER_RUNNERS:
            command = runner.command
        options = [option for option in runner.options if option not in given]
        if runner is _DOCKER:
            given = [word for word in given if word != "run"]
            options = ["run", *(option for option in options if option != "run")]
            given += [word for name in env for word in ("-e", name)]
        elif command != runner.command:
            options = []
        if runner.command == "dnx" and own:
            own.insert(0, "--")
        if {"--from", "--package"} & set(given):  # These name the package, so what follows is its program.
            named_last = given[-1] in ("--from", "--package")
            target = [_pinned(runner, package)] if named_last else _program(package, given, own)
        else:
            target = [_pinned(runner, package)]
        return {"command": command, "args": [*options, *given, *target, *own], "env": env}

    def _named(self, listed: object, when_required: str) -> dict[str, Any]:
        values = {}
        for setting in map(_in_camel_case, as_list(listed)):
            name = as_text(setting.get("name", ""))
            if (value := self._value(setting, when_required.format(name))) is None:
                self.optional.append(name)
            else:
                values[name] = value
        return values

    def _arguments(self, listed: object) -> list[str]:
        words = []
        for argument in map(_in_camel_case, as_list(listed)):
            flag = as_text(argument.get("name", "")) if argument.get("type") == "named" else ""
            hint = as_text(argument.get("valueHint") or flag.lstrip("-") or "argument")
            takes_value = argument.keys() & {"value", "default", "valueHint", "format", "choices", "isSecret"}
            if flag and not takes_value and not argument.get("description"):
                words.append(flag)
            elif (value := self._value(argument, f"${{input:{hint}}}")) is None:
                self.optional.append(flag or hint)
            else:
                words += filter(None, (flag, value))
        return words

    def _value(self, setting: Raw, when_required: str) -> str | None:
        """None for an optional setting that only the user could give."""
        value = setting.get("value", setting.get("default"))
        if not isinstance(value, str | bool):
            return when_required if setting.get("isRequired") else None
        text = str(value).lower() if isinstance(value, bool) else value
        variables = as_object(setting.get("variables"))
        filled: dict[str, Any] = {}
        for name in _VARIABLE.findall(text):
            variable = _in_camel_case(variables.get(name))
            filled[name] = variable.get("value", variable.get("default"))
            if not isinstance(filled[name], str):
                if not (setting.get("isRequired") or variable.get("isRequired")):
                    return None
                filled[name] = f"${{input:{name}}}"
        return _VARIABLE.sub(lambda match: filled[match[1]], text)


def _pinned(runner: _Runner, package: Raw) -> str:
    name, version = as_text(package.get("identifier") or package["name"]), as_text(package.get("version"))
    host = as_text(package.get("registryBaseUrl") or "").rpartition("://")[2].strip("/")
    if runner is _DOCKER and host and not name.startswith(f"{host}/"):
        name = f"{host}/{name}"
    has_version = re.search(r"[:@]", name.rpartition("/")[2])
    return f"{name}{runner.before_version}{version}" if version and not has_version else name


def _program(package: Raw, given: list[str], own: list[str]) -> list[str]:
    """The package's name, unless the arguments already give the program to run."""
    follows_an_option_value = not any(word.startswith("-") for word in given[-2:])
    if follows_an_option_value or (own and not own[0].startswith("-")):
        return []
    return [as_text(package.get("identifier") or package["name"])]
