"""Keeps connections open between requests, and holds each answer to a deadline.

The pools belong to the process, as its sockets do. They hold no cookie and no source's login.
"""

import io
import logging
import socket
import ssl
import threading
import time
from functools import lru_cache
from http.client import HTTPResponse
from pathlib import Path
from typing import Any

from urllib3 import HTTPConnectionPool, HTTPSConnectionPool, PoolManager, ProxyManager
from urllib3.connection import HTTPConnection, HTTPSConnection

from alertd.base.tls import verifying_context
from alertd.config.files import Stamp, stamp
from alertd.sources.http.proxies import Proxy

IDLE_SECONDS = 20.0  # A firewall may forget an older connection without a word, and a request on it would hang.
MAX_POOLS = 32
MAX_IDLE_CONNECTIONS = 4  # This many are kept in each pool.

# Threads that miss a cache together would each load the authorities, and open pools that are never found again.
_choosing = threading.Lock()

# urllib3 logs whole addresses, which may hold a token.
for _name in ("connection", "connectionpool"):
    logging.getLogger(f"urllib3.{_name}").setLevel(logging.ERROR)


def pool_for(
    scheme: str, host: str, address: str, port: int, ca_file: str | None, proxy: Proxy | None
) -> HTTPConnectionPool:
    """Returns the connections to an address, whose certificate must be the host's."""
    with _choosing:
        tls = {"ssl_context": _tls(ca_file), "server_hostname": host.rstrip(".")} if scheme == "https" else {}
        proxy_tls = _tls(ca_file) if proxy and proxy.origin.startswith("https:") else None
        return _manager(proxy, proxy_tls).connection_from_host(address, port, scheme, tls)


def _tls(ca_file: str | None) -> ssl.SSLContext:
    return _context(ca_file, stamp(Path(ca_file)) if ca_file else None)


@lru_cache(maxsize=16)
def _context(ca_file: str | None, _: Stamp) -> ssl.SSLContext:
    """Loads the authorities, and again once the file has been renewed."""
    return verifying_context(ca_file)


@lru_cache(maxsize=16)
def _manager(proxy: Proxy | None, tls: ssl.SSLContext | None) -> PoolManager:
    if proxy is None:
        manager = PoolManager(MAX_POOLS, maxsize=MAX_IDLE_CONNECTIONS)
    else:
        login = {"Proxy-Authorization": proxy.authorization} if proxy.authorization else {}
        manager = ProxyManager(proxy.origin, MAX_POOLS, None, login, tls, maxsize=MAX_IDLE_CONNECTIONS)
    manager.pool_classes_by_scheme = {"http": _Pool, "https": _TlsPool}
    return manager


class _TimedSocket(io.RawIOBase):
    """Makes a socket's timeout cover a whole answer. On its own, it would restart with every byte that drips in."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection, self._stream = connection, connection.makefile("rb", buffering=0)
        self._end = time.monotonic() + (connection.gettimeout() or 0)

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        if (seconds := self._end - time.monotonic()) <= 0:
            raise TimeoutError
        self._connection.settimeout(seconds)
        return self._stream.readinto(buffer)

    def close(self) -> None:
        self._stream.close()
        super().close()


class _Answer(HTTPResponse):
    def __init__(self, connection: socket.socket, *arguments: Any, **options: Any) -> None:
        super().__init__(_TimedSocket(connection), *arguments, **options)  # type: ignore[arg-type]

    def begin(self) -> None:
        """Reads up to the final status. Python passes over "100 Continue", but not "103 Early Hints"."""
        super().begin()
        while self.status < 200:
            self.headers = None  # type: ignore[assignment]
            super().begin()


class _Connection(HTTPConnection):
    response_class = _Answer
    _used_at = 0.0

    def request(self, *arguments: Any, **options: Any) -> None:
        self._used_at = time.monotonic()
        super().request(*arguments, **options)

    @property
    def is_connected(self) -> bool:
        return time.monotonic() - self._used_at < IDLE_SECONDS and super().is_connected


class _TlsConnection(_Connection, HTTPSConnection):
    pass


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection


class _TlsPool(HTTPSConnectionPool):
    ConnectionCls = _TlsConnection
