"""What the daemon and its workers agree on. Needs the `cluster` extra.

Celery carries a job to a worker. Beside the message stands a ticket, a key in Redis that expires unless the worker
keeps renewing it. A ticket that is gone means that the job is lost, however that came about, and the daemon sends it
again; a message without its ticket is stale, and is dropped. No clocks are compared.
"""

from urllib.parse import urlsplit

from celery import Celery
from redis import Redis

from alertd.base.errors import ConfigError

TASK = "alertd.job"
QUEUE = "alertd"
QUEUE_SECONDS = 20  # a ticket's life until a worker takes it up
LEASE_SECONDS = 6  # and from each renewal
RENEW_SECONDS = 1
_SOCKET_SECONDS = 10


def ticket_key(ticket: str) -> str:
    return f"alertd:ticket:{ticket}"


def answer_key(ticket: str) -> str:
    return f"alertd:answer:{ticket}"


def connect(url: str) -> tuple[Celery, Redis]:
    """Neither opens a connection until it is used."""
    try:
        if urlsplit(url).scheme not in ("redis", "rediss"):
            raise ValueError
        redis = Redis.from_url(
            url, socket_timeout=_SOCKET_SECONDS, socket_connect_timeout=_SOCKET_SECONDS, max_connections=1000
        )
    except ValueError:
        raise ConfigError("cluster.broker: expected an address like redis://host:6379/0 or rediss://host") from None
    celery = Celery("alertd", broker=url, set_as_current=False)
    celery.conf.update(
        accept_content=["json"],
        task_serializer="json",
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={"socket_timeout": _SOCKET_SECONDS, "socket_connect_timeout": _SOCKET_SECONDS},
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=1,
    )
    if url.startswith("rediss:") and "ssl_" not in urlsplit(url).query:
        celery.conf.broker_use_ssl = {"ssl_cert_reqs": "required", "ssl_check_hostname": True}  # Celery checks none
    return celery, redis
