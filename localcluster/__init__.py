"""The real servers as processes on 127.0.0.1, for `scripts/stack` and the tests. Linux only."""
