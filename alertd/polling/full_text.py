"""Adds the article behind each new item, for `full_text = true`.

An item never waits for a page that fails. It is stored with its own text, and the article comes later as an edit.
"""

import logging
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from alertd.base.errors import RefusedError, SourceError
from alertd.deciding.intake import is_old
from alertd.polling.changes import Change, sort_entries
from alertd.polling.fetching import MAX_PAGE_BYTES, fetch
from alertd.polling.pacing import service_of
from alertd.polling.poll import Poll, explain
from alertd.store import items, owed_articles
from alertd.store.database import Database
from alertd.store.owed_articles import OwedArticle

log = logging.getLogger(__name__)

BUDGET_SECONDS = 300  # The articles of one reading get this long in all.
RETRY_SECONDS = 7 * 86400  # A page that still fails after this long is given up.
_EAGER_SECONDS = 120  # A page that has failed for less than this is tried at every poll.
_PASSING_STATUSES = (408, 425, 429)  # So are all from 500 on.
_ACCEPT = "text/html, application/xhtml+xml"
_DIVIDER = "\n\n"  # It stands between the article and the item's own text, neither of which has a blank line.


class _NoArticleError(SourceError):
    """Asking again would not help."""


def wanted_links(db: Database, poll: Poll) -> list[str]:
    """Lists the links of the new items, and then those that are due for another try."""
    if not poll.source.settings.full_text or poll.articles is not None:
        return []
    now = time.time()
    # A link that several entries share leads to no one's article, and an item that is backlog gets no decision.
    uses = Counter(item.url for item in poll.reading.entries.values() if item.url)
    changes = sort_entries(db, poll.source, poll.reading)
    new = [change.item for change in changes if change.item_id is None and uses[change.item.url] == 1]
    links = [one.url for one in new if not (poll.first and is_old(one, now))]
    owed = [] if poll.reading.more else owed_articles.of_source(db, poll.source.id)
    return list(dict.fromkeys([*links, *(one.url for one in owed if _is_due(one, now))]))


def _is_due(owed: OwedArticle, now: float) -> bool:
    """Waits half as long as the page has been failing. A clock that was set back makes it due."""
    return not 0 <= now - owed.tried_at < (owed.tried_at - owed.since - _EAGER_SECONDS) / 2


def fetch_articles(poll: Poll, links: Sequence[str]) -> dict[str, str | None]:
    """Returns each link's article, which is empty if it has none, or None if it may be had later."""
    deadline, problems = time.monotonic() + BUDGET_SECONDS, []

    def text_of(link: str) -> str | None:
        try:
            return _article(poll, link, deadline)
        except Exception as error:
            problems.append(explain(error))
            return "" if isinstance(error, _NoArticleError) else None

    articles = dict(zip(links, map(text_of, links), strict=True))
    if problems:
        name, later = poll.source.name, list(articles.values()).count(None)
        message = "%s: %d of %d items keep the feed's own text, and %d will be tried again: %s"
        log.warning(message, name, len(problems), len(links), later, problems[0])
    return articles


def _article(poll: Poll, link: str, deadline: float) -> str:
    service, workspace = service_of(link), poll.kind.workspace
    if time.monotonic() > deadline:
        raise SourceError(f"the articles took more than {BUDGET_SECONDS} s in all")
    with poll.pacer.turn(service, deadline):
        if poll.pacer.rest_until(service.name):
            raise SourceError(f"{service.name} has asked for a rest")
        try:
            page = fetch(workspace, poll.source.settings, link, None, MAX_PAGE_BYTES, _ACCEPT)
        except RefusedError as refusal:
            if refusal.retry_after:
                poll.pacer.rest(service.name, refusal.retry_after)
            elif refusal.status < 500 and refusal.status not in _PASSING_STATUSES:
                raise _NoArticleError(refusal) from None
            raise
    if "html" not in (page.content_type or "html").lower():
        raise _NoArticleError("the link does not lead to a web page")
    return str(workspace.jobs.run("extract", {"body": page.packed, "content_type": page.content_type})["text"])


def with_articles(db: Database, poll: Poll, changes: list[Change]) -> list[Change]:
    """Puts the articles into the changes, and adds an edit for each stored item whose page has been tried again."""
    articles = poll.articles or {}
    owed = {one.item_id: one.url for one in owed_articles.of_source(db, poll.source.id)}
    retried = {id for id, link in owed.items() if link in articles}
    edits = {change.item_id for change in changes if change.item_id is not None and change.edited}
    stored = items.by_ids(db, edits | retried)
    unlisted = (retried & stored.keys()).difference(change.item_id for change in changes)
    changes = [*changes, *(Change(stored[id].item, None, id) for id in sorted(unlisted))]
    for change in changes:
        own = change.item.text
        if change.item_id in stored and change.item_id not in owed:
            article = stored[change.item_id].item.text.partition(_DIVIDER)[0]  # An edited item keeps its article.
        else:
            article = articles.get(change.item.url) or ""
        if article:
            change.item = replace(change.item, text=article if own in article else article + _DIVIDER + own)
            change.completed = change.item_id in retried
            change.edited = change.edited or change.completed
    return changes


def note_articles(db: Database, poll: Poll, changes: Mapping[int, Change]) -> None:
    """Records which of these items, by id, are still owed their article. Call it in their transaction."""
    articles, now = poll.articles or {}, time.time()
    since = {one.item_id: one.since for one in owed_articles.of_source(db, poll.source.id)}
    tried = {id: articles[one.item.url] for id, one in changes.items() if one.item.url in articles}
    again = {id for id, article in tried.items() if article is None and now - since.get(id, now) < RETRY_SECONDS}
    owed_articles.note_failures(db, again, now)
    owed_articles.remove(db, tried.keys() - again)
