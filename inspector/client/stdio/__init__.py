"""Servers that run as a child process."""
