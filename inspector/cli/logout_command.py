"""`m2h logout`: forget a server's tokens."""

from argparse import Namespace

from inspector import arguments, targets
from inspector.cli import output
from inspector.client.oauth.store import sign_out
from inspector.render.visible import visible_lines
from inspector.servers.variables import resolve


def run(options: Namespace) -> int:
    (entry,) = targets.chosen(arguments.source(options).entries(), [options.name])
    outcome = "Signed out of" if sign_out(resolve(entry)) else "No tokens were kept for"
    output.write(visible_lines(f'{outcome} "{entry.name}".\n'))
    return 0
