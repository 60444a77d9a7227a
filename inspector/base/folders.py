"""Where the product keeps things."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the resources inside the package; a checkout has them beside it.
RESOURCES = _PACKAGE / "resources" if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent / "resources"


def config_folder() -> Path:
    import platformdirs

    return platformdirs.user_config_path("m2h", appauthor=False, roaming=True)


def data_folder() -> Path:
    """History and the window's remembered settings."""
    if chosen := _path_in("M2H_DATA_DIR"):
        return chosen
    import platformdirs

    return platformdirs.user_data_path("m2h", appauthor=False)


def servers_file() -> Path:
    return _path_in("M2H_SERVERS_FILE") or config_folder() / "servers.json"


def _path_in(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(os.path.expanduser(value)) if value else None  # noqa: PTH111 (Path raises for an unknown user)
