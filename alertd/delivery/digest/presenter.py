"""Turns a selection into what templates show."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import datetime
from urllib.parse import quote, urlsplit
from zoneinfo import ZoneInfo

from alertd.base.logs import clean
from alertd.base.wording import shorten
from alertd.delivery.digest.selection import Key, Selection, Story
from alertd.delivery.digest.view import Copy, Entry, Section, View, VoteLinks
from alertd.delivery.links import Links
from alertd.delivery.reasons import reason
from alertd.domain.item import Item, StoredItem
from alertd.query.highlight import highlight, snippet
from alertd.store import digests, items
from alertd.store.database import Database
from alertd.store.digests import Shown
from alertd.workspace.history import TopicHistory
from alertd.workspace.roster import Roster, Topic, User

TITLE_CHARS = 200
AUTHOR_CHARS = 60
SEARCHED_CHARS = 100_000  # of a text, for its snippet and its reason
LONGEST_URL = 4000
MOST_COPIES = 5
MOST_BALLOTS = 4
_NEVER_IN_URLS = {ord(character): quote(character) for character in ' <>"'}
_SPARE_SECTIONS = 20  # for topics that have only counts to show


@dataclass
class Presenter:
    """Presents one digest. An entry is worked out once, however many messages and drafts show it."""

    db: Database
    roster: Roster
    links: Links
    user: User
    _entries: dict[tuple[Key, ...], Entry] = field(default_factory=dict)
    _histories: dict[int, TopicHistory] = field(default_factory=dict)

    def view(self, frame: View, selection: Selection, ids: Collection[int]) -> View:
        """Fills the frame with a selection. `ids` are the subscriptions that the message may name."""
        shown = [*selection.entries, *selection.questions]
        alerting = defaultdict(list)
        for key in digests.alerting(self.db, ids, [story[0].stored.id for story in shown]):
            alerting[key[1]].append(key)
        entries: dict[tuple[int, str | None], list[Entry]] = defaultdict(list)
        for story in shown:
            lead = story[0]
            votes = self._ballots([*(match.key for match in story), *alerting[lead.stored.id]])
            entry = replace(self._entry(story), votes=votes)
            if any(match.key in selection.updates for match in story):
                # The reason says it too, since an operator's own template may not know of `updated`.
                entry = replace(entry, updated=True, reason=f"updated since it was sent; {entry.reason}")
            entries[lead.subscription_id, lead.assessment.verdict].append(entry)
        counts = selection.counts()
        sections = [
            Section(
                one.name,
                one.topic.query,
                entries[one.id, "alert"],
                entries[one.id, "ask"],
                more=counts[one.id, Shown.MORE],
                held=counts[one.id, Shown.HELD],
                repeats=counts[one.id, Shown.REPEAT],
                url=f"{frame.url}?topic={one.id}",
                owner="" if one.is_owner else one.topic.user.name,
            )
            for one in self.roster.subscriptions_of(self.user)
        ]
        bare = [s for s in sections if not (s.entries or s.questions) and (s.more or s.held or s.repeats)]
        return replace(
            frame,
            topics=[s for s in sections if s.entries or s.questions] + bare[:_SPARE_SECTIONS],
            count=sum(len(section.entries) + section.more for section in sections),
            unlisted=sum(section.more + section.held for section in bare[_SPARE_SECTIONS:]),
        )

    def _entry(self, story: Story) -> Entry:
        key = tuple(match.key for match in story)
        if key not in self._entries:
            lead = story[0]
            if lead.subscription_id not in self._histories:
                subscription = self.roster.subscriptions[lead.subscription_id]
                self._histories[subscription.id] = TopicHistory(self.db, subscription)
            topic = self._histories[lead.subscription_id].topic_at(lead.stored, lead.decided_at)
            self._entries[key] = self._new_entry(story, topic)
        return self._entries[key]

    def _new_entry(self, story: Story, topic: Topic) -> Entry:
        item, assessment = self._whole(story[0].stored), story[0].assessment
        rule, url = topic.rule, _web_address(item)
        words = () if assessment.rule_hit else assessment.words
        title = shorten(clean(item.title or item.text[: 2 * TITLE_CHARS] or item.url or "Untitled"), TITLE_CHARS)
        marked_title = highlight(title, rule, words, "title")
        pieces = snippet(item.text, rule, words)
        copies = {
            address: Copy(_site(m.stored.item), address) for m in story if (address := _web_address(m.stored.item))
        }
        return Entry(
            title=title,
            marked_title=marked_title,
            snippet=[] if pieces == marked_title else [(clean(piece), marked) for piece, marked in pieces],
            url=url,
            site=_site(item),
            author=_authors(item.author),
            published=self._local(item.published),
            reason=clean(reason(topic, item, assessment)),
            probability=assessment.probability,
            also_at=[copy for copy in copies.values() if copy.url != url][:MOST_COPIES],
            votes=[],
        )

    def _ballots(self, keys: list[Key]) -> list[VoteLinks]:
        item_of: dict[int, int] = {}
        for subscription_id, item_id in keys:
            item_of.setdefault(subscription_id, item_id)
        return [
            VoteLinks(
                self.roster.subscriptions[key[0]].name,
                *(self.links.vote(*key, relevant) for relevant in (True, False)),
                *(self.links.mail_vote(*key, relevant) for relevant in (True, False)),
            )
            for key in list(item_of.items())[:MOST_BALLOTS]
        ]

    def _whole(self, stored: StoredItem) -> Item:
        if len(stored.item.text) < digests.OPENING_CHARS:
            return stored.item
        whole = items.by_ids(self.db, [stored.id]).get(stored.id, stored)
        return replace(whole.item, text=whole.item.text[:SEARCHED_CHARS])

    def _local(self, moment: datetime | None) -> datetime | None:
        return moment.astimezone(ZoneInfo(self.user.timezone)) if moment and 1 < moment.year < 9999 else None


def _authors(author: str) -> str:
    """Shortens a long list of authors after a whole name."""
    author = clean(author)
    if len(author) <= AUTHOR_CHARS:
        return author
    first, separator, _ = author[:AUTHOR_CHARS].rpartition("; " if "; " in author else ", ")
    return f"{first} et al." if separator else shorten(author, AUTHOR_CHARS)


def _web_address(item: Item) -> str:
    """Gives the address if it is safe to link. A pushed item may bring any, `javascript:` among them."""
    url = item.url
    usable = url.lower().startswith(("http://", "https://")) and url.isprintable() and len(url) <= LONGEST_URL
    return url.translate(_NEVER_IN_URLS) if usable else ""


def _site(item: Item) -> str:
    try:
        host = urlsplit(item.publisher or _web_address(item)).hostname
    except ValueError:
        host = None
    return shorten((host or item.source).removeprefix("www."), 60)
