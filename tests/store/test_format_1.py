"""What the first release stored opens whole. format_1/build.py made the data with that release's own code."""

import json
import sqlite3
import tarfile
import time
from contextlib import closing
from pathlib import Path

import pytest
import urllib3

from alertd import Alertd, Item
from alertd.base.errors import ConfigError
from alertd.store.database import FORMAT
from alertd.web.server import WebServer
from alertd.workspace.search import search
from tests.support.daemon import confirm
from tests.support.programs import free_port
from tests.support.smtp_server import SmtpServer

REMOVED = '[users.ana.topics.music]\nquery = "album"'


@pytest.fixture
def known(tmp_path, clock):
    """Unpacks the old data, an hour after it was written, and gives what the old code said about it."""
    with tarfile.open(Path(__file__).with_name("format_1") / "data.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    known = json.loads((tmp_path / "known.json").read_text())
    clock(known["built_at"] + 3600 - time.time())
    return known


@pytest.fixture
def upgraded(known, tmp_path, open_app):
    return lambda more="": open_app((tmp_path / "config.toml").read_text() + more)


def lines(cli, *command):
    return [json.loads(line) for line in cli("--json", *command).stdout.splitlines()]


def holds(new, old):
    """Whether the new value says all that the old one did. It may say more."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def schema(app):
    return sorted(map(tuple, app.db.rows("SELECT name, sql FROM sqlite_schema WHERE sql IS NOT NULL")))


def test_items_decisions_and_votes_are_all_there(known, cli, upgraded, write_config):
    assert (len(known["items"]), len(known["votes"])) == (9, 2)
    for name, command in (("items", ["items"]), ("alerts", ["alerts"]), ("votes", ["export", "votes"])):
        assert holds(lines(cli, *command), known[name]), name
    app = upgraded(REMOVED)
    assert [line["relevant"] for line in lines(cli, "export", "votes") if line["topic"] == "music"] == [True]
    assert app.db.value("PRAGMA user_version") == FORMAT
    assert (app.db.value("PRAGMA integrity_check"), app.db.rows("PRAGMA foreign_key_check")) == ("ok", [])
    with Alertd.open(write_config("[sources.wire]", "fresh/config.toml")) as fresh:
        assert schema(app) == schema(fresh)


def test_nothing_is_fetched_twice_and_the_votes_still_teach(known, cli, upgraded, tmp_path):
    for name in ("news.xml", "letters.xml"):
        (tmp_path / name).write_text((tmp_path / name).read_text() + "\n")
    assert [(line["new"], line["decisions"]) for line in lines(cli, "poll")] == [(0, 0), (0, 0)]
    texts = "The band's album topped the music charts", "Bullion traders bought an ounce in London"
    made = upgraded().ingest([Item(f"https://a.example/{text[:3]}", "Gold", text) for text in texts], "wire")
    music, metal = (one.probability for one in made if (one.user, one.topic) == ("ana", "gold"))
    assert music < metal


def test_queued_mail_goes_as_it_was_and_only_waiting_alerts_follow(known, cli, upgraded):
    with SmtpServer() as smtp:
        upgraded(smtp.config)
        cli("send")
        cli("send")
    raw = [mail.raw.decode() for mail in smtp.mails]
    assert [raw.count(body) for body in known["queued"]] == [1, 1]
    fresh = [mail for mail in smtp.mails if mail.raw.decode() not in known["queued"]]
    assert sorted(mail.recipients for mail in fresh) == [("ana@example.org",), ("ben@example.org",)]
    for mail in fresh:
        assert "are waiting" in mail.text and "is queued" not in mail.text and "price climbs" not in mail.text


def test_mailed_links_sessions_and_feed_addresses_work(known, cli, upgraded):
    base = f"http://127.0.0.1:{free_port()}"
    with closing(WebServer(upgraded(f'{REMOVED}\n[server]\nlisten = "{base[7:]}"'))) as server:
        server.start()
        for path in (*known["ana@example.org"], *known["ben@example.org"]):
            page = urllib3.request("GET", base + path)
            assert page.status == 200
            assert b"quokka" not in page.data or path in known["ben@example.org"]
        assert b"Gold mine expands" in urllib3.request("GET", f"{base}/feeds/{known['atom']}.atom").data
        signed_in = {"Cookie": f"alertd_session={known['session']}"}
        assert b"metals" in urllib3.request("GET", base, headers=signed_in, redirect=False).data
        assert confirm(base + next(path for path in known["ben@example.org"] if path.startswith("/v/"))) < 400
    assert [line["topic"] for line in lines(cli, "export", "votes") if line["user"] == "ben"] == ["deals"]


def found(app, user, query):
    return [one.item.title for one in search(app.db, app.roster.user(user), query, "en").items]


def test_old_items_are_found_by_search(upgraded):
    assert found(upgraded(), "ana", "zurich") == ["Silver slips in Zürich"]


def test_a_private_source_stays_private_even_if_the_first_config_lacks_its_users(known, tmp_path, open_app):
    app = open_app((tmp_path / "config.toml").read_text().replace('users = ["ben"]', ""))
    assert (found(app, "ana", "quokka"), found(app, "ben", "quokka")) == ([], ["Gold for the quokka deal"])


def test_check_leaves_the_old_database_as_it_is(known, tmp_path, cli):
    before = (tmp_path / "data" / "alertd.db").read_bytes()
    cli("check")
    assert (tmp_path / "data" / "alertd.db").read_bytes() == before


def test_names_in_old_index_entries_are_found_by_their_new_spellings(upgraded, tmp_path):
    title, tokens = "Log4j2 v2.14.1w: U.S. GPUs in Oʻahu, Hawai'i", "log4j2 v2 14 1w u s gpus in oʻahu hawai"
    with closing(sqlite3.connect(tmp_path / "data" / "alertd.db")) as old, old:
        [[id]] = old.execute("SELECT min(id) FROM items")
        old.execute("UPDATE items SET title = ? WHERE id = ?", [title, id])
        marks = "3035ab a8636a add402 f3eb96"  # The first release wrote these for that title's signs and capitals.
        old.execute("UPDATE search_index SET title = ?, marks = ? WHERE rowid = ?", [tokens, marks, id])
        old.executemany("INSERT OR IGNORE INTO search_words (written, token) VALUES (?1, ?1)", zip(tokens.split()))
        old.execute("UPDATE search_languages SET word_id = (SELECT max(id) FROM search_words)")
    app = upgraded()
    for query in ("log4j", "2.14.1", "US", "gpu", "Oahu", "Hawaii"):
        assert id in [one.id for one in search(app.db, app.roster.user("ana"), query, "en").items], query


def test_a_stored_query_that_is_no_longer_allowed_is_refused_with_a_hint(upgraded, tmp_path):
    with closing(sqlite3.connect(tmp_path / "data" / "alertd.db")) as old, old:
        old.execute("UPDATE topics SET query = 'cvss>=9'")
    with pytest.raises(ConfigError, match="cannot compare numbers"):
        upgraded('[users.ana.topics.severe]\nquery = "cvss>=9"')
