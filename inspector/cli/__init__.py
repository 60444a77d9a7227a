"""The terminal face: one module for each command, each with a `run(options)`."""
