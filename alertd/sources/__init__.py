"""Reads items from the outside world. Nothing here touches the database."""
