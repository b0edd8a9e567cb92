"""Teaches topics by example: reads what a person hands over, fetches its addresses, and stores the examples."""
