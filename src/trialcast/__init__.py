"""Forecasts of clinical trial results."""
