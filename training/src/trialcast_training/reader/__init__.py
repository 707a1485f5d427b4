"""Training and evaluating the reader."""
