"""From pasted text, or another host's files, to a plan of what to add."""
