"""Keeps an address that came from a feed or a redirect from reaching into the operator's network."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from alertd.base.errors import SourceError

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_IPV6 = ip_network("2000::/3")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # older Pythons call most of it global


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        inner = IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        return is_public(str(inner)) if inner else ip in _GLOBAL_IPV6 and ip.is_global
    return ip.is_global and not ip.is_multicast and ip not in _PROTOCOL_ASSIGNMENTS


def addresses_of(host: str, trusted_host: str) -> list[str]:
    """The addresses that may be dialled. Dial these, not the name, which could resolve otherwise a second time."""
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if host.rstrip(".") != trusted_host.rstrip(".") and not all(map(is_public, addresses)):
        raise SourceError(f"refused to go on to {host}: it is neither public nor the host in the config")
    return addresses
