"""The `trialcast` command."""
