"""The arithmetic of learning. Nothing here reads or writes."""
