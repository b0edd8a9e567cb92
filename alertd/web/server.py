"""Serves the site on threads of its own."""

import os
import socket
import threading
from typing import Any

from waitress import create_server, wasyncore

from alertd.app.alertd import Alertd
from alertd.base.runtime import switch_threads_often
from alertd.config.values import split_listen
from alertd.web.background import Background
from alertd.web.site import MAX_BODY_BYTES, create_site

THREADS = 8
MAX_HEADER_BYTES = 256 << 10  # the address too, which carries a search's query
CONNECTIONS = 300
IDLE_SECONDS = 30


class WebServer:
    def __init__(self, app: Alertd) -> None:
        listener = _bind(app)
        self.background = Background()
        self.site = create_site(app, self.background)
        self._channels: dict[int, Any] = {}
        self._server = create_server(
            self.site,
            map=self._channels,
            sockets=[listener],
            threads=THREADS,
            ident="alertd",
            max_request_body_size=MAX_BODY_BYTES,
            max_request_header_size=MAX_HEADER_BYTES,
            connection_limit=CONNECTIONS,
            channel_timeout=IDLE_SECONDS,
            asyncore_use_poll=True,  # select() fails once polling has opened over 1,024 files
        )
        self._thread = threading.Thread(target=self._server.run, name="web", daemon=True)

    def start(self) -> None:
        switch_threads_often()
        self._thread.start()

    def close(self) -> None:
        """Requests in hand are finished first."""
        self._server.task_dispatcher.shutdown()
        if self._thread.is_alive():
            self._server.trigger.pull_trigger(self._close_sockets)
            self._thread.join()
        else:
            self._close_sockets()
        self.background.close()

    def _close_sockets(self) -> None:
        wasyncore.close_all(self._channels)


def _bind(app: Alertd) -> socket.socket:
    listen = app.roster.settings.server.listen
    host, port = split_listen(listen)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server(("" if host == "*" else host, port), family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "the host is unknown"
        raise app.roster.config.error(("server", "listen"), f"cannot listen on {listen}: {cause}") from None
