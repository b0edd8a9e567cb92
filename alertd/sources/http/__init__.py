"""Fetches addresses on the web, safely and politely."""
