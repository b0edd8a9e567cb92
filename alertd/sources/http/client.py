"""Makes one GET request, with its redirects, under a deadline and a size cap. Errors name hosts, never addresses."""

import re
import socket
import ssl
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPException
from urllib.parse import SplitResult, quote, urljoin, urlsplit

from urllib3 import BaseHTTPResponse, HTTPHeaderDict, Timeout
from urllib3.exceptions import ConnectTimeoutError, DecodeError, HTTPError, ProtocolError, ProxyError

from alertd.base.addresses import ascii_host
from alertd.base.errors import SourceError
from alertd.sources.http import guard
from alertd.sources.http.connections import pool_for
from alertd.sources.http.cookies import Cookies
from alertd.sources.http.proxies import Proxy, login_in, proxy_for

USER_AGENT = "alertd/1 (self-hosted feed alerts)"
DEADLINE_SECONDS = 30.0
CONNECT_SECONDS = 10.0  # Each of a host's addresses but the last gets this long.
MAX_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_PORTS = {"http": 80, "https": 443}
_URL_SIGNS = "%/?:@!$&'()*+,;=[]~"
_TUNNEL_STATUS = re.compile(r"Tunnel connection failed: (\d{3})")
_LOGIN_HINTS = {401: "; check the username and password", 407: "; check the proxy's username and password"}


@dataclass(frozen=True, slots=True)
class Request:
    url: str = field(repr=False)
    max_bytes: int
    home: str = field(repr=False)  # This is the address in the config, whose host may be private.
    headers: Mapping[str, str] = field(default_factory=dict)
    home_headers: Mapping[str, str] = field(default_factory=dict, repr=False)  # No other origin gets these.
    public_only: bool = False  # Even the home's host must be public.
    ca_file: str | None = None
    proxy: str = field(default="", repr=False)
    no_proxy: Sequence[str] = ()
    seconds: float = DEADLINE_SECONDS


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    url: str = field(repr=False)  # Redirects have been followed.
    headers: HTTPHeaderDict
    body: bytes  # It is read only for a success.
    speaker: str  # This names who answered, for messages.

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def refusal(self) -> str:
        return f"{self.speaker} {_answered(self.status)}"


def get(request: Request) -> Response:
    """Returns the last answer, whatever its status. Raises SourceError if there is none."""
    end, cookies = time.monotonic() + request.seconds, Cookies()
    url, speaker = request.url, "the server"
    try:
        for _ in range(MAX_REDIRECTS + 1):
            parts = urlsplit(url)
            if parts.scheme not in _PORTS or not parts.hostname:
                raise SourceError(f"{speaker} pointed to an address that is not http or https")
            hop = _Hop(request, parts, end)
            speaker = hop.speaker
            response = hop.exchange(cookies.header_for(hop.url))
            if response.status not in _REDIRECTS or "location" not in response.headers:
                return response
            cookies.keep(hop.url, response.headers)
            url = urljoin(url, quote(response.headers["location"], _URL_SIGNS + "#", "latin-1"))
    except (OSError, HTTPException, HTTPError, ValueError) as error:
        late = f"took more than {request.seconds:g} s"
        raise SourceError(f"{speaker} {late if time.monotonic() >= end else _explained(error)}") from None
    raise SourceError(f"{speaker} redirects more than {MAX_REDIRECTS} times")


class _Hop:
    """Asks for one address, and follows no redirect."""

    def __init__(self, request: Request, parts: SplitResult, end: float) -> None:
        self._request, self._parts, self._end, self._home = request, parts, end, urlsplit(request.home)
        self._host, self._port = ascii_host(parts.hostname or ""), parts.port or _PORTS[parts.scheme]
        self._proxy = proxy_for(parts.scheme, self._host, self._port, request.proxy, request.no_proxy)
        self._authority = f"[{self._host}]" if ":" in self._host else self._host
        self._authority += "" if self._port == _PORTS[parts.scheme] else f":{self._port}"
        self._path = quote((parts.path or "/") + (parts.query and f"?{parts.query}"), _URL_SIGNS)
        self.url = f"{parts.scheme}://{self._authority}{self._path}"
        self.speaker = f"{parts.hostname}, through {self._proxy}," if self._proxy else parts.hostname or ""

    def exchange(self, cookie: str) -> Response:
        answer = self._answer(self._headers(cookie))
        try:
            wanted = 200 <= answer.status < 300 or answer.length_remaining == 0
            body = _read(answer, self._request.max_bytes, self.speaker) if wanted else b""
        finally:
            answer.close()  # A connection whose answer was read to its end is back in its pool by now.
            answer.release_conn()
        return Response(answer.status, self._parts.geturl(), answer.headers, body, self.speaker)

    def _headers(self, cookie: str) -> HTTPHeaderDict:
        headers = HTTPHeaderDict(
            {"Host": self._authority, "User-Agent": USER_AGENT, "Accept-Encoding": "gzip, deflate"}
        )
        headers.update(self._request.headers)
        if _is_home(self._parts, self._home):
            headers.update({"Authorization": login_in(self._home)} if self._home.username else {})
            headers.update(self._request.home_headers)
        if cookie:
            headers["Cookie"] = "; ".join([*headers.getlist("Cookie"), cookie])
        return headers

    def _answer(self, headers: HTTPHeaderDict) -> BaseHTTPResponse:
        trusted = "" if self._request.public_only else ascii_host(self._home.hostname or "")
        if self._proxy:
            guard.check_for_proxy(self._host, trusted)
            return self._ask(self._host, headers, self._proxy)
        *others, last = guard.addresses_of(self._host, trusted)
        for address in others:
            with suppress(ConnectTimeoutError):  # urllib3 raises it for a refused connection too.
                return self._ask(address, headers, connect_seconds=CONNECT_SECONDS)
        return self._ask(last, headers)

    def _ask(
        self, address: str, headers: HTTPHeaderDict, proxy: Proxy | None = None, connect_seconds: float | None = None
    ) -> BaseHTTPResponse:
        pool = pool_for(self._parts.scheme, self._host, address, self._port, self._request.ca_file, proxy)

        def attempt() -> BaseHTTPResponse:
            if (seconds := self._end - time.monotonic()) <= 0:
                raise TimeoutError
            return pool.urlopen(
                "GET",
                self.url if proxy and self._parts.scheme == "http" else self._path,
                headers=headers,
                timeout=Timeout(total=seconds, connect=connect_seconds or seconds),
                retries=False,
                redirect=False,
                assert_same_host=False,
                preload_content=False,
            )

        if pool.num_requests:
            with suppress(ProtocolError):  # The server may close a kept connection just as it is used again.
                return attempt()
        return attempt()


def _read(answer: BaseHTTPResponse, max_bytes: int, speaker: str) -> bytes:
    body, too_long = bytearray(), (answer.length_remaining or 0) > max_bytes
    while not too_long and (piece := answer.read(1 << 16)):
        body += piece
        too_long = len(body) > max_bytes
    if too_long:
        raise SourceError(f"{speaker} sent more than the limit of {max_bytes >> 20} MB")
    return bytes(body)


def _is_home(parts: SplitResult, home: SplitResult) -> bool:
    """Tests for the same origin, or its upgrade to TLS."""
    here, there = ((one.scheme, one.port or _PORTS.get(one.scheme)) for one in (parts, home))
    return parts.hostname == home.hostname and (here == there or (there, here) == (("http", 80), ("https", 443)))


def _answered(status: int) -> str:
    phrase = next((known.phrase for known in HTTPStatus if known == status), "")
    return f"answered {status} {phrase}".rstrip() + _LOGIN_HINTS.get(status, "")


def _explained(error: BaseException) -> str:
    """Words an error. A library's own message may quote the address, with its token."""
    match error:
        case ProxyError():
            return f"cannot be reached: the proxy {_explained(error.original_error)}"
        case DecodeError():
            return "sent a damaged compressed body"
        case ssl.SSLCertVerificationError():
            return f"has a certificate that cannot be trusted ({error.verify_message}); ca_file adds an authority"
        case ssl.SSLError():
            return f"failed to set up TLS ({error.reason})"
        case socket.gaierror():
            return "cannot be found in DNS"
        case OSError(strerror=str(reason)):
            return f"cannot be reached: {reason.lower()}"
        case OSError() if refused := _TUNNEL_STATUS.match(str(error)):
            return _answered(int(refused[1]))
        case ValueError():
            return "gave or was given a malformed address or header"
        case HTTPError() if causes := [one for one in (*error.args, error.__cause__) if isinstance(one, OSError)]:
            return _explained(causes[0])
    return "broke off its answer, or does not speak HTTP"
