"""Opens a connection to an IMAP server that is verified, logged in and bounded in time."""

import imaplib
import socket
import ssl
import threading
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from os.path import commonprefix
from typing import Self
from urllib.parse import unquote, urlsplit

from imapclient import IMAPClient

from alertd.base.addresses import ascii_host
from alertd.base.errors import ConfigError, SourceError
from alertd.base.tls import verifying_context
from alertd.config.model import Remote, Security
from alertd.sources.mail import refusals
from alertd.sources.mail.refusals import LoginRefusedError, ServerBusyError

SILENCE_SECONDS = 30.0
DEADLINE_SECONDS = 300.0
MAX_RESPONSE_BYTES = 64_000_000  # far more than is ever asked for in one piece
_TELLING_LENGTH = 12  # characters by which a secret's beginning is known


@dataclass(frozen=True, slots=True)
class Address:
    host: str
    port: int
    security: Security
    user: str
    folder: str

    @classmethod
    def of(cls, settings: Remote) -> Self:
        parts = urlsplit(settings.url or "")
        security = "tls" if parts.scheme == "imaps" else settings.security or "starttls"
        # People write a folder as it is named, so "?" and "#" belong to it.
        path = (settings.url or "").partition(parts.netloc + "/")[2]
        return cls(
            host=parts.hostname or "",
            port=parts.port or (993 if security == "tls" else 143),
            security=security,
            user=settings.username or unquote(parts.username or ""),
            folder=unquote(path).rstrip("/") or "INBOX",
        )


class Interrupter:
    """Lets another thread cut a connection, whatever it is waiting for."""

    def __init__(self) -> None:
        self.is_cut = False
        self._socket: socket.socket | None = None
        self._lock = threading.Lock()

    def hold(self, connected: socket.socket | None) -> None:
        with self._lock:
            if self._socket:
                self._socket.close()
            self._socket = connected.dup() if connected else None  # TLS takes the original over
        if self.is_cut:
            self.cut()

    def cut(self) -> None:
        with self._lock, suppress(OSError):
            self.is_cut = True
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)

    @contextmanager
    def deadline(self, seconds: float) -> Iterator[None]:
        timer = threading.Timer(seconds, self.cut)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


class _Transport(imaplib.IMAP4):
    def __init__(self, address: Address, context: ssl.SSLContext | None, interrupter: Interrupter) -> None:
        self._context, self._interrupter = context, interrupter
        super().__init__(ascii_host(address.host), address.port)

    def _create_socket(self, timeout: float | None) -> socket.socket:
        plain = socket.create_connection((self.host, self.port), SILENCE_SECONDS)
        self._interrupter.hold(plain)
        return self._context.wrap_socket(plain, server_hostname=self.host) if self._context else plain

    def read(self, size: int) -> bytes:
        if size > MAX_RESPONSE_BYTES:
            raise self.abort(f"it announced {size} bytes, more than was asked for")
        return super().read(size)


class _Client(IMAPClient):
    def __init__(self, address: Address, context: ssl.SSLContext | None, interrupter: Interrupter) -> None:
        self._transport = _Transport(address, context, interrupter)
        super().__init__(self._transport.host, address.port, ssl=bool(context), timeout=SILENCE_SECONDS)
        self._transport.debug = 0  # or every mail is formatted for a debug log

    def _create_IMAP4(self) -> imaplib.IMAP4:
        return self._transport


@contextmanager
def connect(settings: Remote, interrupter: Interrupter | None = None) -> Iterator[IMAPClient]:
    """Gives a client that is logged in, and turns its failures into SourceErrors.

    A caller that brings an `interrupter` sets its own deadlines on it.
    """
    if interrupter is None:
        interrupter = Interrupter()
        with interrupter.deadline(DEADLINE_SECONDS), connect(settings, interrupter) as client:
            yield client
        return
    address, client = Address.of(settings), None
    try:
        secret = _secret(settings)
        context = None if address.security == "none" else verifying_context(settings.ca_file)
    except ConfigError as error:
        raise SourceError(str(error)) from None
    try:
        client = _Client(address, context if address.security == "tls" else None, interrupter)
        if address.security == "starttls":
            if not client.has_capability("STARTTLS"):
                raise SourceError(f'{address.host} offers no STARTTLS; use imaps://, or set security = "none"')
            client.starttls(context)
        _log_in(client, address, secret, is_token=settings.token is not None)
        _introduce(client)
        yield client
        with suppress(OSError, imaplib.IMAP4.error):
            client.logout()
    except (OSError, UnicodeError, imaplib.IMAP4.error) as error:
        message = _without_secret(_explained(error, address, interrupter), address, secret)
        if refusals.is_throttled(error):
            raise ServerBusyError(message, refusals.suggested_wait(error)) from None
        raise SourceError(message) from None
    finally:
        if client:
            with suppress(OSError):
                client.shutdown()
        interrupter.hold(None)


def _secret(settings: Remote) -> str:
    credential = settings.token or settings.password
    secret = credential.reveal() if credential else unquote(urlsplit(settings.url or "").password or "")
    if not secret:
        raise SourceError("the mailbox's password or token is empty")
    return secret


def _log_in(client: IMAPClient, address: Address, secret: str, is_token: bool) -> None:
    if is_token and not client.has_capability("AUTH=XOAUTH2"):
        raise SourceError(f"{address.host} takes no XOAUTH2 token; set a password instead")
    plain = client.has_capability("AUTH=PLAIN")  # unlike LOGIN, it can carry any character
    if not (is_token or plain) and client.has_capability("LOGINDISABLED"):
        raise SourceError(f"{address.host} takes no password on this connection; it wants TLS, or a token for XOAUTH2")
    if not (is_token or plain or (secret.isascii() and secret.isprintable())):
        raise SourceError(f"{address.host} can take only passwords of plain ASCII characters")
    try:
        if is_token:
            # A refusal comes as a challenge, which wants an empty answer.
            answers = iter([_bearer(address, secret)])
            client.sasl_login("XOAUTH2", lambda _: next(answers, b""))
        elif plain:
            client.plain_login(address.user, secret)
        else:
            client.login(address.user, secret)
    except imaplib.IMAP4.error as error:
        said = _without_secret(refusals.servers_words(error), address, secret)
        if refusals.is_passing(error):
            message = f"{address.host} cannot take a login just now: {said}"
            raise ServerBusyError(message, refusals.suggested_wait(error)) from None
        what = "token" if is_token else "password"
        raise LoginRefusedError(f"{address.host} refused the {what} of {address.user}: {said}") from None


def _bearer(address: Address, token: str) -> bytes:
    return f"user={address.user}\1auth=Bearer {token}\1\1".encode()


def _introduce(client: IMAPClient) -> None:
    """Sends ID (RFC 2971), without which NetEase opens no folder."""
    try:
        if client.has_capability("ID"):
            client.id_({"name": "alertd", "version": "1"})
    except imaplib.IMAP4.error as error:
        if refusals.ends_session(error):
            raise


def _without_secret(message: str, address: Address, secret: str) -> str:
    """Blanks the secret in each form in which a server may repeat it, even if the server has cut it short."""
    encoded = [b64encode(sent).decode() for sent in (_bearer(address, secret), f"\0{address.user}\0{secret}".encode())]
    quoted = secret.replace("\\", "\\\\").replace('"', '\\"')
    for form in (*encoded, *(repr(text.encode())[2:-1] for text in (quoted, secret)), quoted, secret):
        first, *others = message.split(form[:_TELLING_LENGTH])
        ending = form[_TELLING_LENGTH:]
        message = "…".join([first, *(text[len(commonprefix([ending, text])) :] for text in others)])  # noqa: RUF071
    return refusals.shortened(message)


def _explained(error: Exception, address: Address, interrupter: Interrupter) -> str:
    where = f"{address.host}:{address.port}"
    if interrupter.is_cut:
        return f"{where} took too long"
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"the certificate of {where} is not trusted ({error.verify_message}); ca_file names a private authority"
    if isinstance(error, ssl.SSLError):
        return f"TLS with {where} failed ({error.reason}); imaps:// is usually on port 993 and imap:// on 143"
    if isinstance(error, TimeoutError):
        return f"{where} was silent for {SILENCE_SECONDS:g} s"
    if isinstance(error, OSError):
        return f"cannot reach {where}: {error.strerror or error}"
    verb = "asks for a pause" if refusals.is_throttled(error) else "failed"
    return f"{where} {verb}: {refusals.servers_words(error)}"
