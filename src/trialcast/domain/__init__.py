"""Records and pure functions; imports only the standard library."""
