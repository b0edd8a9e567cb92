"""`alertd poll` on one page and one JSON document, at two sizes: all items new, and then one more item.

    python benchmarks/documents.py CORPUS.jsonl.gz [--items 2000]

The larger size is ten times the smaller. Processor time includes the parsing process, and memory is that of the
larger of the two processes.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from html import escape
from itertools import islice
from pathlib import Path

from corpus import endless, make_queries, read_items

TEASER = 300  # characters
# A process's peak memory starts at its parent's, so a small process stands between this one and alertd.
MEASURING = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(list(resource.getrusage(resource.RUSAGE_CHILDREN)))"""


def page_of(items):
    rows = (f'<li><h3><a href="{one.url}">{escape(one.title)}</a></h3><p>{escape(one.text[:TEASER])}' for one in items)
    return f'<html><body><ul class="news">{"".join(rows)}</ul></body></html>'


def json_of(items):
    return json.dumps({"data": [{"ref": one.url, "name": one.title, "notes": one.text[:TEASER]} for one in items]})


KINDS = {
    "page": (page_of, '{ item = "ul.news li" }'),
    "json": (json_of, '{ item = "data", id = "ref", title = "name", text = "notes" }'),
}


def poll(folder, expected):
    command = [sys.executable, "-m", "alertd", "--config", folder / "config.toml", "poll", "--json"]
    result, usage = map(json.loads, subprocess.check_output([sys.executable, "-c", MEASURING, *command]).splitlines())
    if result["new"] != expected:
        sys.exit(f"expected {expected} new items: {result}")
    return {"cpu_s": round(usage[0] + usage[1], 2), "peak_mb": usage[2] >> 10}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--items", type=int, default=2000)
    options = parser.parse_args()

    corpus = read_items(options.corpus)
    topics = [f"[users.u.topics.t{n}]\nquery = '{query}'" for n, query in enumerate(make_queries(corpus[:5000], 100))]
    for kind, (write, select) in KINDS.items():
        for size in (options.items, 10 * options.items):
            items = list(islice(endless(corpus), size + 1))
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                source = f'[sources.s]\nurl = "document"\ntype = "{kind}"\nselect = {select}'
                lines = [source, '[users.u]\nemail = "u@example.org"', *topics]
                (folder / "config.toml").write_text("\n".join(lines), encoding="utf-8")
                for phase, listed, new in (("all_new", items[1:], size), ("one_more", items, 1)):
                    (folder / "document").write_text(write(listed), encoding="utf-8")
                    print(json.dumps({"kind": kind, "items": size, "phase": phase} | poll(folder, new)), flush=True)


if __name__ == "__main__":
    main()
