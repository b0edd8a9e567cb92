"""Keeps each topic's learned words, since finding them fits its model and reads hundreds of items."""

from alertd.app.alertd import Alertd
from alertd.store import models
from alertd.workspace.roster import Topic

WORDS_SHOWN = 8

Words = tuple[list[str], list[str]]


class LearnedWords:
    def __init__(self, app: Alertd) -> None:
        self._app = app
        self._kept: dict[int, tuple[object, Words]] = {}

    def of(self, topic: Topic) -> Words:
        """Return the words for the topic and those against it, as of its present settings and votes."""
        state = topic, topic.rule.version, models.revision(self._app.db, topic.id)
        kept = self._kept.get(topic.id)
        if kept is None or kept[0] != state:
            self._app.decider.refresh(topic)
            kept = self._kept[topic.id] = state, self._app.decider.learned_words(topic, WORDS_SHOWN)
        return kept[1]
