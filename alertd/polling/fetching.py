"""Requests an address on behalf of a source, here or on a worker."""

from base64 import b64decode
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from alertd.base.errors import ConfigError, RefusedError
from alertd.config.model import DocumentSettings, NetworkSettings
from alertd.config.values import header_value
from alertd.jobs.functions import Json
from alertd.sources.feeds.feed import ACCEPT, MAX_FEED_BYTES
from alertd.sources.http.proxies import basic_authorization
from alertd.workspace.workspace import Workspace

MAX_PAGE_BYTES = 8 << 20  # This is for one article, where a feed may hold hundreds.
# A server that has several forms of a document sends the one that is asked for.
ACCEPTS = {"page": "text/html, */*;q=0.5", "json": "application/json, */*;q=0.5"}


@dataclass(frozen=True, slots=True)
class Document:
    """Holds a server's answer."""

    packed: str = field(repr=False)  # The body is in base64, as jobs take it.
    url: str = field(default="", repr=False)  # Redirects have been followed.
    content_type: str = ""
    validators: Json = field(default_factory=dict)  # Pass them to the next request for this address.
    changed: bool = True  # If it is as the validators knew it, the body is left out.
    fresh_for: float = 0

    @property
    def body(self) -> bytes:
        return b64decode(self.packed)

    def as_arguments(self) -> Json:
        """Returns the document as the jobs that parse take it."""
        return {"body": self.packed, "url": self.url, "content_type": self.content_type}


def fetch(
    workspace: Workspace,
    settings: DocumentSettings,
    url: str,
    validators: Json | None = None,
    max_bytes: int = MAX_FEED_BYTES,
    accept: str = "",
    url_is_secret: bool = False,
) -> Document:
    """Returns the document, or raises SourceError: a RefusedError if the server answered with an error status."""
    network = workspace.roster.settings.network
    home = "" if settings.kind == "file" else settings.url or ""
    accept = accept or ACCEPTS.get(settings.type or "", ACCEPT)
    request: Json = {"url": url, "max_bytes": max_bytes, "home": home, "headers": {"Accept": accept}}
    request |= {"public_only": settings.public_only, "no_proxy": network.no_proxy}
    private = _private_parts(settings, network)
    # Secrets, the proxy among them, and the ca_file stay on this machine, so no worker gets such a request.
    runner = workspace.jobs.local if private or url_is_secret or urlsplit(home).username else workspace.jobs
    answer = runner.run("fetch", {"request": request | private, "cursor": validators or {}})
    if "refusal" in answer:
        raise RefusedError(answer["refusal"], answer["status"], answer["url"], answer["retry_after"])
    return Document(**answer)


def _private_parts(settings: DocumentSettings, network: NetworkSettings) -> Json:
    headers = _authorization(settings) | {name: secret.reveal() for name, secret in settings.headers.items()}
    for name, value in headers.items():
        try:
            headers[name] = header_value(value)
        except ValueError as error:
            raise ConfigError(f"the header {name}: {error}") from None
    proxy, ca_file = network.proxy and network.proxy.reveal(), settings.ca_file and str(settings.ca_file)
    parts = {"home_headers": headers, "proxy": proxy, "ca_file": ca_file}
    return {name: value for name, value in parts.items() if value}


def _authorization(settings: DocumentSettings) -> dict[str, str]:
    """Returns the header for the source's login, unless the address itself holds the whole login."""
    if settings.token:
        return {"Authorization": f"Bearer {settings.token.reveal()}"}
    if settings.password:
        username = settings.username or unquote(urlsplit(settings.url or "").username or "")
        return {"Authorization": basic_authorization(username, settings.password.reveal())}
    return {}
