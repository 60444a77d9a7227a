"""Timings. Each is a plain script, which pytest does not collect."""
