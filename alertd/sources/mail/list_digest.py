"""Takes a mailing list's digest apart into its posts, whether it is multipart/digest or plain text (RFC 1153)."""

import re
from collections.abc import Iterator
from email.message import Message
from typing import NamedTuple

from alertd.sources.mail import mime
from alertd.sources.mail.mime import header

_RULE = re.compile(r"^(?:-{30}|-{70,})\n\n", re.MULTILINE)
_HEAD = re.compile(r"(?:[A-Za-z-]+:.*\n(?:[ \t].*\n)*)+")
_CODING = re.compile(r"^(?:Content-|MIME-).*\n(?:[ \t].*\n)*", re.MULTILINE | re.IGNORECASE)
_END = re.compile(r"^(?:-{30}\n\n(?:Subject: Digest Footer$|End of .*Digest)|End of .*Digest.*\n\*{9})", re.MULTILINE)


class ListDigest(NamedTuple):
    posts: list[Message]
    rest: str  # the masthead, the table of contents and the footer


def read_digest(message: Message, text: str) -> ListDigest:
    """Finds the posts of a digest, whose whole text is given too. Any other mail has none."""
    found = list(_pieces(message)) if message.is_multipart() else []
    if posts := [piece for piece in found if isinstance(piece, Message)]:
        return ListDigest(posts, "\n".join(piece for piece in found if isinstance(piece, str)))
    return _plain_digest(text) if "digest" in header(message, "Subject").lower() else ListDigest([], "")


def _pieces(message: Message) -> Iterator[Message | str]:
    """Gives each post, and the text of every other part."""
    for part in mime.children(message):
        if message.get_content_type() == "multipart/digest" and part.get_content_type() == "message/rfc822":
            yield from mime.children(part)
        elif any(inner.get_content_type() == "multipart/digest" for inner in part.walk()):
            yield from _pieces(part)
        else:
            yield from (readable.text for readable in mime.readable_parts(part, alone=False))


def _plain_digest(text: str) -> ListDigest:
    ends = [end.start() for end in _END.finditer(text)]
    body, footer = text, ""
    if ends:  # A post may quote an earlier digest, whose end is then followed by more posts.
        last_post = max((rule.end() for rule in _RULE.finditer(text) if _opens_post(text, rule.end())), default=0)
        cut = next((end for end in ends if end > last_post), len(text))
        body, footer = text[:cut], text[cut:]
    rules = [rule for rule in _RULE.finditer(body) if _opens_post(body, rule.end())]
    stops = [*(rule.start() for rule in rules), len(body)]
    posts = [_post(body[rule.end() : stop]) for rule, stop in zip(rules, stops[1:], strict=True)]
    return ListDigest(posts, body[: stops[0]] + footer)


def _opens_post(text: str, position: int) -> bool:
    head = _HEAD.match(text, position, position + mime.MAX_HEADER)
    return bool(head and all(re.search(rf"(?m)^{name}:", head[0]) for name in ("From", "Subject")))


def _post(text: str) -> Message:
    """Parses one post. The list has decoded it already, whatever its headers still say."""
    head, _, body = text.partition("\n\n")
    plain_head = _CODING.sub("", f"{head}\n")
    return mime.parse(f"{plain_head}Content-Type: text/plain; charset=utf-8\n\n{body}".encode(errors="replace"))
