"""`m2h list`: what the servers expose, as a table or a snapshot."""

from argparse import Namespace

from inspector.base.errors import InputError
from inspector.cli import output, running
from inspector.history import snapshot


def run(options: Namespace) -> int:
    if options.traffic and options.snapshot:
        raise InputError("--traffic shows a run, and with --snapshot nothing runs.")
    results = running.named_by(options)
    if options.json:
        traffic = {result.surface.name: result.traffic for result in results} if options.traffic else None
        output.stream_json(snapshot.pieces((result.surface for result in results), traffic))
    else:
        _print(results, options.traffic)
    return running.exit_code(results)


def _print(results: list[running.Outcome], with_traffic: bool) -> None:
    from inspector.pages.listing import listing_page

    for number, result in enumerate(results):
        output.write("\n\n" if number else "")
        output.show(listing_page(result.surface))
        if with_traffic:
            from inspector.pages.traffic import traffic_text
            from inspector.render.parts import section

            output.write("\n")
            output.show([section("Traffic")])
            output.write(traffic_text(result.traffic))
