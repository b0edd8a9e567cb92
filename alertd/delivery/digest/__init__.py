"""Decides what goes into a digest, and renders it."""
