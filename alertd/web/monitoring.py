"""Serves /healthz and /metrics. Both are open to anyone, so they hold totals alone: no name, word or address."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from flask import Blueprint
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from werkzeug import Response

from alertd.app.alertd import Alertd
from alertd.delivery import overview
from alertd.store import items, totals
from alertd.web.access import public
from alertd.web.context import app
from alertd.web.sources import WORST_FIRST
from alertd.workspace.faults import find_faults
from alertd.workspace.source_health import source_health

routes = Blueprint("monitoring", __name__)


@routes.get("/healthz")
@public
def healthz() -> Response:
    totals.newest_item_at(app().db)  # so that a database that cannot be read fails the check
    faults = find_faults(app().directory).listed()
    return Response("\n".join(faults or ["ok"]) + "\n", 503 if faults else 200, mimetype="text/plain")


@routes.get("/metrics")
@public
def metrics() -> Response:
    registry = CollectorRegistry()
    registry.register(_Totals(app()))
    ProcessCollector(registry=registry)
    return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


@dataclass(frozen=True, eq=False)
class _Totals(Collector):
    app: Alertd

    def collect(self) -> Iterator[GaugeMetricFamily]:
        states = Counter(one.state for one in source_health(self.app))
        sources = GaugeMetricFamily("alertd_sources", "Sources by health.", labels=["state"])
        for state in WORST_FIRST:
            sources.add_metric([state], states[state])
        yield sources
        for name, text, value in self._values():
            yield GaugeMetricFamily(f"alertd_{name}", text, value)

    def _values(self) -> list[tuple[str, str, float]]:
        db, roster, outbox = self.app.db, self.app.roster, overview.outbox_state(self.app)
        oldest = time.time() - outbox.oldest if outbox.oldest else 0
        faults = find_faults(self.app.directory)
        return [
            ("storage_ok", "1 unless the disk is full or writes are failing.", not faults.storage),
            ("intake_ok", "1 unless polling or the intake has stopped moving.", not faults.intake),
            ("config_ok", "1 unless the config files are wrong and an older version runs.", not self.app.config_error),
            ("users", "Users in the config.", len(roster.users)),
            ("topics", "Topics in the config.", len(roster.topics)),
            ("items", "Stored items.", items.count(db)),
            ("votes", "Stored votes.", totals.votes(db)),
            ("last_item_timestamp_seconds", "When the newest item came.", totals.newest_item_at(db)),
            ("last_digest_timestamp_seconds", "When the newest digest was made.", totals.newest_digest_at(db)),
            ("alerts_waiting", "Alerts that wait for a digest.", sum(overview.waiting_alerts(self.app).values())),
            ("outbox_queued", "Messages that are still being tried.", outbox.queued),
            ("outbox_failed", "Messages that have finally failed.", outbox.failed),
            ("outbox_oldest_age_seconds", "The age of the oldest queued message.", oldest),
            ("database_bytes", "The size of the database.", totals.database_bytes(db)),
        ]
