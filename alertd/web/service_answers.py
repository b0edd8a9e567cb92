"""Shows in the editor what the ticked search services answer."""

import time
from typing import Any

from alertd.app.try_services import try_services
from alertd.base.errors import QueryError
from alertd.domain.item import StoredItem
from alertd.web.cards import marked_card
from alertd.web.context import app, me
from alertd.web.topic_form import TopicForm

RESULTS_SHOWN = 5


def service_answers(form: TopicForm) -> dict[str, Any]:
    """Returns the values of the template `answers`."""
    if not (form.query and form.search):
        return {"answers": [], "refusal": "Write a query and tick a service first."}
    # It takes seconds, so waiting requests could use up the threads that votes need.
    with app().lock("try-services").if_free() as is_held:
        if not is_held:
            return {"answers": [], "refusal": "The server is asking services for someone else. Try again in a moment."}
        try:
            rule = me().rule(form.query, form.language or me().language)
            answers = try_services(app(), me(), rule, form.search)
        except QueryError as error:
            return {"answers": [], "refusal": f"No service was asked: {error.problem}."}
    unstored = ((one, [StoredItem(0, 0, item, time.time()) for item in one.hits[:RESULTS_SHOWN]]) for one in answers)
    return {"answers": [(answer, [marked_card(one, rule) for one in shown]) for answer, shown in unstored]}
