"""Lets a reader look at an address or an OPML file, save what it offers as their own sources, and remove them."""

import json
import time
from typing import Any

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from alertd.app import own_sources
from alertd.app.import_export.entries import SourceEntry
from alertd.app.own_sources import Offer
from alertd.base.addresses import redact
from alertd.base.errors import SourceError, UsageError
from alertd.delivery.reasons import for_readers
from alertd.domain.item import StoredItem
from alertd.web.cards import plain_card
from alertd.web.context import app, me, page
from alertd.web.wording import explained

ITEMS_SHOWN = 5

routes = Blueprint("own_sources", __name__)


@routes.route("/sources/own", methods=["GET", "POST"])
def edit() -> ResponseReturnValue:
    if request.method != "POST":
        return _page()
    if not own_sources.may_write_sources(app(), me()):
        abort(403, "Editing is off, because this server's config is read-only.")
    chosen: list[SourceEntry] = []
    try:
        if "remove" in request.form:
            own_sources.remove_source(app(), me(), request.form["remove"])
            return redirect(url_for(".edit", done="source-removed"), 303)
        if "add" not in request.form:
            return _page(_offers())
        if not (chosen := list(map(_read_choice, request.form.getlist("source")))):
            raise UsageError("no source was ticked")
        own_sources.add_sources(app(), me(), chosen)
        return redirect(url_for(".edit", done="sources-added"), 303)
    except (UsageError, SourceError) as error:
        problem = explained(UsageError(for_readers(str(error), me().timezone)))
        return _page(list(map(Offer, chosen)), problem=problem), 400


def _offers() -> list[Offer]:
    if (upload := request.files.get("file")) and upload.filename:
        return own_sources.offers_in(app(), me(), upload.read())
    if not (address := request.form.get("address", "").strip()):
        raise UsageError("paste an address, or choose an OPML file")
    # A slow site takes many seconds, so waiting requests could use up the threads that votes need.
    with app().lock("try-address").if_free() as is_held:
        if not is_held:
            raise UsageError("the server is reading another address; try again in a moment")
        return own_sources.offers_at(app(), me(), address, feeds="page" not in request.form)


def _choice(entry: SourceEntry) -> str:
    return json.dumps([entry.url, entry.title[:200], entry.settings])


def _read_choice(text: str) -> SourceEntry:
    try:
        url, title, settings = json.loads(text)
        return SourceEntry("", str(url), str(title), settings=dict(settings))
    except (ValueError, TypeError, RecursionError):
        abort(400)


def _page(offers: list[Offer] | None = None, **values: Any) -> str:
    shown = [
        (offer, _choice(offer.entry), [plain_card(StoredItem(0, 0, one, time.time())) for one in items[:ITEMS_SHOWN]])
        for offer in offers or ()
        for items in [offer.items or ()]
    ]
    values |= {
        "room": own_sources.room_for_sources(app(), me()),
        "editable": own_sources.may_write_sources(app(), me()),
    }
    return page("own_sources", own=own_sources.own_sources(app(), me()), offers=shown, redact=redact, **values)
