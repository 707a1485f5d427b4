"""The steps that turn articles into stored examples."""
