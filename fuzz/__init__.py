"""Fuzzing campaigns for the parsers: `python -m fuzz CAMPAIGN`."""
