"""The command line and the services: thin shells over the library."""
