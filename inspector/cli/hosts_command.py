"""`m2h hosts`: what each host hands a model of the servers."""

from argparse import Namespace
from collections.abc import Sequence

from inspector.audit.tokens.count import tokenizer_ready
from inspector.audit.tokens.in_hosts import host_cost
from inspector.cli import output, running
from inspector.hosts import table
from inspector.hosts.summary import summarised
from inspector.hosts.view import Loss, ServerView
from inspector.pages.hosts import hosts_page
from inspector.render.document import Span
from inspector.render.parts import title
from inspector.surface.jsontext import Json, pointer, pretty_bytes
from inspector.surface.records import Kind, Status, Surface


def run(options: Namespace) -> int:
    hosts = list(dict.fromkeys(options.hosts or table.HOSTS))
    with tokenizer_ready():  # It loads while the servers list.
        results = running.named_by(options)
        surfaces = [each.surface for each in results if each.surface.status is not Status.FAILED]
        views = {host: table.views_together(host, surfaces) for host in hosts}
        if options.json:
            output.show_json(pretty_bytes({"hosts": [_host(host, surfaces, views[host]) for host in hosts]}))
        else:
            for at, surface in enumerate(surfaces):
                output.write("\n\n" if at else "")
                _print(surface, [views[host][at] for host in hosts])
    return running.exit_code(results)


def _print(surface: Surface, views: Sequence[ServerView]) -> None:
    costs = {view.host.id: host_cost(view) for view in views}
    output.show([title(Span(surface.name), "what each host gives the model, and its cost in tokens")])
    output.write("\n")
    output.show(hosts_page(surface, list(map(summarised, views)), costs))


def _host(host: str, surfaces: Sequence[Surface], views: Sequence[ServerView]) -> Json:
    return {
        "host": host,
        "version": table.HOSTS[host].version,
        "servers": list(map(_server, surfaces, views)),
    }


def _server(surface: Surface, view: ServerView) -> Json:
    cost = host_cost(view)
    tools = [
        {
            "original": item.get("name"),
            "sent": tool.sent and tool.sent._asdict(),
            "losses": list(map(_loss, tool.losses)),
        }
        for item, tool in zip(surface.items(Kind.TOOL), view.tools, strict=True)
    ]
    return {
        "name": surface.name,
        "loading": view.loading,
        "startTokens": cost.at_start,
        "loadedTokens": cost.loaded,
        "atStart": view.at_start,
        "instructions": view.instructions,
        "losses": list(map(_loss, view.losses)),
        "tools": tools,
    }


def _loss(loss: Loss) -> Json:
    return {
        "kind": loss.kind.name.lower(),
        "cause": loss.cause,
        "path": pointer(loss.path),
        "parameter": loss.subject or None,
        "what": list(loss.what),
        "message": loss.why,
        "fix": loss.remedy or None,
        "harmless": loss.harmless,
    }
