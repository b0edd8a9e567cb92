"""Defines the command `worker`."""

import click

from alertd.base.errors import ConfigError
from alertd.cli.common import config_path


@click.command()
@click.option("--broker", metavar="URL", envvar="ALERTD_BROKER", help="[default: $ALERTD_BROKER, or the config's]")
@click.option("--concurrency", type=click.IntRange(1, 1000), default=32, show_default=True, help="Jobs at once.")
def worker(broker: str | None, concurrency: int) -> None:
    """Take jobs from a Celery broker.

    It fetches, parses, extracts articles and embeds for a daemon elsewhere. Given a broker, it needs no config.
    """
    from alertd.jobs.runner import require_cluster_extra

    url = broker or _configured_broker()
    require_cluster_extra()
    from alertd.jobs.worker import run_worker

    run_worker(url, concurrency)


def _configured_broker() -> str:
    from alertd.config.loading import load_config

    cluster = load_config(config_path()).settings.cluster
    if cluster is None:
        raise ConfigError(f"{config_path()} has no [cluster] broker; add one, or give --broker")
    return cluster.broker.reveal()
