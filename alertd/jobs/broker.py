"""Sets Celery up in the same way for the daemon and its workers. It needs the `cluster` extra."""

from urllib.parse import urlsplit

from celery import Celery

from alertd.base.errors import ConfigError

TASK = "alertd.job"
QUEUE = "alertd"
QUEUE_SECONDS = 20  # for a worker to take a job up
RESULT_SECONDS = 300
_SOCKET = {"socket_timeout": 10, "socket_connect_timeout": 10}


def connect(url: str) -> Celery:
    """Gives a Celery app whose messages and results go through this Redis. It connects when first used."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("redis", "rediss") or parts.port == 0:
            raise ValueError
    except ValueError:
        raise ConfigError("cluster.broker: expected an address like redis://host:6379/0 or rediss://host") from None
    celery = Celery("alertd", broker=url, backend=url, set_as_current=False)
    celery.conf.update(
        accept_content=["json"],
        task_default_queue=QUEUE,
        task_publish_retry=False,
        task_track_started=True,
        result_expires=RESULT_SECONDS,
        result_backend_transport_options={"retry_policy": {"max_retries": 3}},
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options=_SOCKET,
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=1,
        **{f"redis_{name}": seconds for name, seconds in _SOCKET.items()},
    )
    if parts.scheme == "rediss" and "ssl_" not in parts.query:
        verified = {"ssl_cert_reqs": "required", "ssl_check_hostname": True}  # Celery checks nothing by default.
        celery.conf.update(broker_use_ssl=verified, redis_backend_use_ssl=dict(verified))
    return celery
