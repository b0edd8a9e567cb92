"""A topic's learned words. Finding them fits its model and reads hundreds of items, so it is done ahead and kept."""

from functools import lru_cache, partial

from alertd.app.alertd import Alertd
from alertd.store import listings
from alertd.web.context import app, services
from alertd.workspace.roster import Topic

WORDS_SHOWN = 8


def learned_words(alertd: Alertd, topic: Topic) -> tuple[list[str], list[str]]:
    """Those for the topic, and those against it."""
    return _words_at(alertd, topic, listings.revision(alertd.db, topic.id))


def learn_soon(topic: Topic) -> None:
    services().background.add(("learn", topic.id), partial(learned_words, app(), topic))


@lru_cache(500)
def _words_at(alertd: Alertd, topic: Topic, _revision: int) -> tuple[list[str], list[str]]:
    alertd.decider.refresh(topic)
    return alertd.decider.learned_words(topic, WORDS_SHOWN)
