"""Offers edits to a topic's query in the editor, and makes the chosen one to the query as it is typed."""

import json
from typing import Any

from flask import abort, request

from alertd.base.errors import UsageError
from alertd.web.context import app, me
from alertd.web.wording import explained
from alertd.workbench.edits import QueryEdit, edited
from alertd.workspace.roster import Topic


def suggestions(topic: Topic) -> dict[str, Any]:
    from alertd.workbench.suggest import suggest  # It brings scikit-learn, which most days no page needs.

    # It takes seconds, so waiting requests could use up the threads that votes need.
    with app().lock("suggest").if_free() as is_held:
        if not is_held:
            return {"suggested": [], "obstacle": "The server is busy with other suggestions. Try again in a moment."}
        try:
            suggested = suggest(app(), topic)
            return {"suggested": suggested, "offers": {one.query: one.edits for one in suggested}}
        except UsageError as error:
            return {"suggested": [], "obstacle": explained(error)}


def with_suggestion(typed: str) -> str:
    """Returns the typed query with the edit that the request chose. Raises QueryError if the query cannot be read."""
    chosen = request.form["suggestion"]
    try:
        offers = json.loads(request.form.get("offers", "{}"))
        offers = {tuple(query.split()): offer for query, offer in offers.items()}  # Browsers change line breaks.
        edits = [
            QueryEdit(operator, tuple(map(str, terms))) for operator, terms in offers.get(tuple(chosen.split()), ())
        ]
    except (ValueError, TypeError, AttributeError, RecursionError):
        abort(400)
    return edited(typed, edits, me().lists) if typed and edits else chosen
