"""`m2h diff`: what changed between a snapshot and another, or the servers as they are now."""

from argparse import Namespace
from pathlib import Path

from inspector import arguments, targets
from inspector.base import exits
from inspector.base.errors import InputError
from inspector.cli import output, running
from inspector.diff.changes import Change, Difference, Edit
from inspector.diff.compare import compare
from inspector.surface.jsontext import Json, pointer, pretty_bytes
from inspector.surface.records import Status, Surface

_Servers = dict[str, Surface]


def run(options: Namespace) -> int:
    if options.new and any((options.url, options.server_command, options.config, options.demo)):
        raise InputError("Give either NEW.json or the servers to list now, not both.")
    olds = _recorded(Path(options.old))
    news = _recorded(options.new) if options.new else _listed(options, olds)
    if not options.new and len(olds) > len(news):
        olds = {name: olds[name] for name in news}  # A URL or a command answers for one of them.
    if len(olds) == len(news) == 1:  # Two lone servers are compared whatever their names.
        olds = dict(zip(news, olds.values(), strict=True))
    differences = {name: _difference(name, olds.get(name), news.get(name)) for name in news | olds}
    if options.json:
        output.show_json(pretty_bytes(_report(differences)))
    else:
        _print(differences)
    if any(surface.status is not Status.OK for surface in (*olds.values(), *news.values())):
        return exits.SERVER_FAILED
    failing = (each.breaking if options.fail_on == "breaking" else each for each in differences.values())
    return exits.FOUND if any(failing) else 0


def _recorded(path: Path) -> _Servers:
    return _by_name(running.results(targets.in_snapshot(path)))


def _listed(options: Namespace, olds: _Servers) -> _Servers:
    source = arguments.source(options)
    entry = source.ad_hoc
    if not olds:
        raise InputError(f"{options.old} holds no servers, so there is nothing to compare.")
    if entry is None:
        return _by_name(running.results(source, list(olds), login=options.login))
    if len(olds) > 1 and entry.name not in olds:
        raise InputError(
            f"{options.old} holds {len(olds):,} servers, and none is named {entry.name}. "
            "To compare with --url or a command, give a snapshot of that one server."
        )
    return _by_name(running.results(source, login=options.login))


def _by_name(results: list[running.Outcome]) -> _Servers:
    return {result.surface.name: result.surface for result in results}


def _difference(name: str, old: Surface | None, new: Surface | None) -> Difference:
    if old and new:
        return compare(old, new)
    edit = Edit.ADDED if new else Edit.REMOVED
    return Difference((Change(edit, (), "Server", name, f"was {edit}", breaking=not new, name=name),))


def _report(differences: dict[str, Difference]) -> Json:
    return {
        "changes": [_change(name, change) for name, each in differences.items() for change in each.changes],
        "unknown": [
            {"server": name, "list": kind} for name, each in differences.items() for kind in each.unknown
        ],
    }


def _change(server: str, change: Change) -> Json:
    return {
        "server": server,
        "item": change.name,
        "kind": change.edit,
        "path": pointer(change.path),
        "breaking": change.breaking,
        "message": change.message,
        "list": change.kind,
        "loosened": change.loosened,
        "old": change.old,
        "new": change.new,
    }


def _print(differences: dict[str, Difference]) -> None:
    from inspector.pages.changes import changes_page
    from inspector.render.document import Span
    from inspector.render.parts import title

    for number, (name, difference) in enumerate(differences.items()):
        output.write("\n\n" if number else "")
        output.show([title(Span(name))])
        output.show(changes_page(difference, name, bracketed=True))
