"""The gateway: forecasts over gRPC, and probes over HTTP."""
