"""opencode: every tool up front, with a schema that is cut down to suit the model's provider."""

from functools import cached_property, partial

from inspector.hosts import javascript, refusals
from inspector.hosts.listing import ToolListing
from inspector.hosts.losses import name_losses, schema_losses
from inspector.hosts.opencode_outputs import uncompilable
from inspector.hosts.opencode_schemas import for_google, for_openai
from inspector.hosts.plain import Grade, grade, limits_lost
from inspector.hosts.view import Instructions, Loss, LossKind, Sent, ServerView, ToolView
from inspector.surface.jsontext import Json, as_object, as_text

_INDENT = "    "


class ForAnthropic(ServerView):
    """The other providers differ only in what they make of a schema."""

    @staticmethod
    def reduced(schema: dict[str, Json]) -> Json:
        return schema

    @cached_property
    def prefix(self) -> str:
        return javascript.underscored(self.listing.name) + "_"

    def name_for(self, name: str) -> str:
        return self.prefix + javascript.underscored(name)

    def refuse_server(self) -> Loss | None:
        return self.listing.shared(_server_loss)

    def pass_instructions(self, text: str) -> Instructions:
        if not (text := javascript.trim(text)):
            return Instructions(None, "none")
        return Instructions(_INDENT + text.replace("\n", "\n" + _INDENT), "whole")

    def may_alter(self, position: int) -> bool:
        return _wants_other_keys(self.listing.tools[position]["inputSchema"])

    def hand_over(self, position: int, name: str) -> ToolView:
        tool = self.listing.tools[position]
        closed = javascript.as_validated(javascript.input_schema(self.listing, position).value)
        closed.setdefault("properties", {})
        closed["additionalProperties"] = False
        sent = Sent(name, as_text(tool.get("description")), self.reduced(closed))
        is_whole = sent.schema is closed
        return ToolView(sent, partial(_losses, tool, sent, self.prefix, is_whole), prefix=self.prefix)


class _Reducing(ForAnthropic):
    kept_limits: frozenset[str]
    """Those that `reduced` leaves in a schema that is not intricate."""

    def may_alter(self, position: int) -> bool:
        return grade(self.listing, position) > Grade.PLAIN or super().may_alter(position)

    def alterations(self, position: int) -> list[Loss]:
        if grade(self.listing, position) < Grade.INTRICATE and not super().may_alter(position):
            return limits_lost(self.listing, position, self.host.product, self.kept_limits)
        return super().alterations(position)


class ForOpenAI(_Reducing):
    kept_limits = frozenset({"enum"})
    reduced = staticmethod(for_openai)


class ForGoogle(_Reducing):
    kept_limits = frozenset({"enum", "format", "minLength"})
    reduced = staticmethod(for_google)


def _server_loss(listing: ToolListing) -> Loss | None:
    if loss := refusals.wire_loss("opencode", listing, "nan", "cursor-loop", "no-tools-capability"):
        return loss
    skips_output_schemas = False
    for position, faults in listing.shared(refusals.faults).items():
        for fault in faults:
            if fault.cause != "bad-output":
                return fault.costs_server("opencode", listing, position)
            skips_output_schemas = True  # It lists the tools again, and ignores them all.
    if skips_output_schemas:
        return None
    for position, tool in enumerate(listing.tools):
        if "outputSchema" in tool and (obstacle := uncompilable(tool["outputSchema"])):
            return obstacle.costs_server("opencode", listing, position)
    return None


def _wants_other_keys(root: dict[str, Json]) -> bool:
    others = root.get("additionalProperties")
    return bool(as_object(others)) or (others in (True, {}) and not root.get("properties"))


def _losses(tool: dict[str, Json], sent: Sent, prefix: str, is_whole: bool) -> list[Loss]:
    losses = name_losses("opencode", tool["name"], sent.name, prefix)
    schema = tool["inputSchema"]
    if _wants_other_keys(schema):
        why = "opencode allows no parameters but those that the root names."
        path = ("inputSchema", "additionalProperties")
        what = ("keys of its own choice",)
        losses.append(
            Loss(LossKind.PARAMETERS, "root-closed", why, "Put the map in a parameter", path, "", what)
        )
        tool = {**tool, "inputSchema": {**schema, "additionalProperties": False}}
    if not is_whole:
        losses += schema_losses("opencode", tool, sent.schema)
    return losses
