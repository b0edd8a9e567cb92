"""The classifiers that a topic may choose instead of `auto`, and their term selection."""
