"""Gemini CLI: every tool up front, almost as it is, from the first page of the list."""

import re
from functools import cached_property, partial

from inspector.hosts import javascript, refusals
from inspector.hosts.losses import name_losses
from inspector.hosts.view import Loss, LossKind, Sent, ServerView, ToolView, stand_in
from inspector.surface.jsontext import Json, as_object, as_text

LONGEST_NAME = 63

_KEPT_AT_EACH_END = 30
_OUTSIDE_A_NAME = re.compile("[^A-Za-z0-9_.:-]")
_OWN_PARAMETER = "wait_for_previous"
_NOTE = stand_in(f"Gemini CLI's note on {_OWN_PARAMETER}", 204)
_OWN_SCHEMA = {"type": "boolean", "description": _NOTE}


class Gemini(ServerView):
    reads_one_page = True

    @cached_property
    def prefix(self) -> str:
        server = javascript.underscored(self.listing.name, _OUTSIDE_A_NAME) + "_"
        return server if server.startswith("mcp_") else f"mcp_{server}"

    def name_for(self, name: str) -> str:
        full = self.prefix + javascript.underscored(name, _OUTSIDE_A_NAME)
        if len(full) > LONGEST_NAME:
            return f"{full[:_KEPT_AT_EACH_END]}...{full[-_KEPT_AT_EACH_END:]}"
        return full

    def refuse_server(self) -> Loss | None:
        if loss := refusals.wire_loss(self.host.product, self.listing, "nan", "no-tools-capability"):
            return loss
        for position, faults in self.listing.shared(refusals.faults).items():
            if position < len(self.tools_read):
                return faults[0].costs_server(self.host.product, self.listing, position)
        for position, tool in enumerate(self.tools_read):
            if "constructor" in tool["inputSchema"].get("properties", ()):
                why = f"Gemini CLI drops every tool, because {tool['name']} has a parameter constructor."
                path = ("inputSchema", "properties", "constructor")
                return Loss(LossKind.SERVER, "parameter-name", why, "Rename it", path, tool=position)
        return None

    def refuse_tool(self, position: int) -> Loss | None:
        if self.listing.tools[position]["name"]:
            return None
        why = "Gemini CLI drops a tool whose name is empty."
        return Loss(LossKind.TOOL, "no-name", why, "Name it", ("name",))

    def may_alter(self, position: int) -> bool:
        return _OWN_PARAMETER in self.listing.tools[position]["inputSchema"].get("properties", ())

    def hand_over(self, position: int, name: str) -> ToolView:
        tool = self.listing.tools[position]
        parsed = javascript.input_schema(self.listing, position)
        schema = _with_nullable(parsed.value) if parsed.has_type_list else parsed.value
        schema = javascript.as_validated(schema)
        schema["properties"] = {**schema.get("properties", {}), _OWN_PARAMETER: _OWN_SCHEMA}
        return ToolView(
            Sent(name, as_text(tool.get("description")), schema),
            partial(_losses, tool, name, self.prefix),
            prefix=self.prefix if name.startswith(self.prefix) else "",
            stand_ins=(_NOTE,),
        )


def _losses(tool: dict[str, Json], name: str, prefix: str) -> list[Loss]:
    losses = name_losses("Gemini CLI", tool["name"], name, prefix)
    if _OWN_PARAMETER in as_object(tool["inputSchema"].get("properties")):
        why = "Gemini CLI puts a parameter of its own in this one's place."
        path = ("inputSchema", "properties", _OWN_PARAMETER)
        what = ("its whole definition",)
        losses.append(Loss(LossKind.PARAMETERS, "name-taken", why, "Rename it", path, _OWN_PARAMETER, what))
    return losses


def _with_nullable(value: Json) -> Json:
    """One type and null become that type with `nullable`, wherever they stand."""
    if isinstance(value, list):
        return [_with_nullable(member) for member in value]
    if not isinstance(value, dict):
        return value
    changed = {key: _with_nullable(member) for key, member in value.items()}
    match value.get("type"):
        case ["null", str(other)] | [str(other), "null"]:
            changed.update(type=other, nullable=True)
    return changed
