"""The entry point: parse the arguments, then load only the face that they ask for."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from inspector.base import exits
from inspector.base.errors import InputError

# By default, the collector would walk a long list many times over while it is parsed.
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


def program() -> int:
    """`main`, for a process that does nothing else."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        return main()
    finally:
        gc.freeze()  # Python would otherwise look for garbage once more on its way out.


def main(words: Sequence[str] | None = None) -> int:
    try:
        from inspector import arguments  # In here, so that an early Ctrl+C gives no traceback.

        options = arguments.parse(sys.argv[1:] if words is None else words)
        face = "ui.start" if options.command == "gui" else f"cli.{options.command}_command"
        return int(import_module(f"inspector.{face}").run(options))
    except InputError as error:
        from inspector.render.visible import visible_lines

        print(f"m2h: {visible_lines(str(error))}", file=sys.stderr)
        return exits.BAD_INPUT
    except KeyboardInterrupt:
        return exits.INTERRUPTED
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return exits.PIPE_CLOSED
