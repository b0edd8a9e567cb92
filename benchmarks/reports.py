"""How long a topic's report takes, on the site and as a command, at two sizes. Prints JSON Lines.

python benchmarks/reports.py CORPUS [--alerts 100000]

Every item is an alert. The report is timed with a tenth of them stored, and with all.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

from corpus import endless, read_items
from pages import Reader, listen_line

from alertd import Alertd
from alertd.web.server import WebServer

CONFIG = '[sources.wire]\n[users.ana]\nemail = "ana@example.org"\n[users.ana.topics.all]\nquery = "source:wire"'
PAGES = {"filtered list": "?since=2000-01-01&voted=none", "printable page": "/report", "CSV download": "/alerts.csv"}


def time_page(reader: Reader, path: str) -> dict:
    started, started_cpu = time.perf_counter(), time.process_time()
    reader.ask(path)
    return {"seconds": round(time.perf_counter() - started, 2), "cpu": round(time.process_time() - started_cpu, 2)}


def time_command(config: Path, option: str) -> dict:
    started = time.perf_counter()
    command = [sys.executable, "-m", "alertd", "--config", config, "alerts", "ana/all", option]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"alerts {option} failed")
    return {"seconds": round(time.perf_counter() - started, 2), "cpu": round(used.ru_utime + used.ru_stime, 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--alerts", type=int, default=100_000)
    options = parser.parse_args()
    stream, stored = endless(read_items(options.corpus)), 0
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch) / "config.toml"
        config.write_text(f"{listen_line()}\n{CONFIG}")
        with Alertd.open(config) as app, closing(WebServer(app)) as server:
            server.start()
            for size in (options.alerts // 10, options.alerts):
                stored += len(app.ingest(islice(stream, size - stored), "wire"))
                reader, topic = Reader(app), app.roster.topic("ana", "all")
                reader.ask(f"/topics/{topic.id}")
                cases = {name: time_page(reader, f"/topics/{topic.id}{path}") for name, path in PAGES.items()}
                cases |= {f"alerts {option}": time_command(config, option) for option in ("--csv", "--json")}
                for name, figures in cases.items():
                    print(json.dumps({"case": name, "alerts": stored, **figures}), flush=True)


if __name__ == "__main__":
    main()
