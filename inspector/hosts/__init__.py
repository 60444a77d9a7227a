"""What real hosts hand a model of a server's tools."""
