"""Finding the error in what a server wrote as it failed. Runtimes put stack frames and a footer after it."""

import re

EXCERPT_LINES, EXCERPT_CHARACTERS = 20, 2_000

_ERROR = re.compile(r"(?i:error|exception)\b|\b(?i:fatal|panic|panicked)\b")
_NOISE = re.compile(
    r"""\s+(?![\s|])                      # A stack frame, a quoted source line or a field of the error.
    | \s*\|(?:\s\s|\sTraceback)           # The same inside one of Python's exception groups.
    | \W*$ | Node\.js\ v | exit\ status\ \d | note:\ run\ with
    | npm\ (?:error|ERR!)\ (?:code\ |errno\ |syscall\ |A\ complete\ log|\s)
    """,
    re.VERBOSE,
)
_NPM = ("npm error", "npm ERR!")
_FILE_AND_LINE = re.compile(r"\S.*:\d+$")
_NODE_HEADING_LINES = 5
"""Above the error Node prints the file and line, the source, a caret and a blank line or two."""


def error_line(output: str) -> str:
    lines = output.split("\n")
    return lines[_find_error(lines)].strip().removeprefix("| ")


def excerpt(output: str) -> str:
    """The end of the output. If that would leave out the error or its place, it begins with those."""
    lines = output.split("\n")
    end = "\n".join(lines[-EXCERPT_LINES:])[-EXCERPT_CHARACTERS:]
    error = start = _find_error(lines)
    for above in range(max(0, error - _NODE_HEADING_LINES), error):
        if _FILE_AND_LINE.match(lines[above]):
            start = above
            break
    if len("\n".join(lines[start:])) <= len(end):
        return end
    # A bundle's source line can be longer than the whole excerpt.
    width = EXCERPT_CHARACTERS // (_NODE_HEADING_LINES + 2)
    kept = [line[:width] for line in lines[start : start + EXCERPT_LINES]]
    return "\n".join(kept)[:EXCERPT_CHARACTERS]


def _find_error(lines: list[str]) -> int:
    """The last line that speaks of an error, or else the last that says anything."""
    telling = [at for at, line in enumerate(lines) if not _NOISE.match(line)]
    errors = [at for at in telling if _ERROR.search(lines[at])]
    if not errors:
        return telling[-1] if telling else len(lines) - 1
    last = errors[-1]
    if lines[last].startswith(_NPM):  # npm gives the cause first, and advice after it.
        return next(at for at in telling if lines[at].startswith(_NPM))
    if lines[last].rstrip().endswith(":") and last + 1 in telling:  # As Rust's "panicked at main.rs:2:5:".
        return last + 1
    return last
