"""Computes the few bytes by which an item is recognised, long after its text is gone."""

import re
from hashlib import blake2b, sha256
from string import ascii_letters
from struct import pack
from typing import NamedTuple
from zlib import crc32

from alertd.domain.item import Item

SKETCH_WORDS = 24
_SKETCHED_BYTES = 3000
_ADDRESS = re.compile(r"https?://\S+")
_SCHEME = re.compile(r"https?://(?:www\.)?", re.I)
# Signs become blanks, and the bytes of other scripts become letters, so that bytes' own quick methods find words.
_TO_ASCII = bytes(b if chr(b).isalnum() else 32 for b in range(128)) + (ascii_letters.encode() * 3)[:128]


class Fingerprints(NamedTuple):
    """Holds the hashes of an item's parts, with 0 for a part that it lacks."""

    guid: int
    link: int
    title: int
    body: int
    date: int  # seconds since 1970
    sketch: str  # the lowest hashes of the body's words, four hex digits each
    # What follows is known of an entry in a feed, and is not stored.
    revised: bool = False  # It says that it has been updated since its date.
    paper: bool = False  # Its link stands for every version of a paper.

    @property
    def stored(self) -> tuple[int | str, ...]:
        return self[:6]


def fingerprints_of(item: Item, revised: bool = False, paper: str = "") -> Fingerprints:
    text = _ADDRESS.sub("", item.text)  # addresses in a body often carry a token that changes at each fetch
    date = int(item.published.timestamp()) if item.published else 0
    title = hashed(item.title.casefold())
    link, sketch = _address(paper or item.url), _sketch(text or item.title)
    return Fingerprints(_address(item.guid), link, title, hashed(item.text), date, sketch, revised, bool(paper))


def hashed(text: str) -> int:
    digest = blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True) if text else 0


def digest(body: bytes) -> str:
    """Returns a hash by which a whole document is known to be unchanged."""
    return sha256(body).hexdigest()[:32]


def likeness(one: Fingerprints, other: Fingerprints) -> float:
    """Estimates the share of words that two bodies have in common, leaving out those with digits."""
    first, second = _words(one), _words(other)
    sample = sorted(first | second)[:SKETCH_WORDS]
    return len(first.intersection(second, sample)) / len(sample) if sample else 1.0


def containment(one: Fingerprints, other: Fingerprints) -> float:
    """Estimates the share of the shorter body's words that the longer one has too."""
    sketches = _words(one), _words(other)
    # Above a full sketch's last hash, nothing is known of its body.
    known = min((max(sketch) for sketch in sketches if len(sketch) >= SKETCH_WORDS - 1), default="ffff")
    first, second = ({word for word in sketch if word <= known} for sketch in sketches)
    return len(first & second) / min(len(first), len(second)) if first and second else 0.0


def _words(fingerprints: Fingerprints) -> set[str]:
    return {fingerprints.sketch[at : at + 4] for at in range(0, len(fingerprints.sketch), 4)}


def _address(text: str) -> int:
    scheme = _SCHEME.match(text)
    return hashed(text[scheme.end() :].rstrip("/") if scheme else text)


def _sketch(text: str) -> str:
    words = set(text[:_SKETCHED_BYTES].lower().encode(errors="replace").translate(_TO_ASCII).split())
    lowest = sorted(map(crc32, filter(bytes.isalpha, words)))[:SKETCH_WORDS]
    return pack(f">{len(lowest)}H", *(hash >> 16 for hash in lowest)).hex()
