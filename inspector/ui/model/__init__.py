"""What the window knows: its servers, and the result of each one's run."""
