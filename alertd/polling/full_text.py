"""`full_text = true`: the article behind each new item. Where that fails, the feed's own text serves."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from alertd.base.errors import RefusedError, SourceError
from alertd.deciding.intake import BACKLOG_AGE
from alertd.polling.admission import Change, sort_entries
from alertd.polling.fetching import fetch
from alertd.polling.pacing import service_of
from alertd.polling.poll import Poll, explain
from alertd.store import items
from alertd.store.database import Database

log = logging.getLogger(__name__)

MAX_PAGE_BYTES = 8 << 20
BUDGET_SECONDS = 300  # for the articles of one poll
_DIVIDER = "\n\n"  # between the article and the feed's own text; neither has a blank line of its own


def wanted_links(db: Database, poll: Poll) -> list[str]:
    """A link that several entries share leads to none's article, and backlog gets no decision."""
    if not poll.source.settings.full_text or poll.articles is not None:
        return []
    changes = sort_entries(db, poll.source, poll.reading)
    cutoff = time.time() - BACKLOG_AGE.total_seconds()
    uses = Counter(item.url for item in poll.reading.entries.values() if item.url)
    new = [change.item for change in changes if change.item_id is None and uses[change.item.url] == 1]
    return [one.url for one in new if not (poll.first and one.published and one.published.timestamp() < cutoff)]


def fetch_articles(poll: Poll, links: Sequence[str]) -> dict[str, str]:
    deadline, problems = time.monotonic() + BUDGET_SECONDS, []

    def text_of(link: str) -> str:
        try:
            return _article(poll, link, deadline)
        except Exception as error:
            problems.append(explain(error))
            return ""

    articles = dict(zip(links, map(text_of, links), strict=True))
    if problems:
        log.warning(
            "%s: %d of %d items keep the feed's own text: %s", poll.source.name, len(problems), len(links), problems[0]
        )
    return articles


def _article(poll: Poll, link: str, deadline: float) -> str:
    service = service_of(link)
    if time.monotonic() > deadline:
        raise SourceError(f"the articles took more than {BUDGET_SECONDS} s in all")
    workspace = poll.kind.workspace
    with poll.pacer.turn(service, deadline):
        if poll.pacer.rest_until(service.name):
            raise SourceError(f"{service.name} has asked for a rest")
        try:
            page = fetch(
                workspace, poll.source.settings, link, None, MAX_PAGE_BYTES, "text/html, application/xhtml+xml"
            )
        except RefusedError as refusal:
            if refusal.retry_after:
                poll.pacer.rest(service.name, refusal.retry_after)
            raise
    if "html" not in (page.content_type or "html").lower():
        raise SourceError("the link does not lead to a web page")
    return str(workspace.jobs.run("extract", {"body": page.packed, "content_type": page.content_type})["text"])


def add_articles(db: Database, changes: Sequence[Change], articles: dict[str, str]) -> None:
    """An edited item keeps the article that it has, since only new ones are fetched."""
    stored = items.by_ids(db, [change.item_id for change in changes if change.item_id is not None and change.edited])
    for change in changes:
        own = change.item.text
        if change.item_id in stored:
            article = stored[change.item_id].item.text.partition(_DIVIDER)[0]
        else:
            article = articles.get(change.item.url, "")
        if article:
            change.item = replace(change.item, text=article if own in article else article + _DIVIDER + own)
