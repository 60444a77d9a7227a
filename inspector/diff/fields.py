"""Changes to plain JSON, key by key: whatever has no rules of its own."""

from collections.abc import Iterator

from inspector.diff.changes import Change, Edit, Path, is_prose
from inspector.diff.equality import same
from inspector.surface.jsontext import Json, compact

ABSENT: Json = object()
"""In place of a value that is not there, as null is a value."""

_QUOTED_CHARACTERS = 40


def edit_of(old: Json, new: Json) -> Edit:
    if old is ABSENT:
        return Edit.ADDED
    return Edit.REMOVED if new is ABSENT else Edit.CHANGED


def members(old: dict[str, Json], new: dict[str, Json]) -> Iterator[tuple[str, Json, Json]]:
    """Each key whose value differs, with both values."""
    for key in new | old:
        before, after = old.get(key, ABSENT), new.get(key, ABSENT)
        if not same(before, after):
            yield key, before, after


def field_changes(path: Path, old: Json, new: Json) -> Iterator[Change]:
    """Of two values that differ."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, before, after in members(old, new):
            yield from field_changes((*path, key), before, after)
    elif len(path) == 1 and is_prose(path):
        yield value_change(path, str(path[0]).capitalize(), "", old, new)
    else:
        yield value_change(path, "Field", ".".join(map(str, path)), old, new)


def value_change(
    path: Path, topic: str, subject: str, old: Json, new: Json, *, aspect: str = "", breaking: bool = False
) -> Change:
    """Short values go into the sentence. `aspect` is the part of the subject that they belong to."""
    edit = edit_of(old, new)
    given = [value for value in (old, new) if value is not ABSENT]
    is_text = all(isinstance(value, str) for value in given)
    written = str if is_text else compact
    before, after = (None if each is ABSENT else written(each) for each in (old, new))
    is_long = max(len(before or ""), len(after or "")) > _QUOTED_CHARACTERS
    if is_long or (is_text and all(given) and is_prose(path)):
        verb = "no longer has its" if edit is Edit.REMOVED else "has a new"
        predicate = f"{verb} {aspect}" if aspect else edit.value
        return Change(edit, path, topic, subject, predicate, breaking, old=before, new=after)
    first, last = compact(given[0]), compact(given[-1])
    if edit is Edit.ADDED:
        predicate = f"now has {aspect} {last}" if aspect else f"is now {last}"
    elif edit is Edit.REMOVED:
        predicate = f"no longer has {aspect} {first}" if aspect else f"was removed (was {first})"
    else:
        predicate = f"now has {aspect} {last} (was {first})" if aspect else f"is now {last} (was {first})"
    return Change(edit, path, topic, subject, predicate, breaking, quoted=None if new is ABSENT else new)
