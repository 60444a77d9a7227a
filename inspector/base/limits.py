"""The most that is accepted. The error for going over one quotes its figure."""

MB = 1024 * 1024

MESSAGE_BYTES = 64 * MB
RUN_BYTES = 256 * MB
CONFIG_BYTES = 32 * MB
JSON_DEPTH = 200
BRACKETS = 4_000_000
"""Of `{` and `[` in one message. Each takes some thirty times its size once parsed."""
PAGES = 2_000
ITEMS = 100_000
REPEATED_KEYS = 10_000
"""In one message."""
RELISTS = 5
"""How often a list is fetched again because the server says that it has changed."""
LATE_TOOLS_SECONDS = 2.0
"""How long the client stays for a list of tools that is empty and may change."""
ANSWER_SECONDS = 60.0
ANSWERS_PER_RUN = 5
"""A whole run may take this many times the wait for one answer."""
CHATTER_ENTRIES = 5_000
"""Of stderr, stray output and notifications, this many are kept from each end of a run."""
