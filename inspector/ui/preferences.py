"""What the window remembers between launches."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Self

from inspector.base.errors import InputError
from inspector.base.files import write_private
from inspector.base.folders import data_folder
from inspector.surface.jsontext import as_object


@dataclass
class Preferences:
    theme: str = "system"
    zoom: float = 1.0
    display: str = "reflowed"
    row_descriptions: bool = True
    search_descriptions: bool = True
    geometry: str = ""
    columns: list[int] = field(default_factory=lambda: [228, 330])

    @classmethod
    def load(cls) -> Self:
        """Nothing here is worth refusing to start for, so what cannot be read keeps its default."""
        preferences = cls()
        with suppress(OSError, ValueError):
            stored = as_object(json.loads(_path().read_bytes()))
            for name in (each.name for each in fields(cls)):
                if type(stored.get(name)) is type(getattr(preferences, name)):
                    setattr(preferences, name, stored[name])
        return preferences

    def save(self) -> None:
        with suppress(InputError):
            write_private(_path(), json.dumps(asdict(self), indent=2).encode())


def _path() -> Path:
    return data_folder() / "window.json"
