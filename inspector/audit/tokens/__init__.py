"""Token counts, made in a child process."""
