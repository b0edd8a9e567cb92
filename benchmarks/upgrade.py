"""The migration of a large format 1 database, and then `forget` on it while another process votes and ingests.

    python benchmarks/upgrade.py CORPUS.jsonl.gz CHECKOUT_OF_0.1.0 [--items 500000] [--keep-in FOLDER]

The old code builds the database. Half of the items are private to the user who is then forgotten.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from corpus import endless, read_items

from alertd import Alertd, Item

CONFIG = """
[learning]
embeddings = "none"
[sources.wire]
[sources.diary]
users = ["ben"]
[users.ana]
email = "ana@example.org"
[users.ana.topics.oil]
query = "oil"
[users.ben]
email = "ben@example.org"
[users.ben.topics.firms]
query = "company OR shares"
[users.ben.topics.money]
query = "dlrs"
"""


def build(folder: Path, old: Path, stream, items: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.toml").write_text(CONFIG.replace('embeddings = "none"', ""))
    command = [sys.executable, "-m", "alertd", "--config", folder / "config.toml"]
    for source in ("wire", "diary"):
        with (folder / "items.jsonl").open("w") as lines:
            for one in islice(stream, items // 2):
                print(json.dumps({"url": one.url, "title": one.title, "text": one.text}), file=lines)
        subprocess.run([*command, "ingest", folder / "items.jsonl", "--source", source], cwd=old, check=True)
    (folder / "items.jsonl").unlink()


def run(*arguments) -> subprocess.Popen:
    return subprocess.Popen([sys.executable, "-m", "alertd", *arguments], stdout=subprocess.DEVNULL)


def measure(config: Path, items) -> dict[str, float]:
    started = time.perf_counter()
    _, status, usage = os.wait4(run("--config", config, "status").pid, 0)
    assert status == 0
    result = {"migration_s": time.perf_counter() - started, "migration_cpu_s": usage.ru_utime + usage.ru_stime}
    with Alertd.open(config) as app:
        fresh = (Item(f"{one.url}/later", one.title, f"oil {one.text}") for one in endless(items))
        item_id = app.ingest(islice(fresh, 1), "wire")[0].item_id
        waits = {"vote": [], "ingest": []}
        work = {
            "vote": lambda: app.vote("ana", "oil", item_id, None),
            "ingest": lambda: app.ingest(islice(fresh, 1), "wire"),
        }
        started, forgetting = time.perf_counter(), run("--config", config, "forget", "ben")
        while forgetting.poll() is None:
            for name, step in work.items():
                time.sleep(0.1)
                before = time.perf_counter()
                step()
                waits[name].append(time.perf_counter() - before)
        assert forgetting.returncode == 0
        result["forget_s"] = time.perf_counter() - started
    return result | {f"longest_{name}_during_forget_s": max(values) for name, values in waits.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("old", type=Path)
    parser.add_argument("--items", type=int, default=500_000)
    parser.add_argument("--keep-in", type=Path, help="build the old database here, or use the one that is there")
    options = parser.parse_args()
    items = read_items(options.corpus)
    with tempfile.TemporaryDirectory() as scratch:
        original = (options.keep_in or Path(scratch, "old")).absolute()
        if not (original / "data").exists():
            build(original, options.old, endless(items), options.items)
        copy = shutil.copytree(original, Path(scratch, "new"))
        (copy / "config.toml").write_text(CONFIG)
        result = {"database_mb": (copy / "data" / "alertd.db").stat().st_size / 2**20}
        result |= measure(copy / "config.toml", items)
    print(json.dumps({name: round(value, 2) for name, value in result.items()}))


if __name__ == "__main__":
    main()
