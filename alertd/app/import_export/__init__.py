"""Imports and exports feed lists, queries and votes."""
