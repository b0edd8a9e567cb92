"""Builds mail as the bytes that go on the wire. `EmailMessage` would take longer than the rest of a digest together."""

import base64
import binascii
from datetime import datetime
from email.header import Header
from email.utils import format_datetime, formataddr, parseaddr
from typing import NamedTuple
from urllib.parse import quote

from alertd.base.addresses import ascii_host
from alertd.base.logs import clean
from alertd.base.wording import shorten

SUBJECT_CHARS = 150
_BOUNDARY = b"=_alertd"  # neither encoding can produce "=_"


class Content(NamedTuple):
    subject: str
    text: str
    html: str | None


def wire_address(address: str) -> str:
    """Puts an address's domain into ASCII. One that has no such form is left for the server to refuse."""
    local, _, domain = address.rpartition("@")
    try:
        return f"{local}@{ascii_host(domain)}"
    except UnicodeError:
        return address


def subject_line(text: str) -> str:
    return shorten(clean(text), SUBJECT_CHARS)


def build_mail(
    content: Content, *, sender: str, to: str, name: str, kind: str, date: datetime, unsubscribe_url: str = ""
) -> bytes:
    sender_name, sender_address = parseaddr(sender)
    sender_address = wire_address(sender_address)
    headers = {
        "From": formataddr((sender_name, sender_address)) if sender_address.isascii() else sender,
        "To": wire_address(to),
        "Subject": _encoded_subject(subject_line(content.subject)),
        "Date": format_datetime(date),
        "Message-ID": f"<alertd.{name}@{sender_address.rpartition('@')[2]}>",
        "X-Alertd": kind,
        "Auto-Submitted": "auto-generated",  # no out-of-office replies
    }
    if unsubscribe_url:
        headers["List-Unsubscribe"] = f"<{quote(unsubscribe_url, safe='%/:@[]~+,;=&')}>"
    if unsubscribe_url.lower().startswith("https://"):  # RFC 8058 allows one click only over HTTPS.
        headers["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    head = "".join(f"{header}: {value}\n" for header, value in headers.items()).encode()
    return (head + b"MIME-Version: 1.0\n" + _body(content)).replace(b"\n", b"\r\n")


def _encoded_subject(subject: str) -> str:
    # A title that looks like an encoded word is encoded itself, or readers would decode it.
    plain = subject.isascii() and "=?" not in subject
    return subject if plain else Header(subject, "utf-8", header_name="Subject").encode()


def _body(content: Content) -> bytes:
    if content.html is None:
        return _part(content.text, b"plain")
    head = b'Content-Type: multipart/alternative; boundary="%b"\n' % _BOUNDARY
    parts = head, _part(content.text, b"plain"), _part(content.html, b"html")
    return (b"\n--%b\n" % _BOUNDARY).join(parts) + b"\n--%b--\n" % _BOUNDARY


def _part(text: str, subtype: bytes) -> bytes:
    """Writes a part in whichever encoding is shorter. Both keep lines short."""
    raw = text.encode(errors="replace").replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\n"
    encoding, body = b"quoted-printable", binascii.b2a_qp(raw)
    if len(body) > len(raw) * 1.35:
        encoding, body = b"base64", base64.encodebytes(raw.replace(b"\n", b"\r\n"))
    return b"Content-Type: text/%b; charset=utf-8\nContent-Transfer-Encoding: %b\n\n%b" % (subtype, encoding, body)
