"""alertd as the feed tests see it."""

import json
from dataclasses import dataclass

from alertd import Alertd
from alertd.app import reports
from alertd.store import items
from alertd.workspace.source_health import source_health


def config_text(query="gold", top="", **sources):
    lines = [top]
    for name, settings in sources.items():
        settings = {"url": settings} if isinstance(settings, str) else settings
        lines += [f"[sources.{name}]", *(f"{key} = {json.dumps(value)}" for key, value in settings.items())]
    lines += ["[users.ana]", 'email = "ana@example.org"', "[users.ana.topics.t]", f"query = {json.dumps(query)}"]
    return "\n".join(lines)


@dataclass
class Reader:
    app: Alertd

    @classmethod
    def open(cls, open_app, query, top, sources):
        return cls(open_app(config_text(query, top, **sources)))

    def poll(self, name=None):
        """The result of that source, or of the only one."""
        (result,) = self.app.poller.poll([self.app.roster.source(name)] if name else self.sources)
        return result

    def poll_all(self):
        return {result.source.name: result for result in self.app.poller.poll(self.sources)}

    def due(self):
        return [result.source.name for result in self.app.poller.poll_due()]

    @property
    def sources(self):
        return list(self.app.roster.sources.values())

    @property
    def items(self):
        return [stored.item for stored in items.every(self.app.db)]

    @property
    def alerts(self):
        return sorted(row["title"] for row in reports.decisions(self.app, self.app.roster.subscription("ana", "t")))

    @property
    def health(self):
        return source_health(self.app)[0]
