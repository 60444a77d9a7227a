"""Runs real hosts against a mock model, and compares what they send with the views in `inspector/hosts/`."""
