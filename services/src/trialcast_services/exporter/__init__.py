"""The service that reports the stores' state, so that it shows even while all others are dead."""
