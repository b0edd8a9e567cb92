"""One GET, with its redirects, under a deadline and a size cap. Errors name hosts, never whole addresses."""

import socket
import ssl
import threading
import time
from base64 import b64encode
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from typing import Self
from urllib.parse import SplitResult, quote, unquote, urljoin, urlsplit

from urllib3 import BaseHTTPResponse
from urllib3.connection import HTTPConnection
from urllib3.exceptions import DecodeError, HTTPError

from alertd.base.errors import SourceError
from alertd.base.tls import verifying_context
from alertd.sources.http.guard import addresses_of

USER_AGENT = "alertd/1 (self-hosted feed alerts)"
DEADLINE_SECONDS = 30.0
CONNECT_SECONDS = 10.0  # for each of a host's addresses but the last
MAX_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_PORTS = {"http": 80, "https": 443}
_URL_SIGNS = "%/?:@!$&'()*+,;=[]~"
_tls = lru_cache(maxsize=16)(verifying_context)


@dataclass(frozen=True, slots=True)
class Request:
    url: str = field(repr=False)
    max_bytes: int
    home: str = field(repr=False)  # the address in the config: its host may be private, and gets the credentials
    headers: Mapping[str, str] = field(default_factory=dict)
    home_headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    public_only: bool = False
    ca_file: str | None = None
    seconds: float = DEADLINE_SECONDS


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    url: str = field(repr=False)  # after redirects
    headers: Mapping[str, str]  # names in lower case
    body: bytes  # read only for a success

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def refusal(self) -> str:
        phrase = next((status.phrase for status in HTTPStatus if status == self.status), "")
        hint = "; check the username and password" if self.status == 401 else ""
        return f"{urlsplit(self.url).hostname} answered {self.status} {phrase}".rstrip() + hint


def basic_authorization(username: str, password: str) -> str:
    return "Basic " + b64encode(f"{username}:{password}".encode()).decode()


def get(request: Request) -> Response:
    url, host = request.url, "the server"
    with _Deadline(request.seconds) as deadline:
        try:
            for _ in range(MAX_REDIRECTS + 1):
                parts = urlsplit(url)
                if parts.scheme not in _PORTS or not parts.hostname:
                    raise SourceError(f"{host} pointed to an address that is not http or https")
                host = parts.hostname
                response = _exchange(request, parts, deadline)
                deadline.left()  # a body that the deadline cut short looks complete
                if response.status not in _REDIRECTS or "location" not in response.headers:
                    return response
                url = urljoin(url, quote(response.headers["location"], _URL_SIGNS + "#", "latin-1"))
        except (OSError, HTTPException, HTTPError, ValueError) as error:
            late = f"took more than {request.seconds:g} s"
            raise SourceError(f"{host} {late if deadline.passed else _explained(error)}") from None
    raise SourceError(f"{host} redirects more than {MAX_REDIRECTS} times")


def _exchange(request: Request, parts: SplitResult, deadline: "_Deadline") -> Response:
    host, port = (parts.hostname or "").encode("idna").decode(), parts.port or _PORTS[parts.scheme]
    home = urlsplit(request.home)
    headers = {"User-Agent": USER_AGENT, "Accept-Encoding": "gzip, deflate", **request.headers}
    headers["Host"] = (f"[{host}]" if ":" in host else host) + ("" if port == _PORTS[parts.scheme] else f":{port}")
    if _is_home(parts, home):
        headers |= ({"Authorization": _login(home)} if home.username else {}) | dict(request.home_headers)
    target = quote((parts.path or "/") + (parts.query and f"?{parts.query}"), _URL_SIGNS)
    addresses = addresses_of(host, "" if request.public_only else (home.hostname or "").encode("idna").decode())
    with closing(HTTPConnection(host, port, timeout=request.seconds)) as connection:
        connection.response_class = _FinalResponse
        connection.sock = deadline.connect(addresses, port)
        if parts.scheme == "https":
            connection.sock = _tls(request.ca_file).wrap_socket(connection.sock, server_hostname=host.rstrip("."))
        connection.request("GET", target, headers=headers, preload_content=False)
        with closing(connection.getresponse()) as answer:
            body = _read(answer, request.max_bytes, host) if 200 <= answer.status < 300 else b""
            return Response(answer.status, parts.geturl(), {k.lower(): v for k, v in answer.headers.items()}, body)


def _read(answer: BaseHTTPResponse, max_bytes: int, host: str) -> bytes:
    body, too_long = bytearray(), (answer.length_remaining or 0) > max_bytes
    while not too_long and (piece := answer.read(1 << 16)):
        body += piece
        too_long = len(body) > max_bytes
    if too_long:
        raise SourceError(f"{host} sent more than the limit of {max_bytes >> 20} MB")
    return bytes(body)


def _is_home(parts: SplitResult, home: SplitResult) -> bool:
    """The same origin, or its upgrade to TLS."""
    here, there = ((one.scheme, one.port or _PORTS.get(one.scheme)) for one in (parts, home))
    return parts.hostname == home.hostname and (here == there or (there, here) == (("http", 80), ("https", 443)))


def _login(parts: SplitResult) -> str:
    return basic_authorization(unquote(parts.username), unquote(parts.password or "")) if parts.username else ""


def _explained(error: Exception) -> str:
    """A library's own words may quote the address, with its token."""
    match error:
        case ssl.SSLCertVerificationError():
            return f"has a certificate that cannot be trusted ({error.verify_message}); ca_file adds an authority"
        case ssl.SSLError():
            return f"failed to set up TLS ({error.reason})"
        case socket.gaierror():
            return "cannot be found in DNS"
        case DecodeError():
            return "sent a damaged compressed body"
        case OSError(strerror=str(reason)):
            return f"cannot be reached: {reason.lower()}"
        case ValueError():
            return "gave or was given a malformed address or header"
    return "broke off its answer, or does not speak HTTP"


class _FinalResponse(HTTPResponse):
    """Python passes over "100 Continue", but would take "103 Early Hints" for the answer."""

    def _read_status(self) -> tuple[str, int, str]:
        version, status, reason = super()._read_status()  # type: ignore[misc]
        return version, 100 if status < 200 else status, reason


class _Deadline:
    """Cuts the connection when time is up. A socket's own timeout restarts with every byte that drips in."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self._timer = threading.Timer(seconds, self._cut)
        self._timer.daemon = True
        self._sockets: list[socket.socket] = []

    def __enter__(self) -> Self:
        self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        for connection in self._sockets:
            connection.close()

    @property
    def passed(self) -> bool:
        return time.monotonic() >= self._end

    def left(self) -> float:
        if (seconds := self._end - time.monotonic()) <= 0:
            raise TimeoutError
        return seconds

    def connect(self, addresses: list[str], port: int) -> socket.socket:
        for address in addresses[:-1]:
            with suppress(OSError):
                return self._dial(address, port, min(CONNECT_SECONDS, self.left()))
        return self._dial(addresses[-1], port, self.left())

    def _dial(self, address: str, port: int, seconds: float) -> socket.socket:
        connection = socket.create_connection((address, port), seconds)
        self._sockets.append(connection.dup())  # TLS takes the original over
        connection.settimeout(self.left())
        return connection

    def _cut(self) -> None:
        for connection in self._sockets:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
