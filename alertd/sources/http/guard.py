"""Keeps an address that came from a feed or a redirect from reaching into the operator's network."""

import re
import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from alertd.base.addresses import ascii_host
from alertd.base.errors import SourceError

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_IPV6 = ip_network("2000::/3")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # older Pythons call most of it global
_PUBLIC_NAME = re.compile(r"(?:[\w-]+\.)+[a-z][a-z\d-]+", re.ASCII)  # It has a dot, and cannot be read as a number.
_LOCAL_DOMAINS = (".localhost", ".localdomain", ".local", ".internal", ".intranet", ".lan", ".corp", ".home", ".arpa")


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        inner = IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        return is_public(str(inner)) if inner else ip in _GLOBAL_IPV6 and ip.is_global
    return ip.is_global and not ip.is_multicast and ip not in _PROTOCOL_ASSIGNMENTS


def may_be_public(host: str) -> bool:
    """Tells what can be told without a look-up. A name that passes is checked again on connecting."""
    with suppress(ValueError):
        return is_public(host)
    with suppress(UnicodeError):
        name = ascii_host(host.rstrip("."))
        return bool(_PUBLIC_NAME.fullmatch(name)) and not name.endswith(_LOCAL_DOMAINS)
    return False


def addresses_of(host: str, trusted_host: str) -> list[str]:
    """Returns the addresses that may be dialled. Dial these, since the name could resolve otherwise a second time."""
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if not _is_trusted(host, trusted_host) and not all(map(is_public, addresses)):
        raise _refusal(host, trusted_host)
    return addresses


def check_for_proxy(host: str, trusted_host: str) -> None:
    """Refuses a host that is known here to be private. The proxy resolves the name itself, and may get another answer.

    A name that does not resolve here is let through, since many networks leave public names to their proxy.
    """
    if _is_trusted(host, trusted_host):
        return
    name = host.rstrip(".")
    if name.endswith(_LOCAL_DOMAINS):
        raise _refusal(host, trusted_host)
    try:
        addresses_of(name, trusted_host)
    except socket.gaierror:
        if not _PUBLIC_NAME.fullmatch(name):
            raise _refusal(host, trusted_host) from None


def _is_trusted(host: str, trusted_host: str) -> bool:
    return bool(trusted_host) and host.rstrip(".") == trusted_host.rstrip(".")


def _refusal(host: str, trusted_host: str) -> SourceError:
    if trusted_host:
        return SourceError(f"refused to go on to {host}: it is neither public nor the host in the config")
    return SourceError(f"refused to connect to {host}: it is not a public address")
