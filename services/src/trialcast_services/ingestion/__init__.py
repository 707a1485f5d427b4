"""The service that follows PubMed."""
