"""Holds the audit to the official SDKs' clients. `python -m tests.oracle --help` says how."""
