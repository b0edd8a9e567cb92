"""An open config with its ids, its data directory and its search index."""
