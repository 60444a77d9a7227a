"""What the window needs of its process: Qt, threads, signals and garbage collection."""
