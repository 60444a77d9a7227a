"""Bytes to text, and places in that text."""

import json
from pathlib import Path

from inspector.base.errors import InputError
from inspector.base.files import read_bounded
from inspector.base.limits import CONFIG_BYTES


def decoded(data: bytes, origin: object) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{origin} is not UTF-8 or UTF-16 text (line {line}). Save it as UTF-8.") from error


def read_text(path: Path) -> str:
    return decoded(read_bounded(path, CONFIG_BYTES), path)


def error_at(text: str, index: int, cause: str) -> InputError:
    """Names the place and never quotes it, as a configuration often holds real tokens."""
    line, column = text.count("\n", 0, index) + 1, index - text.rfind("\n", 0, index)
    return InputError(f"At line {line}, column {column}: {cause}")
