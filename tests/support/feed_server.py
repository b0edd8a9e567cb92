"""A loopback HTTP server for feeds and pages, and small builders of feeds.

with FeedServer() as server:
    url = server.serve("/news", rss(entry("Gold rises", link="https://a.example/1")))
"""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from email.message import Message
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape


def entry(title="", text="", link=None, guid=None, date=None, extra=""):
    """An RSS item. `text` is HTML; `date` is a datetime, or a string to write as it is."""
    date = format_datetime(date) if isinstance(date, datetime) else date
    fields = {"title": title, "description": text, "link": link, "pubDate": date}
    written = "".join(f"<{name}>{escape(value)}</{name}>" for name, value in fields.items() if value)
    if guid is not None:
        written += f'<guid isPermaLink="false">{escape(str(guid))}</guid>'
    return f"<item>{written}{extra}</item>"


def rss(*entries, title="Test feed", head=""):
    start = f'<?xml version="1.0" encoding="utf-8"?><rss version="2.0"><channel><title>{escape(title)}</title>{head}'
    return f"{start}{''.join(entries)}</channel></rss>".encode()


@dataclass
class Asked:
    path: str
    headers: Message
    at: float
    client_port: int


class Exchange(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(Asked(self.path, self.headers, time.monotonic(), self.client_address[1]))
        route = self.server.routes.get(self.path) or self.server.routes.get(self.path.partition("?")[0])
        with suppress(OSError):  # the client may hang up on purpose
            route(self) if route else self.answer(status=404)

    def answer(self, body=b"", status=200, headers=None):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in ({"Content-Type": "application/xml", "Content-Length": len(body)} | (headers or {})).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class LastingExchange(Exchange):
    protocol_version = "HTTP/1.1"


class FeedServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, host="127.0.0.1", tls=None, keep_alive=False):
        super().__init__((host, 0), LastingExchange if keep_alive else Exchange)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.server_port}"
        self.routes, self.requests = {}, []
        self.closing = threading.Event()  # what a route that stalls waits for

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def url(self, path):
        return self.origin + path

    def serve(self, path, body=b"", status=200, headers=None):
        """Answer this at `path` from now on, or 304 to a request with its ETag. Returns the address."""
        etag = (headers or {}).get("ETag")

        def route(exchange):
            unchanged = etag and exchange.headers["If-None-Match"] == etag
            exchange.answer(b"" if unchanged else body, 304 if unchanged else status, headers)

        return self.route(path, route)

    def route(self, path, function):
        """Let `function(exchange)` answer. Returns the address."""
        self.routes[path] = function
        return self.url(path)

    def asked(self, path):
        return [request for request in self.requests if request.path.partition("?")[0] == path]
