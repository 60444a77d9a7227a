"""The difference between two surfaces: their lists, each item in them, and the server's own fields."""

from collections.abc import Iterator
from dataclasses import replace

from inspector.diff.changes import Change, Difference, Edit
from inspector.diff.equality import canonical, fingerprint, in_order, matched, same
from inspector.diff.fields import ABSENT, edit_of, field_changes, members, value_change
from inspector.diff.schema.walk import schema_changes
from inspector.surface.hints import HINTS
from inspector.surface.jsontext import Json, as_object, as_text, compact
from inspector.surface.records import Item, Kind, Status, Surface

_LONG_TEXT = 5_000
_SCHEMAS = ("inputSchema", "outputSchema")
_HINTS = {hint.key: hint for hint in HINTS}


def compare(old: Surface, new: Surface) -> Difference:
    changes = tuple(_changes(old, new))
    for change in changes:
        if len(change.old or "") + len(change.new or "") > _LONG_TEXT:
            _ = change.pieces  # Worked out here, so that drawing the page does not stall the window.
    known = old.whole_lists.keys() & new.whole_lists.keys()
    before, after = (as_text(as_object(each.server_info).get("version")) for each in (old, new))
    return Difference(changes, tuple(kind for kind in Kind if kind not in known), (before, after))


def differs(old: Surface, new: Surface) -> bool:
    """Stops at the first change."""
    return any(_changes(old, new))


def _changes(old: Surface, new: Surface) -> Iterator[Change]:
    olds, news = old.whole_lists, new.whole_lists
    for kind in Kind:
        if kind in olds and kind in news:
            yield from _list_changes(old.items(kind), new.items(kind))
    if all(each.status is not Status.FAILED or each.protocol_version for each in (old, new)):
        for key, before, after in members(_server_fields(old), _server_fields(new)):
            yield from (replace(change, name=key) for change in _server_changes(key, before, after))


def _list_changes(olds: list[Item], news: list[Item]) -> Iterator[Change]:
    _, olds_left, news_left = matched(olds, news, lambda item: fingerprint(item.sent))
    by_name: dict[str, tuple[list[Item], list[Item]]] = {}
    for side, items in ((1, news_left), (0, olds_left)):
        for item in items:
            by_name.setdefault(_identifier(item), ([], []))[side].append(item)
    remaining = set(map(_identifier, news)) if olds_left else set()
    new_items: list[Item] = []
    changed: list[tuple[Item, Item]] = []
    for before, after in by_name.values():
        keys = [_essence] if len(before) + len(after) > 2 else []
        pairs, removed, added = matched(before, after, *keys, _identifier)
        changed += pairs
        new_items += added
        for item in removed:
            # Its removal breaks no caller if it had no name, or if another item still has that name.
            yield _added_or_removed(
                item, Edit.REMOVED, breaking=_identifier(item) not in remaining and bool(_identifier(item))
            )
    yield from (_added_or_removed(item, Edit.ADDED) for item in new_items)
    for old, new in changed:
        for change in _item_changes(old, new):
            yield replace(change, kind=new.kind, name=new.name, position=new.position)


def _identifier(item: Item) -> str:
    return as_text(item.get(item.kind.identifier))


def _added_or_removed(item: Item, edit: Edit, breaking: bool = False) -> Change:
    change = Change(edit, (), item.kind.noun.capitalize(), item.name, f"was {edit}", breaking)
    old, new = (None, item.description) if edit is Edit.ADDED else (item.description, None)
    return replace(change, old=old, new=new, kind=item.kind, name=item.name, position=item.position)


def _server_fields(surface: Surface) -> dict[str, Json]:
    info = surface.server_info
    if isinstance(info, dict):
        info = {key: value for key, value in info.items() if key != "version"}
    fields = {
        "instructions": surface.instructions,
        "capabilities": surface.capabilities,
        "protocolVersion": surface.protocol_version,
        "serverInfo": info,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _server_changes(key: str, old: Json, new: Json) -> Iterator[Change]:
    if key == "protocolVersion":
        yield value_change((key,), "Protocol version", "", old, new)
    elif key == "capabilities" and isinstance(old, dict) and isinstance(new, dict):
        for name, before, after in members(old, new):
            breaking = _offers(name, before) > _offers(name, after)
            for change in field_changes((key, name), before, after):
                subject = change.subject.removeprefix(f"{key}.")
                yield replace(change, topic="Capability", subject=subject, breaking=breaking)
    else:
        yield from field_changes((key,), old, new)


def _offers(capability: str, value: Json) -> bool:
    """Whether a caller may rely on it for requests of its own, such as to subscribe or to set a log level."""
    if capability == "resources":
        return as_object(value).get("subscribe") is True
    return capability in ("logging", "completions", "tasks") and isinstance(value, dict)


def _essence(item: Item) -> str:
    """Equal exactly for items that have no change between them."""
    if item.kind is Kind.TOOL and isinstance(item.sent, dict):
        return canonical(item.sent | {key: in_order(item.sent[key]) for key in _SCHEMAS if key in item.sent})
    return canonical(item.sent)


def _item_changes(old: Item, new: Item) -> Iterator[Change]:
    if not (isinstance(old.sent, dict) and isinstance(new.sent, dict)):
        if not same(old.sent, new.sent):
            yield value_change((), new.kind.noun.capitalize(), "", old.sent, new.sent)
        return
    for key, before, after in members(old.sent, new.sent):
        if new.kind is Kind.TOOL and key in _SCHEMAS:
            yield from schema_changes(key, before, after)
        elif new.kind is Kind.TOOL and key == "annotations":
            yield from _annotations(old, new, before, after)
        elif new.kind is Kind.TOOL and key == "execution":
            needs_task = as_object(after).get("taskSupport") == "required"
            breaking = needs_task and as_object(before).get("taskSupport") != "required"
            yield from (replace(each, breaking=breaking) for each in field_changes((key,), before, after))
        elif new.kind is Kind.PROMPT and key == "arguments":
            yield from _arguments(before, after)
        else:
            yield from field_changes((key,), before, after)


def _annotations(old: Item, new: Item, before: Json, after: Json) -> Iterator[Change]:
    differing = list(members(as_object(before), as_object(after)))
    if not differing or not all(isinstance(each, dict) or each is ABSENT for each in (before, after)):
        yield value_change(("annotations",), "Field", "annotations", before, after)
    for key, was, now in differing:
        if key not in _HINTS:
            yield from field_changes(("annotations", key), was, now)
            continue
        change = value_change(("annotations", key), "Hint", key, was, now)
        hint = _HINTS[key]
        promise = not hint.default
        if old.hint(key) is promise and new.hint(key) is not promise and hint.applies_to(new):
            loss = f"is {'now' if hint.default else 'no longer'} {hint.if_true.label}"
            change = replace(change, predicate=f"{change.predicate}: the tool {loss}", loosened=True)
        yield change


def _arguments(before: Json, after: Json) -> Iterator[Change]:
    olds: Json = [] if before in (ABSENT, None) else before
    news: Json = [] if after in (ABSENT, None) else after
    if not (isinstance(olds, list) and isinstance(news, list)) or not (olds or news):
        yield from field_changes(("arguments",), before, after)
        return
    pairs, removed, added = matched(olds, news, canonical, _name)
    changes = [_whole_argument(each, ABSENT) for each in removed]
    changes += [_whole_argument(ABSENT, each) for each in added]
    changes += [change for pair in pairs if not same(*pair) for change in _argument(*pair)]
    # Some hosts pass a prompt's arguments by position.
    yield from changes or [Change(Edit.CHANGED, ("arguments",), "Arguments", "", "are in another order")]


def _name(argument: Json) -> str:
    return as_text(as_object(argument).get("name"))


def _is_required(argument: Json) -> bool:
    return as_object(argument).get("required") is True


def _whole_argument(old: Json, new: Json) -> Change:
    edit, name = edit_of(old, new), _name(old) or _name(new)
    predicate = f"was {edit}, and is required" if _is_required(new) else f"was {edit}"
    breaking, text = new is ABSENT or _is_required(new), None if new is ABSENT else compact(new)
    return Change(edit, ("arguments", name), "Argument", name, predicate, breaking, new=text)


def _argument(old: Json, new: Json) -> Iterator[Change]:
    name = _name(new)
    if not name:
        yield value_change(("arguments", name), "Argument", name, old, new)
        return
    for key, before, after in members(old, new):
        path = ("arguments", name, key)
        if key == "required" and _is_required(old) != _is_required(new):
            predicate = "is now required" if _is_required(new) else "is no longer required"
            yield Change(Edit.CHANGED, path, "Argument", name, predicate, _is_required(new))
        else:
            yield value_change(path, "Argument", name, before, after, aspect=key)
