"""Makes the manual's pictures from the demo. Install Inter and JetBrains Mono for the same look."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

IMAGES = Path(__file__).parents[1] / "docs" / "images"
PICTURES = {
    "host-view": ["bookshop", "--tool", "search_books", "--as", "codex", "--size", "1360x820"],
    "hosts-page": [
        "bookshop",
        "weather",
        "tickets",
        "--page",
        "hosts",
        "--filter",
        "refund an order",
        "--size",
        "1360x900",
    ],
    "tool-page": ["--tool", "place_order", "--size", "1360x820"],
    "audit-page": ["--page", "audit", "--theme", "dark", "--size", "1360x720"],
    "changes-page": ["tickets", "--page", "changes", "--size", "1360x440"],
}


def main():
    for name, words in PICTURES.items():
        with tempfile.TemporaryDirectory() as data:
            command = [sys.executable, "-m", "inspector", "gui", "--demo", *words]
            done = subprocess.run(
                [*command, "--screenshot", IMAGES / f"{name}.png"],
                env=os.environ | {"M2H_DATA_DIR": data, "QT_QPA_PLATFORM": "offscreen"},
            )
        if done.returncode not in (0, 3):  # One demo server fails on purpose.
            sys.exit(done.returncode)


if __name__ == "__main__":
    main()
