"""Tells which rulings on edited items are news. It does no I/O."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from alertd.domain.decision import Assessment, Ruling

Pair = tuple[int, int]  # topic id, item id


@dataclass(frozen=True, slots=True)
class BeforeEdit:
    """Holds what topics made of some items before these were edited."""

    item_ids: Collection[int]
    hits: Collection[Pair]
    always: Collection[Pair]
    decisions: Mapping[Pair, Assessment] = field(default_factory=dict)
    incomplete: Collection[int] = ()  # These items still lacked their article, so no model has read them yet.

    def news_among(self, rulings: list[Ruling]) -> list[Ruling]:
        return [ruling for ruling in rulings if ruling.item_id not in self.item_ids or self._is_news(ruling)]

    def _is_news(self, ruling: Ruling) -> bool:
        """Tells whether an edit is news to a topic, whose query or `always` the item must just have come to match."""
        pair, new = ruling[:2], ruling.assessment
        old = self.decisions.get(pair)
        if old and (old.verdict == "alert" or new.verdict != "alert"):
            return False  # Only an alert takes the place of a decision, and nothing takes an alert's.
        if new.verdict == "alert" and ruling.item_id in self.incomplete:
            return True
        if new.basis == "always":
            return pair not in self.always
        return new.rule_hit and pair not in self.hits and pair not in self.always and not (old and old.rule_hit)
