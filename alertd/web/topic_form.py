"""What the editor's form holds."""

from dataclasses import dataclass, field
from typing import Any, Self

from werkzeug.datastructures import MultiDict

from alertd.config.model import TopicSettings
from alertd.config.values import MAX_NAME
from alertd.text.languages import LANGUAGES
from alertd.web.schedules import ScheduleFields
from alertd.web.voting import read_ballot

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

    @classmethod
    def showing(cls, name: str, settings: TopicSettings) -> Self:
        return cls(
            name,
            settings.query,
            settings.always or "",
            settings.mode == "exact",
            settings.group or "",
            settings.language or "",
            ScheduleFields.showing(settings.digest),
            search=settings.search,
        )

    @classmethod
    def posted(cls, form: MultiDict[str, str]) -> Self:
        ballots = dict(map(read_ballot, [*form.getlist("pending")[-MAX_PENDING_VOTES:], *form.getlist("vote")[:1]]))
        language = form.get("language", "")
        return cls(
            form.get("name", "").strip(),
            form.get("suggestion", form.get("query", "")).replace("\r\n", "\n").strip(),
            form.get("always", "").strip(),
            "exact" in form,
            form.get("group", "").strip(),
            language if language in LANGUAGES else "",
            ScheduleFields.posted(form),
            {item_id: relevant for item_id, relevant in ballots.items() if relevant is not None},
            search=tuple(form.getlist("search")) if "search" in form or "services_shown" in form else None,
        )

    @property
    def has_options(self) -> bool:
        return bool(self.always or self.exact or self.group or self.language or self.schedule.how)

    def changes(self) -> dict[str, Any]:
        """The topic's keys, with None for a default. Raises ValueError."""
        if len(self.group) > MAX_NAME:
            raise ValueError(f"a group's name has at most {MAX_NAME} characters")
        return {
            "query": self.query,
            "always": self.always or None,
            "mode": "exact" if self.exact else None,
            "group": self.group or None,
            "language": self.language or None,
            "digest": self.schedule.text(),
            **({} if self.search is None else {"search": list(self.search) or None}),
        }
