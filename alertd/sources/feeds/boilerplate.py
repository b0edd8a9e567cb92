"""Takes out of a feed's entries the footer or header that the feed adds to each of them.

Leaving boilerplate in costs a stray alert, and taking a real sentence out costs a missed one. So the text must stand at
the very end or start of nearly every entry, and the less it looks like a signature, the more entries must have it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from math import ceil

from alertd.domain.item import Item

SHARE = 0.9  # This share of the entries must have it.
MIN_ENTRIES = 4  # With fewer, only text that names the feed, a copyright or each entry's link is boilerplate.
MIN_BYTES = 24  # Anything shorter is more likely a fact, such as "Severity: critical".
_MAX_SENTENCES = 20
_EDGE = 2000  # Only this many characters at each end are looked at.
_MAX_OPENING = 20  # "The post ... appeared first on ..." has at most this many characters before the entry's title.
_MAX_FILLER = 50  # After that title, it has at most this many besides the feed's name.
_TITLE, _LINK, _AUTHOR = "\x01", "\x02", "\x03"  # These stand for an entry's own parts, so that its footer compares.
_TITLE_PARTS = re.compile(r" [-–—|»·] |: ")
_BREAK = re.compile(r"""[\n。！？]|[.!?…\]]["”’»]? """)
_BREAK_REVERSED = re.compile(r"""[\n。！？]| ["”’»]?[.!?…\]]""")
_POINTER = re.compile(r"(?:\.\.\.|[…»›→>\]]|read more)$", re.I)  # It only leads on, as "Continue reading..." does.


def without_boilerplate(items: Sequence[Item], feed_title: str) -> list[Item]:
    # A section's feed is often titled "Sport - The Gazette", while its footer names the site alone.
    names = tuple(name for name in (feed_title.casefold(), *_TITLE_PARTS.split(feed_title.casefold())) if len(name) > 2)
    items = _without_shared(_without_signatures(items, names), names, footer=True)
    return _without_shared(items, names, footer=False)


def _without_signatures(items: Sequence[Item], names: tuple[str, ...]) -> list[Item]:
    """Drops a last sentence that has the entry's title before the feed's name, even from a feed of one entry."""
    forms = list(filter(None, (_around_title(item, names) for item in items)))
    end, _ = _commonest([after] for _, after in forms)
    # A teaser may run into the signature without a stop, so that starts with the words which all entries have there.
    columns = zip(*(reversed(before.split(" ")) for before, after in forms if after == end), strict=False)
    start = " ".join(reversed([words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns)]))
    if not 0 < len(start) <= _MAX_OPENING:
        return list(items)

    def length_in(item: Item) -> int:
        exact = f"{start}{item.title}{(ending := end.replace(_AUTHOR, item.author))}"
        # An entry may spell its title a little otherwise there.
        at = len(item.text) - len(exact) if item.text.endswith(exact) else item.text.rfind(start, -_EDGE)
        signature = item.text[at:]
        return len(signature) if at >= 0 and signature.endswith(ending) and "\n" not in signature else 0

    lengths = list(map(length_in, items))
    if sum(map(bool, lengths)) < min(2, len(items)):  # One entry among others may really say such a thing.
        return list(items)
    return [
        replace(item, text=_without_footer(item.text, length)) if length else item
        for item, length in zip(items, lengths, strict=True)
    ]


def _around_title(item: Item, names: tuple[str, ...]) -> tuple[str, str] | None:
    """Returns the last sentence's parts before and after the entry's title, if the second names the feed."""
    before, title, after = item.text[-_EDGE:].rpartition(item.title or _TITLE)
    name = title and next((name for name in names if name in after.casefold()), "")
    filler = after.casefold().replace(name, "") if name else ""
    if not name or len(filler) > _MAX_FILLER or _BREAK.search(filler[:-1]):
        return None
    opening = next(_last_sentences(before + _TITLE)).removesuffix(_TITLE)
    return opening, after.replace(item.author, _AUTHOR) if item.author else after


def _without_footer(text: str, length: int) -> str:
    return text[:-length].replace(f"{text[-length:]}\n", "").strip()  # A summary before the body may have it too.


def _without_shared(items: list[Item], names: tuple[str, ...], footer: bool) -> list[Item]:
    written = {at: item for at, item in enumerate(items) if item.text}
    needed = max(2, ceil(SHARE * len(written)))
    # Most feeds have none, which a few entries show: two of these would have to share it.
    few = islice(written.values(), max(0, len(written) - needed + 2))
    if _commonest(_Edge(item, footer).forms(0) for item in few)[1] < 2:
        return items
    sharing = edges = {at: _Edge(item, footer) for at, item in written.items()}
    shared: list[str] = []
    lengths: dict[int, int] = {}  # These count the sentences that each entry shares.
    while len(shared) < _MAX_SENTENCES:
        forms = {at: edge.forms(len(shared)) for at, edge in sharing.items()}
        sentence, count = _commonest(forms.values())
        if count < needed:
            break
        shared.append(sentence)
        sharing = {at: edge for at, edge in sharing.items() if sentence in forms[at]}
        lengths |= dict.fromkeys(sharing, len(shared))
    text = " ".join(shared)
    named = any(name in text.casefold() for name in names)
    signed = _LINK in text or "©" in text or (_TITLE in text and named) or (named and footer and len(edges) > 2)
    is_fact = len(text.encode(errors="replace")) < MIN_BYTES and not _POINTER.search(text)
    is_lead = _TITLE in text and not footer  # An opening sentence about the entry's title is its news.
    plain = len(edges) >= MIN_ENTRIES and not (is_fact or is_lead)
    # Entries that share all their text have no footer: the text is what they say.
    plain = plain and any(edge.forms(len(shared)) for edge in edges.values())
    for at, length in lengths.items() if signed or plain else ():
        items[at] = replace(items[at], text=edges[at].without(length))
    return items


def _commonest(forms: Iterable[list[str]]) -> tuple[str, int]:
    return next(iter(Counter(form for some in forms for form in some).most_common(1)), ("", 0))


def _first_sentences(text: str) -> Iterator[str]:
    start = 0
    for found in _BREAK.finditer(text, 0, len(text) - 1):
        yield text[start : (start := found.end())]
    yield text[start:]


def _last_sentences(text: str) -> Iterator[str]:
    end = len(text)
    for found in _BREAK_REVERSED.finditer(text[::-1], 1):
        start = len(text) - found.start()
        yield text[start:end]
        end = start
    yield text[:end]


class _Edge:
    """Holds the sentences at one end of an entry's text, from the outermost inwards."""

    def __init__(self, item: Item, footer: bool) -> None:
        self._text, self._footer = item.text, footer
        parts = {_LINK: item.url, _TITLE: item.title, _AUTHOR: item.author}
        self._parts = {mark: part for mark, part in parts.items() if len(part) > 2 and mark not in item.text}
        masked = item.text[-_EDGE:] if footer else item.text[:_EDGE]
        for mark, part in self._parts.items():
            masked = masked.replace(part, mark)
        self._unread = _last_sentences(masked) if footer else _first_sentences(masked)
        self._sentences = [next(self._unread)]

    def forms(self, depth: int) -> list[str]:
        """Returns the sentence at this depth, both with and without marks for the entry's own parts."""
        self._sentences += islice(self._unread, max(0, depth + 1 - len(self._sentences)))
        if depth >= len(self._sentences):
            return []
        masked = self._sentences[depth].strip()
        return list(dict.fromkeys((self._unmasked(masked), masked)))

    def without(self, sentences: int) -> str:
        cut = sum(len(self._unmasked(sentence)) for sentence in self._sentences[:sentences])
        return _without_footer(self._text, cut) if self._footer else self._text[cut:].strip()

    def _unmasked(self, text: str) -> str:
        for mark, part in self._parts.items():
            text = text.replace(mark, part)
        return text
