"""Says which of a reader's decisions a list holds. The site's lists, the feed, reports and `alerts` all go by it."""

from dataclasses import dataclass
from typing import Any

from alertd.store import items
from alertd.store.digests import Shown

# These are conditions on `matches d`. A vote of Relevant makes an alert of whatever was asked about or held back.
# A question that hit the rule and found no room in its digest is listed with the held too.
IN_LIST = {
    "alerts": "(d.verdict = 'alert' OR d.relevant IS 1)",
    "questions": "(d.verdict = 'ask' AND d.relevant IS NOT 1)",
    "held": f"((d.verdict = 'hold' OR d.verdict = 'ask' AND d.shown = {Shown.HELD:d}) AND d.relevant IS NOT 1)",
}
VOTED = {
    "yes": "d.relevant IS 1",
    "no": "d.relevant IS 0",
    "none": "d.relevant IS NULL",
    "not-no": "d.relevant IS NOT 0",
}


@dataclass(frozen=True, slots=True)
class ListFilter:
    """Narrows a list.

    A field that is None lets everything through. Times are compared with the date that pages show for an item.
    """

    name: str | None = None  # a key of IN_LIST
    since: float | None = None
    before: float | None = None
    voted: str | None = None  # a key of VOTED

    @property
    def narrows(self) -> bool:
        return (self.since, self.before, self.voted) != (None, None, None)

    def rows(self, subscription_id: int, user_id: int) -> tuple[str, dict[str, Any]]:
        """Give the FROM and WHERE of the rows of `d` and `items` that pass, with their parameters."""
        conditions = [
            "d.subscription_id = :id",
            items.VISIBLE,
            self.name and IN_LIST[self.name],
            self.voted and VOTED[self.voted],
            self.since is not None and f"{items.DATE} >= :since",
            self.before is not None and f"{items.DATE} < :before",
        ]
        where = " AND ".join(one for one in conditions if one)
        parameters = {"id": subscription_id, "user_id": user_id, "since": self.since, "before": self.before}
        return f"FROM matches d CROSS JOIN items ON items.id = d.item_id WHERE {where}", parameters


EVERYTHING = ListFilter()
