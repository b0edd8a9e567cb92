"""Chooses where a workspace's jobs run: on this machine, or on workers behind `[cluster] broker`."""

import threading
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING

from alertd.base.errors import ConfigError
from alertd.config.model import ClusterSettings
from alertd.config.secret import Secret
from alertd.jobs.functions import Json
from alertd.jobs.local import LocalRunner

if TYPE_CHECKING:
    from alertd.jobs.cluster import ClusterRunner


class Runner:
    """Follows the config as it is reloaded. Any thread may call it."""

    def __init__(self, settings: Callable[[], ClusterSettings | None], stopping: threading.Event) -> None:
        self._settings, self._stopping = settings, stopping
        self.local = LocalRunner()
        self._clusters: dict[Secret, ClusterRunner] = {}
        self._connecting = threading.Lock()

    def run(self, name: str, arguments: Json) -> Json:
        """Waits for the job's result. Raises SourceError if it failed."""
        cluster = self._settings()
        return (self._cluster(cluster.broker) if cluster else self.local).run(name, arguments)

    def close(self) -> None:
        self.local.close()
        with self._connecting:
            for cluster in self._clusters.values():
                cluster.close()

    def _cluster(self, broker: Secret) -> "ClusterRunner":
        require_cluster_extra()
        from alertd.jobs.cluster import ClusterRunner

        with self._connecting:
            if broker not in self._clusters:
                self._clusters[broker] = ClusterRunner(broker.reveal(), self._stopping)
            return self._clusters[broker]


def require_cluster_extra() -> None:
    if not (find_spec("celery") and find_spec("redis")):
        raise ConfigError("[cluster] needs alertd's `cluster` extra")
