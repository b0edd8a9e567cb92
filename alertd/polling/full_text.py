"""`full_text = true`: the article behind each new item. Where that fails, the feed's own text serves."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from alertd.base.errors import SourceError
from alertd.deciding.intake import BACKLOG_AGE
from alertd.jobs.functions import MAX_PAGE_BYTES
from alertd.polling.admission import Change
from alertd.polling.feeds import FeedReader, Haul
from alertd.polling.pacing import service_of
from alertd.polling.results import explain
from alertd.store import items
from alertd.store.database import Database
from alertd.workspace.roster import Source

log = logging.getLogger(__name__)

BUDGET_SECONDS = 300  # for the articles of one poll
_DIVIDER = "\n\n"  # between the article and the feed's own text; neither has a blank line of its own


def wanted_links(haul: Haul, changes: Sequence[Change]) -> list[str]:
    """A link that several entries share leads to none's article, and backlog gets no decision."""
    cutoff = time.time() - BACKLOG_AGE.total_seconds()
    uses = Counter(item.url for item in haul.entries.values() if item.url)
    new = [change.item for change in changes if change.item_id is None and uses[change.item.url] == 1]
    return [one.url for one in new if not (haul.first_poll and one.published and one.published.timestamp() < cutoff)]


def fetch_articles(reader: FeedReader, source: Source, links: Sequence[str]) -> dict[str, str]:
    deadline, problems = time.monotonic() + BUDGET_SECONDS, []

    def text_of(link: str) -> str:
        try:
            return _article(reader, source, link, deadline)
        except Exception as error:
            problems.append(explain(error))
            return ""

    articles = dict(zip(links, map(text_of, links), strict=True))
    if problems:
        log.warning(
            "%s: %d of %d items keep the feed's own text: %s", source.name, len(problems), len(links), problems[0]
        )
    return articles


def _article(reader: FeedReader, source: Source, link: str, deadline: float) -> str:
    service = service_of(link)
    if time.monotonic() > deadline:
        raise SourceError(f"the articles took more than {BUDGET_SECONDS} s in all")
    with reader.pacer.turn(service, deadline):
        if reader.pacer.rest_until(service):
            raise SourceError(f"{service} has asked for a rest")
        page = reader.request("download", source.settings, link, MAX_PAGE_BYTES)
        if page.get("retry_after"):
            reader.pacer.rest(service, page["retry_after"])
    if "refusal" in page:
        raise SourceError(page["refusal"])
    return str(reader.jobs.run("extract", page)["text"])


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
