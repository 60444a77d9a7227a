"""Cline: every tool up front, from the first page of the list, and no instructions."""

import hashlib
import re
from functools import cached_property, partial

from inspector.hosts import javascript, refusals
from inspector.hosts.losses import instructions_left_out, name_losses
from inspector.hosts.view import DescriptionPart, Instructions, Loss, Sent, ServerView, ToolView, stand_in
from inspector.surface.jsontext import Json, as_array, as_object, as_text

LONGEST_NAME = 64

_HASH_DIGITS = 8
_OUTSIDE_A_NAME = re.compile("[^A-Za-z0-9_-]+")
_FILLER_WORDS = 35
"""Characters in the sentence for a tool without a description, besides the two names in it."""


class Cline(ServerView):
    reads_one_page = True

    @cached_property
    def prefix(self) -> str:
        return _OUTSIDE_A_NAME.sub("_", f"{self.listing.name}__")

    def name_for(self, name: str) -> str:
        unaltered = f"{self.listing.name}__{name}"
        full = _OUTSIDE_A_NAME.sub("_", unaltered)
        if full == unaltered and len(full) <= LONGEST_NAME:
            return full
        digest = hashlib.sha1(unaltered.encode(errors="replace"), usedforsecurity=False).hexdigest()
        return f"{full[: LONGEST_NAME - _HASH_DIGITS - 1]}_{digest[:_HASH_DIGITS]}"

    def refuse_server(self) -> Loss | None:
        if loss := refusals.wire_loss(self.host.product, self.listing, "nan", "stray-stdout"):
            return loss
        for position, faults in self.listing.shared(refusals.faults).items():
            if position < len(self.tools_read) and not self.refuse_tool(position):
                for fault in faults:
                    if _is_fatal(fault, self.tools_read[position]):
                        return fault.costs_server(self.host.product, self.listing, position)
        return None

    def refuse_tool(self, position: int) -> Loss | None:
        for fault in self.listing.shared(refusals.faults).get(position, ()):
            lacks_schema = fault.cause == "no-schema" and not isinstance(fault.value, list)
            if lacks_schema or fault.cause in ("not-a-tool", "no-name"):
                return fault.costs_tool(self.host.product)
        return refusals.withheld(self.host.product, self.listing.tools[position])

    def pass_instructions(self, text: str) -> Instructions:
        return instructions_left_out(self.host.product)

    def may_alter(self, position: int) -> bool:
        return False

    def hand_over(self, position: int, name: str) -> ToolView:
        tool = self.listing.tools[position]
        schema = as_object(javascript.input_schema(self.listing, position).value)
        if "$schema" in schema:
            schema = {keyword: value for keyword, value in schema.items() if keyword != "$schema"}
        if "type" not in schema:
            schema = {"type": "object", **schema}
        description = javascript.trim(as_text(tool.get("description")))
        view = ToolView(
            Sent(name, description, schema),
            partial(name_losses, self.host.product, tool["name"], name, self.prefix),
            prefix=self.prefix if name.startswith(self.prefix) else "",
        )
        if not description:
            length = _FILLER_WORDS + len(tool["name"]) + len(self.listing.name)
            note = stand_in("Cline's note on a tool without a description", length)
            view.sent = Sent(name, note, schema)
            view.labelled = (
                DescriptionPart(note, "A sentence of Cline's own, which names the tool and the server"),
            )
            view.stand_ins = (note,)
        return view


def _is_fatal(fault: refusals.Fault, tool: dict[str, Json]) -> bool:
    if fault.cause == "bad-root-type":
        return _is_no_object(tool["inputSchema"])
    return fault.cause == "bad-description" and not fault.is_null


def _is_no_object(root: dict[str, Json]) -> bool:
    """Whether a root without a type is a union that need not be an object."""
    if isinstance(root.get("type"), str) or root.keys() & {"properties", "required", "additionalProperties"}:
        return False
    for keyword, enough in (("oneOf", all), ("anyOf", all), ("allOf", any)):
        if branches := as_array(root.get(keyword)):
            return not enough(as_object(branch).get("type") == "object" for branch in branches)
    return False
