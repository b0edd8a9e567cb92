"""Answers small questions about hosts and addresses."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower().rstrip(".") == "localhost"


def redact(url: str) -> str:
    """Returns the scheme and host alone. A private feed may keep its token in the login, the path or the query."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return "a malformed address"
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if parts.netloc else url


def ascii_host(host: str) -> str:
    """Gives a host's name as DNS knows it. Raises UnicodeError if it has no such form.

    Python's own codec follows IDNA 2003, which turns straße.example into another domain, strasse.example.
    """
    if host.isascii():
        return host
    import idna

    return idna.encode(host, uts46=True).decode()
