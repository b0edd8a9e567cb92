"""Chooses the proxy for a request, from the config or else from the usual environment variables."""

import os
import re
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network
from urllib.parse import SplitResult, unquote, urlsplit

from alertd.base.errors import SourceError
from alertd.config.values import proxy_address


@dataclass(frozen=True, slots=True)
class Proxy:
    origin: str  # This is its address without the login.
    authorization: str = field(repr=False)

    def __str__(self) -> str:
        return f"the proxy {urlsplit(self.origin).netloc}"


def proxy_for(scheme: str, host: str, port: int, configured: str, no_proxy: Sequence[str]) -> Proxy | None:
    """Returns the proxy to ask for this host, or None to connect to it directly."""
    address = configured or _variable(f"{scheme}_proxy")
    if not address:
        return None
    exempt = no_proxy if configured else [*no_proxy, _variable("no_proxy")]
    if any(_covers(pattern, host.rstrip("."), port) for pattern in re.findall(r"[^\s,]+", ",".join(exempt).lower())):
        return None
    try:
        parts = urlsplit(proxy_address(address))
    except ValueError as error:
        raise SourceError(f"{'network.proxy' if configured else f'{scheme.upper()}_PROXY'}: {error}") from None
    return Proxy(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}", login_in(parts))


def basic_authorization(username: str, password: str) -> str:
    return "Basic " + b64encode(f"{username}:{password}".encode()).decode()


def login_in(url: SplitResult) -> str:
    """Returns the authorization that an address holds before its `@`, or nothing."""
    return basic_authorization(unquote(url.username), unquote(url.password or "")) if url.username else ""


def _variable(name: str) -> str:
    return os.environ.get(name, os.environ.get(name.upper(), "")).strip()


def _covers(pattern: str, host: str, port: int) -> bool:
    """Tests a `no_proxy` entry: `*`, a domain with its subdomains, an address or a range, each perhaps with a port."""
    if pattern.count(":") == 1 or "]:" in pattern:
        pattern, _, only_port = pattern.rpartition(":")
        if only_port != str(port):
            return False
    with suppress(ValueError):
        return ip_address(host) in ip_network(pattern.strip("[]"), strict=False)
    return pattern == "*" or f".{host}".endswith("." + pattern.lstrip("*").strip("."))
