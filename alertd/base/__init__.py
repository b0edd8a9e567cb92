"""Plumbing that knows nothing of alerts: errors, logs, locks, files and addresses."""
