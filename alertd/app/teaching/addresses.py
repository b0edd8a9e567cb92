"""Finds the words of examples that were given as addresses: among the stored items, or else on the web."""

import re
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from alertd.app.alertd import Alertd
from alertd.app.find_items import find_items
from alertd.app.import_export.adding import web_address
from alertd.app.import_export.opml import without_login
from alertd.app.teaching.reading import page_item, text_item
from alertd.base.decoding import decode
from alertd.base.errors import AlertdError, SourceError, StorageError
from alertd.base.wording import shorten
from alertd.config.model import DocumentSettings
from alertd.domain.item import Item
from alertd.polling.fetching import MAX_PAGE_BYTES, fetch
from alertd.polling.pacing import service_of
from alertd.sources.bibliography import Report
from alertd.sources.links import clean_link
from alertd.workspace.roster import User

FETCHES_AT_ONCE = 8
_ARXIV_PDF = re.compile(r"^https?://(?:www\.)?arxiv\.org/pdf/(.+?)(?:\.pdf)?$")


def is_bare_address(item: Item) -> bool:
    return bool(item.url) and not (item.title.strip() or item.text.strip())


def with_words(
    app: Alertd, user: User, items: Sequence[Item], report: Report, *, public_only: bool, seconds: float
) -> list[Item]:
    """Fills in the items that are only an address. One that fails, or finds no turn in `seconds`, is reported."""
    deadline, urls = time.monotonic() + seconds, list(dict.fromkeys(one.url for one in items if is_bare_address(one)))

    def document(url: str) -> Item | str:
        try:
            return _stored(app, user, url) or _fetched(app, web_address(url), public_only, deadline)
        except StorageError:
            raise
        except AlertdError as error:
            # A login or a query may hold a secret.
            return f"{shorten(re.sub(r'(?<=//)[^/]*@|[?#].*', '', url), 100)}: {error}"

    with ThreadPoolExecutor(FETCHES_AT_ONCE) as threads:
        documents = dict(zip(urls, threads.map(document, urls), strict=True))
    for problem in documents.values():
        if isinstance(problem, str):
            report(problem)
    filled = (documents[one.url] if is_bare_address(one) else one for one in items)
    return [one for one in filled if isinstance(one, Item)]


def _stored(app: Alertd, user: User, url: str) -> Item | None:
    """Returns the item that a source has brought from there, unless several different ones share that link."""
    found = [one.item for one in find_items(app, user, url)]
    return max(found, key=lambda item: len(item.text)) if len({item.title for item in found}) == 1 else None


def _fetched(app: Alertd, url: str, public_only: bool, deadline: float) -> Item:
    # A link that a search engine or a mail filter has wrapped leads to their own page.
    url = _ARXIV_PDF.sub(r"https://arxiv.org/abs/\1", clean_link(url) or url)
    if time.monotonic() > deadline:
        raise SourceError("there was no time left to fetch it; hand it in again")
    with app.poller.pacer.turn(service_of(url), deadline):
        settings = DocumentSettings(url=url, public_only=public_only)
        page = fetch(app, settings, url, None, MAX_PAGE_BYTES, "text/html, application/xhtml+xml, text/plain;q=0.5")
    kind = (page.content_type or "text/html").partition(";")[0].strip().lower()
    if "html" in kind:
        item = page_item(app, page.body, page.content_type)
    elif kind in ("text/plain", "text/markdown"):
        item = text_item(decode(page.body, page.content_type))
    else:
        raise SourceError(f"it leads to {shorten(kind, 40)}, not to a web page; paste its text instead")
    if is_bare_address(item := replace(item, url=without_login(url))):
        raise SourceError("the page has no text without its scripts; paste its text instead")
    return replace(item, guid=f"{without_login(page.url)} {item.guid}".strip())
