"""Backups that either mode can make, and either mode can restore."""
