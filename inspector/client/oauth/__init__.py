"""Signing in to a remote server with OAuth. docs/reference/http.md describes the flow."""
