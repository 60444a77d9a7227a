"""The server list: its file, pasted text, other hosts' files, variables and secrets."""
