"""Times polls, commands and pages with many searching topics, against a loopback server in Google News's shape.

python benchmarks/searching.py [--topics 100 1000] [--users 50] [--results 20]
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from alertd import Alertd
from alertd.app.followed_sources import followed_sources
from alertd.app.watch import watch

DATE = formatdate(time.time() - 3600)


class Service(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.server.requests += 1
        word = parse_qs(urlsplit(self.path).query)["q"][0].split()[0]
        newest = self.server.results + self.server.round
        items = "".join(
            f"""<item><title>Story {n} of the week about {word} and others - Outlet {n}</title>
            <link>https://news.google.com/rss/articles/{word}x{n}</link><guid>{word}x{n}</guid>
            <pubDate>{DATE}</pubDate><source url="https://outlet{n}.example">Outlet {n}</source></item>"""
            for n in range(newest, self.server.round, -1)
        )
        body = f'<rss version="2.0"><channel><title>News</title>{items}</channel></rss>'.encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def write_config(folder: Path, port: int, topics: int, users: int, distinct: int) -> Path:
    lines = ['learning.embeddings = "none"', "[services.news]", 'syntax = "google"']
    lines.append(f'url = "http://127.0.0.1:{port}/rss?q={{query}}"')
    lines += [f'[users.u{user}]\nemail = "u{user}@example.org"' for user in range(users)]
    for number in range(topics):
        query = f"subject{number % distinct} grant OR subsidy -sport"
        lines.append(f'[users.u{number % users}.topics.t{number}]\nquery = "{query}"\nsearch = ["news"]')
    (path := folder / "config.toml").write_text("\n".join(lines))
    return path


def timed(work) -> dict[str, float]:
    """Gives the seconds that pass, and the processor time of this process, which includes the server's."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return {"s": round(time.perf_counter() - wall, 3), "cpu_s": round(time.process_time() - cpu, 3)}


def measure(server: ThreadingHTTPServer, topics: int, users: int, distinct: int) -> dict[str, object]:
    figures: dict[str, object] = {"topics": topics, "distinct_queries": distinct}
    with tempfile.TemporaryDirectory() as folder:
        config = write_config(Path(folder), server.server_port, topics, users, distinct)
        with Alertd.open(config) as app:
            for name, server.round in (("first_poll", 0), ("one_new_each", 1), ("nothing_new", 1)):
                server.requests, results = 0, []
                took = timed(lambda into=results: into.extend(app.poller.poll(list(app.roster.sources.values()))))
                assert not any(result.error for result in results)
                figures[name] = took | {"requests": server.requests, "decisions": sum(r.decisions for r in results)}
            figures["watch"] = timed(lambda: watch(app, "u0", "one more", ["news"], None, None))
            figures["sources_of_a_user"] = timed(lambda: followed_sources(app, app.roster.user("u0")))
        for command in ("status", "check"):
            line = [sys.executable, "-m", "alertd", "--config", config, command]
            figures[f"{command}_s"] = timed(lambda line=line: subprocess.run(line, check=True, capture_output=True))[
                "s"
            ]
    return figures | {"peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--topics", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--users", type=int, default=50)
    parser.add_argument("--results", type=int, default=20)
    arguments = parser.parse_args()
    with ThreadingHTTPServer(("127.0.0.1", 0), Service) as server:
        server.results = arguments.results
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for topics in arguments.topics:
            for distinct in (topics, 1):
                print(json.dumps(measure(server, topics, arguments.users, distinct)), flush=True)
        server.shutdown()


if __name__ == "__main__":
    main()
