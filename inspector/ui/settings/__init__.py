"""Editing the server list: the Settings page, the paste sheet and the questions that an entry asks."""
