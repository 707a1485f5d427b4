"""The Python API. Import its names from `trialcast` itself."""
