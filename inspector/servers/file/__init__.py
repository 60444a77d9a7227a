"""Files of servers: reading any host's, and editing our own in place."""
