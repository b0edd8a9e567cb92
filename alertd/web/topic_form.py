"""Holds what the editor's form says."""

from dataclasses import dataclass, field
from typing import Any, Self

from werkzeug.datastructures import MultiDict

from alertd.app.preview import TopicDraft
from alertd.config.values import MAX_NAME
from alertd.text.languages import LANGUAGES
from alertd.web.context import number
from alertd.web.schedules import ScheduleFields
from alertd.web.shown import posted_shown
from alertd.web.voting import read_ballot
from alertd.workspace.roster import User

MAX_PENDING_VOTES = 200


@dataclass(frozen=True, slots=True)
class TopicForm:
    name: str = ""
    query: str = ""
    always: str = ""
    exact: bool = False
    group: str = ""
    language: str = ""  # empty: the user's
    schedule: ScheduleFields = field(default_factory=ScheduleFields)
    # A topic that is not saved yet carries its votes in the form, by item id, until it is.
    pending: dict[int, bool] = field(default_factory=dict)
    search: tuple[str, ...] | None = None  # None: an operator's own template has no tick boxes
    shown: dict[str, Any] = field(default_factory=dict)  # These are the topic's values when the form was opened.
    opened: tuple[str, int] = ("", 0)  # This list of the preview was opened, to so many rows.

    @classmethod
    def showing(cls, values: dict[str, Any]) -> Self:
        """Fills the form from a topic's values, which say what it sets itself and what it takes from its user."""
        return cls(
            values["name"],
            values["query"] or "",
            " ".join((values["always"] or "").split()),
            values["mode"] == "exact",
            values["group"] or "",
            values["language"] or "",
            ScheduleFields.showing(values["digest"]),
            search=tuple(values["search"] or ()),
            shown=values,
        )

    @classmethod
    def posted(cls, form: MultiDict[str, str]) -> Self:
        ballots = dict(map(read_ballot, [*form.getlist("pending")[-MAX_PENDING_VOTES:], *form.getlist("vote")[:1]]))
        language, (kind, _, rows) = (
            form.get("language", ""),
            (form.get("open") or form.get("opened", "")).partition(":"),
        )
        return cls(
            form.get("name", "").strip(),
            form.get("query", "").replace("\r\n", "\n").strip(),
            form.get("always", "").strip(),
            "exact" in form,
            form.get("group", "").strip(),
            language if language in LANGUAGES else "",
            ScheduleFields.posted(form),
            {item_id: relevant for item_id, relevant in ballots.items() if relevant is not None},
            search=tuple(form.getlist("search")) if "search" in form or "services_shown" in form else None,
            shown=posted_shown(),
            opened=(kind, number(rows) or 0),
        )

    @property
    def has_options(self) -> bool:
        return bool(self.always or self.exact or self.group or self.language or self.schedule.how)

    def draft(self, user: User) -> TopicDraft:
        return TopicDraft(self.query, self.language or user.language, self.always, self.exact)

    def changes(self) -> dict[str, Any]:
        """Returns the topic's keys, with None for a default. Raises ValueError."""
        if len(self.group) > MAX_NAME:
            raise ValueError(f"a group's name has at most {MAX_NAME} characters")
        if self.exact and not (self.query or self.always):
            raise ValueError("a topic that follows its query exactly needs a query")
        return {
            "query": self.query or None,
            "always": self.always or None,
            "mode": "exact" if self.exact else None,
            "group": self.group or None,
            "language": self.language or None,
            "digest": self.schedule.text(),
            **({} if self.search is None else {"search": list(self.search) or None}),
        }
