"""Builds data.tar.xz, a data directory in format 1, and records what the code that wrote it said about it.

Run it in a checkout of 2c414d2, so that it imports that alertd: PYTHONPATH=. python PATH/TO/build.py
"""

import json
import mailbox
import re
import shutil
import tempfile
import time
from pathlib import Path

from alertd.web.sign_in import open_session, sign_in_link
from click.testing import CliRunner

from alertd import Alertd, Item
from alertd.cli import main
from alertd.store import atom_feeds, subscriptions

CONFIG = """\
[sources.news]
url = "news.xml"
[sources.letters]
url = "letters.xml"
users = ["ben"]
[sources.wire]
[users.ana]
email = "ana@example.org"
[users.ana.topics.gold]
query = "gold -medal"
[users.ana.topics.metals]
query = "gold OR silver"
[users.ana.topics.flaws]
query = "log4j"
paused = true
[users.ben]
email = "ben@example.org"
[users.ben.topics.deals]
query = "quokka OR bullion"
[users.cy]
email = "cy@example.org"
[users.cy.topics.gold]
query = "gold"
"""
REMOVED = '[users.ana.topics.music]\nquery = "album"\n'
SMTP_DOWN = '[smtp]\nhost = "127.0.0.1"\nport = 1\nsecurity = "none"\n'
NEWS = {
    "Gold price climbs": "Bullion traders bought as the price of an ounce rose in London.",
    "Gold mine expands": "The miner expects more ounces of bullion from a deeper shaft.",
    "Singer's album goes gold": "The band will tour after the album topped the music charts.",
    "Silver slips in Zürich": "Industrial demand for the metal was weak in the U.S. and in Asia.",
    "Log4j2 patched again": "Two LLMs found the flaw, which AT&amp;T had reported.",
}


def feed(name, entries):
    items = (
        f"<item><title>{title}</title><link>https://{name}.example/{n}</link><description>{text}</description></item>"
        for n, (title, text) in enumerate(entries.items())
    )
    return f'<rss version="2.0"><channel><title>{name}</title>{"".join(items)}</channel></rss>'


def build(folder):
    config = folder / "config.toml"

    def run(*arguments):
        lines = CliRunner().invoke(main, ["--config", str(config), "--json", *arguments]).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def arrive(title, text):
        with Alertd.open(config) as app:
            app.ingest([Item(url=f"https://wire.example/{title.split()[-1]}", title=title, text=text)], "wire")

    (folder / "news.xml").write_text(feed("news", NEWS))
    (folder / "letters.xml").write_text(feed("letters", {"Gold for the quokka deal": "A confidential offer."}))
    config.write_text(CONFIG + REMOVED)
    run("poll")
    arrive("Gold price climbs", NEWS["Gold price climbs"])
    run("send")
    ids = {item["url"]: item["id"] for item in run("items")}
    for topic, number, answer in (("gold", 0, "yes"), ("gold", 2, "no"), ("music", 2, "yes")):
        run("vote", f"ana/{topic}", str(ids[f"https://news.example/{number}"]), answer)
    with Alertd.open(config) as app:
        ana = app.roster.user("ana")
        subscriptions.unsubscribe(app.db, app.roster.user("cy").id, time.time())
        atom_feeds.renew(app.db, topic_id := app.roster.topic("ana", "gold").id)
        known = {"atom": atom_feeds.token_of(app.db, topic_id)}
        known["session"] = open_session(app, sign_in_link(app, ana).rpartition("/")[2])
    config.write_text(CONFIG + SMTP_DOWN)
    arrive("Gold bullion order is queued", "A vault in London takes an ounce for each trader.")
    run("send")
    arrive("Gold bullion coins are waiting", "The mint says that buyers of ounces must be patient.")
    config.write_text(CONFIG)
    with Alertd.open(config) as app:
        known["queued"] = [row[0].decode() for row in app.db.rows("SELECT body FROM outbox ORDER BY id")]
    for mail in mailbox.Maildir(folder / "data" / "mail"):
        html = mail.get_payload(1).get_payload(decode=True).decode()
        known[mail["To"]] = list(dict.fromkeys(re.findall(r'href="http://127.0.0.1:8750(/[vdu]/[^"#]+)', html)))
    known |= {"built_at": time.time(), "items": run("items"), "alerts": run("alerts"), "votes": run("export", "votes")}
    (folder / "known.json").write_text(json.dumps(known))
    shutil.rmtree(folder / "data" / "mail")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        build(Path(scratch))
        shutil.make_archive(str(Path(__file__).with_name("data")), "xztar", scratch, owner="root", group="root")
