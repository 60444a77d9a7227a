"""The `manifest.json` of an MCP bundle, once called a desktop extension."""

import json
import re
import sys
from typing import Any

from inspector.servers.file.dialects import USER_SETTING, Raw, substituted
from inspector.servers.file.jsonc import as_list, as_object


def is_manifest(document: object) -> bool:
    server = as_object(as_object(document).get("server"))
    return "mcp_config" in server or "entry_point" in server


def entry_in(manifest: Raw, folder: str) -> Raw:
    """A user setting becomes its default, or else an input. Without a folder, `${__dirname}` stays."""
    raw = _for_this_system(as_object(manifest["server"]))
    settings = as_object(manifest.get("user_config"))

    def values(key: str) -> list[str]:
        default = as_object(settings.get(key)).get("default")
        given = [each for each in as_list(default) or [default] if isinstance(each, str | int) and each != ""]
        if not given:
            return [f"${{input:{key}}}"]
        return [each if isinstance(each, str) else json.dumps(each) for each in given]

    def words(argument: Any) -> list[Any]:
        """A setting that holds several values is several arguments."""
        whole = isinstance(argument, str) and re.fullmatch(USER_SETTING, argument)
        return list(values(whole[1])) if whole else [argument]

    if isinstance(raw.get("args"), list):
        raw["args"] = [word for argument in raw["args"] for word in words(argument)]
    raw = substituted(raw, USER_SETTING, lambda match: ",".join(values(match[1])))
    places = {name.upper(): f"${{userHome}}/{name}" for name in ("Desktop", "Documents", "Downloads")}
    places |= {"HOME": "${userHome}", "__dirname": folder}
    raw = dict(substituted(raw, r"\$\{(\w+)\}", lambda match: places.get(match[1]) or match[0]))
    return raw | {"name": manifest.get("name")}


def _for_this_system(server: Raw) -> Raw:
    raw = dict(as_object(server.get("mcp_config")))
    if not raw and server.get("type") == "uv":
        return {"command": "uv", "args": ["run", "--directory", "${__dirname}", server.get("entry_point")]}
    override = as_object(as_object(raw.pop("platform_overrides", None)).get(sys.platform))
    if "env" in override:
        override = override | {"env": as_object(raw.get("env")) | as_object(override["env"])}
    return raw | override
