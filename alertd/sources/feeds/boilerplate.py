"""Takes out of a feed's entries the footer or header that the feed adds to each of them.

Leaving boilerplate in costs a stray alert, and taking a real sentence out costs a missed one. So the text must stand at
the very end or start of nearly every entry, and the less it looks like a signature, the more entries must have it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from alertd.domain.item import Item

SHARE = 0.9  # This share of the entries must have it.
MIN_ENTRIES = 4  # With fewer, only text that names the feed, a copyright or each entry's link is boilerplate.
MIN_BYTES = 24  # Anything shorter is more likely a fact, such as "Severity: critical".
_MAX_SENTENCES = 20
_EDGE = 2000  # Only this many characters at each end are looked at.
_MAX_FILLER = 60  # "The post ... appeared first on ..." has at most this many characters besides the two titles.
_TITLE, _LINK, _AUTHOR = "\x01", "\x02", "\x03"  # These stand for an entry's own parts, so that its footer compares.
_STOPS = " .!。"
_TITLE_PARTS = re.compile(r" [-–—|»·] |: ")
_BREAK = re.compile(r"[\n。！？]|[.!?…\]] ")
_BREAK_REVERSED = re.compile(r"[\n。！？]| [.!?…\]]")


def without_boilerplate(items: Sequence[Item], feed_title: str) -> list[Item]:
    # A section's feed is often titled "Sport - The Gazette", while its footer names the site alone.
    names = tuple(name for name in (feed_title.casefold(), *_TITLE_PARTS.split(feed_title.casefold())) if len(name) > 2)
    items = _without_shared(_without_signatures(items, names), names, footer=True)
    return _without_shared(items, names, footer=False)


def _without_signatures(items: Sequence[Item], names: tuple[str, ...]) -> list[Item]:
    """Drops a last sentence that has the entry's title before the feed's name, even if only one entry shows its form."""
    ending = (item for item in items if item.text[-_EDGE:].rstrip(_STOPS).casefold().endswith(names))
    sentences = (_Edge(item, footer=True).forms(0)[-1] for item in ending)
    forms = Counter(one for one in sentences if _TITLE in one[1:] and len(one) <= _MAX_FILLER + len(names[0]))
    if not forms:
        return list(items)
    # Other entries may spell their titles a little otherwise there.
    start, _, end = forms.most_common(1)[0][0].partition(_TITLE)

    def own(item: Item) -> Item:
        exact = f"{start}{item.title}{end}"
        at = len(item.text) - len(exact) if item.text.endswith(exact) else item.text.rfind(start, -_EDGE)
        signature = item.text[at:]
        found = at >= 0 and signature.endswith(end) and "\n" not in signature
        return replace(item, text=_without_footer(item.text, len(signature))) if found else item

    return list(map(own, items))


def _without_footer(text: str, length: int) -> str:
    return text[:-length].replace(f"{text[-length:]}\n", "").strip()  # A summary before the body may have it too.


def _without_shared(items: list[Item], names: tuple[str, ...], footer: bool) -> list[Item]:
    edges = {at: _Edge(item, footer) for at, item in enumerate(items) if item.text}
    needed, sharing = max(2, SHARE * len(edges)), edges
    shared: list[str] = []
    lengths: dict[int, int] = {}  # These count the sentences that each entry shares.
    while len(shared) < _MAX_SENTENCES:
        forms = {at: edge.forms(len(shared)) for at, edge in sharing.items()}
        [(sentence, count)] = Counter(form for some in forms.values() for form in some).most_common(1) or [("", 0)]
        if count < needed:
            break
        shared.append(sentence)
        sharing = {at: edge for at, edge in sharing.items() if sentence in forms[at]}
        lengths |= dict.fromkeys(sharing, len(shared))
    text = " ".join(shared)
    named = any(name in text.casefold() for name in names)
    signed = _LINK in text or "©" in text or (_TITLE in text and named) or (named and footer and len(edges) > 2)
    plain = len(edges) >= MIN_ENTRIES and len(text.encode(errors="replace")) >= MIN_BYTES
    # Entries that share all their text have no footer: the text is what they say.
    plain = plain and any(edge.forms(len(shared)) for edge in edges.values())
    for at, length in lengths.items() if signed or plain else ():
        items[at] = replace(items[at], text=edges[at].without(length))
    return items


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
