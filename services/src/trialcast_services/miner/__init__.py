"""The consumer that turns the article topic into stored examples."""
