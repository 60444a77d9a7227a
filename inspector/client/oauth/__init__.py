"""Signing in to a remote server with OAuth. docs/remote.md describes the flow."""
