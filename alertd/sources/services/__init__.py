"""Builds the requests that search services are asked, and reads their replies."""
