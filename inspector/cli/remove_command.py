"""`m2h remove`: take a server off the list."""

from argparse import Namespace

from inspector.base.folders import servers_file
from inspector.cli import output
from inspector.render.document import Line, Span
from inspector.servers.file import editor


def run(options: Namespace) -> int:
    path = servers_file()
    editor.remove(path, options.name)
    output.show([Line([Span(f"Removed {options.name} from {path}")])])
    return 0
