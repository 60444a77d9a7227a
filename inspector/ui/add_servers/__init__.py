"""The sheet that adds servers from a paste, a file or another host."""
