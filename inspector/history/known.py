"""Which lists of a surface arrived whole. One that failed is unknown, not empty."""

from inspector.surface.jsontext import Json
from inspector.surface.records import Kind, Problem, Status, Surface


def known_lists(surface: Surface) -> dict[Kind, list[Json]]:
    """A list that broke off after some pages still holds those: only a problem tells that it is not whole."""
    broken = set(map(broken_list, surface.problems))
    if surface.status is not Status.OK:
        broken.add(Kind.TOOL)
    return {
        kind: sent for kind in Kind if (sent := surface.lists.get(kind)) is not None and kind not in broken
    }


def broken_list(problem: Problem) -> Kind | None:
    for kind in Kind:
        method = "resources/templates/list" if kind is Kind.TEMPLATE else f"{kind}/list"
        if problem.check == "list-failed" and problem.message.startswith(f"Listing {kind.noun}s "):
            return kind
        if problem.check == "cursor-loop" and f" {method}" in problem.message:
            return kind
    return None
