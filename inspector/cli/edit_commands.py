"""`m2h add` and `m2h remove`: change the list of servers."""

import json
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from inspector.base.errors import InputError
from inspector.base.files import explained
from inspector.base.folders import servers_file
from inspector.base.limits import CONFIG_BYTES, MB
from inspector.base.words import counted
from inspector.cli import output
from inspector.render import parts
from inspector.render.document import Document, Gap, Line, Span, Style
from inspector.servers.file import editor
from inspector.servers.file.find_servers import OUR_KEY, read_own
from inspector.servers.file.text import decoded
from inspector.servers.file.write_entry import stored
from inspector.servers.paste.plan import Addition, Plan, details, fate, final_names
from inspector.servers.paste.read import read_file, read_paste
from inspector.servers.secrets import masked_address


def add(options: Namespace) -> int:
    plan, path = _plan(options.file), servers_file()
    additions = [replace(addition, replaces=options.replace) for addition in plan.additions]
    taken = {entry.name for entry in read_own(path)}
    names = final_names(additions, taken) if options.dry_run else editor.add(path, additions)
    if options.json:
        result = {
            OUR_KEY: {name: stored(each.entry) for name, each in zip(names, additions, strict=True)},
            "skipped": [skipped._asdict() for skipped in plan.skipped],
            "leftOut": {
                name: [*each.left_out, *each.withheld]
                for name, each in zip(names, additions, strict=True)
                if each.left_out or each.withheld
            },
        }
        output.show_json(json.dumps(result, indent=2, ensure_ascii=False).encode(errors="backslashreplace"))
    else:
        done = f"{'Would add' if options.dry_run else 'Added'} {counted(len(names), 'server')} to {path}"
        output.show([Line([Span(done)]), *_added(additions, names, taken), *_skipped(plan)])
    return 0


def remove(options: Namespace) -> int:
    path = servers_file()
    editor.remove(path, options.name)
    output.show([Line([Span(f"Removed {options.name} from {path}")])])
    return 0


def _plan(file: str) -> Plan:
    if file.startswith(("http://", "https://")):
        return read_paste(file)
    if file != "-":
        return read_file(Path(file))
    if sys.stdin is None:
        raise InputError("Standard input is closed. Name a file.")
    if sys.stdin.isatty():
        output.say(f"Paste, then press {'Ctrl+Z and Enter' if sys.platform == 'win32' else 'Ctrl+D'}.")
    with explained("read", "standard input"):
        data = sys.stdin.buffer.read(CONFIG_BYTES + 1)
    if len(data) > CONFIG_BYTES:
        raise InputError(f"The input is larger than the limit of {CONFIG_BYTES // MB} MB.")
    return read_paste(decoded(data, "The input"))


def _added(additions: Sequence[Addition], names: Sequence[str], taken: set[str]) -> Document:
    for addition, name in zip(additions, names, strict=True):
        head = [Span(name, Style.STRONG), parts.detail(addition.entry.transport)]
        if note := fate(addition, name, taken):
            head.append(Span(note, Style.WARNING))
        yield Line(parts.spaced(head), gap=Gap.PARAGRAPH)
        yield Line([Span(masked_address(addition.entry), Style.CODE)], indent=1)
        for label, value in details(addition):
            yield Line([parts.detail(f"{label}: "), Span(value)], indent=1)


def _skipped(plan: Plan) -> Document:
    for name, reason in plan.skipped:
        yield Line(
            parts.spaced([Span(name, Style.STRONG), Span("skipped", Style.WARNING)]), gap=Gap.PARAGRAPH
        )
        yield Line([Span(reason)], indent=1)
