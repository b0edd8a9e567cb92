import json
import shutil
import sqlite3
import stat
import threading
import time
from contextlib import closing, contextmanager

from alertd import Item
from alertd.app.forget import forget, plan_forgetting
from alertd.app.retention import prune
from alertd.store import database, items

CONFIG = """
[sources.wire]
[sources.private]
users = ["ana"]
[users.ana]
email = "ana@example.org"
[users.ana.topics.gold]
query = "gold"
[users.bo]
email = "bo@example.org"
[users.bo.topics.oil]
query = "oil"
"""
LATER = 91 * 86400


def batch(*titles):
    return [Item(url=f"https://a.example/{title.replace(' ', '-')}", title=title) for title in titles]


def listed(cli, command, field):
    return [json.loads(line)[field] for line in cli(command, "--json").stdout.splitlines()]


def test_retention_keeps_voted_items_and_waiting_alerts_and_brings_nothing_back(open_app, cli):
    app = open_app(CONFIG)
    voted, _ = app.ingest(batch("gold voted", "gold sent", "weather"), source="wire")
    app.vote("ana", "gold", voted.item_id, relevant=True)
    cli("send")
    app.ingest(batch("oil waiting"), source="wire")
    assert prune(app, time.time()) == 0
    assert prune(app, time.time() + LATER) == 2
    assert listed(cli, "items", "title") == ["gold voted", "oil waiting"]
    assert app.ingest(batch("gold sent", "weather"), source="wire") == []
    assert items.count(app.db) == 2


def test_retention_bounds_the_file(open_app):
    app, sizes = open_app(CONFIG), []
    for round in range(8):
        words = [f"w{round}x{number}" for number in range(300)]
        app.ingest([Item(url=f"https://a.example/{w}", text=" ".join(words)) for w in words], source="wire")
        prune(app, time.time() + LATER)
        sizes.append(app.db.value("PRAGMA page_count"))
    assert sizes[-1] < 1.6 * sizes[1]


def test_a_backup_taken_during_writes_restores_with_its_votes_and_key(open_app, cli, tmp_path):
    app = open_app(CONFIG)
    [decision] = app.ingest(batch("gold bars"), source="wire")
    app.vote("ana", "gold", decision.item_id, relevant=True)
    writer = threading.Thread(target=lambda: [app.ingest(batch(f"news {n}"), source="wire") for n in range(30)])
    writer.start()
    cli("backup", tmp_path / "backup")
    writer.join()
    key = app.key
    app.close()
    shutil.rmtree(tmp_path / "data")
    shutil.copytree(tmp_path / "backup", tmp_path / "data")
    restored = open_app(CONFIG)
    assert (restored.key, restored.db.value("PRAGMA integrity_check")) == (key, "ok")
    assert listed(cli, "alerts", "vote") == [True]
    assert restored.ingest(batch("gold bars"), source="wire") == []


def test_a_backup_never_overwrites_the_live_database(open_app, cli, tmp_path):
    open_app(CONFIG)
    assert "in use" in cli("backup", tmp_path / "data", status=2).stderr


def test_data_keys_and_backups_are_private(open_app, cli, tmp_path):
    open_app(CONFIG).ingest(batch("gold"), source="wire")
    cli("send")
    cli("backup", tmp_path / "backup" / "monday.db")
    paths = [path for name in ("data", "backup") for path in (tmp_path / name, *(tmp_path / name).rglob("*"))]
    assert {"alertd.db", "secret.key", "monday.db", "monday.key"} <= {path.name for path in paths}
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_a_newer_database_is_refused_untouched(open_app, cli, tmp_path):
    open_app(CONFIG).close()
    path = tmp_path / "data" / "alertd.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    assert "newer alertd" in cli("items", status=2).stderr
    assert path.read_bytes() == before


def test_a_damaged_database_gets_a_message(open_app, cli, tmp_path):
    open_app(CONFIG).close()
    (tmp_path / "data" / "alertd.db").write_bytes(b"not a database" * 100)
    assert "is not a database" in cli("items", status=1).stderr


def test_forgetting_a_topic_erases_its_votes_beside_a_running_process(open_app, cli):
    app = open_app(CONFIG)
    gold, oil = app.ingest(batch("gold", "oil"), source="wire")
    for decision in (gold, oil):
        app.vote(decision.user, decision.topic, decision.item_id, relevant=True)
    assert "1 vote" in cli("forget", "ana/gold").stdout
    assert listed(cli, "alerts", "topic") == ["oil"]
    assert [decision.topic for decision in app.ingest(batch("gold again"), source="wire")] == ["gold"]
    assert "nothing is stored" in cli("forget", "ana/silver", status=2).stderr


def test_forgetting_a_user_who_has_left_leaves_none_of_their_words(open_app, cli, write_config, tmp_path):
    app = open_app(CONFIG.replace('"gold"', '"gold OR zanzibarquery"'))
    [decision] = app.ingest([Item(url="https://a.example/1", title="gold", text="quixoticletter")], source="private")
    app.vote("ana", "gold", decision.item_id, relevant=True)
    app.ingest(batch("oil", "gold public"), source="wire")
    cli("send")
    app.close()
    write_config('[sources.wire]\n[users.bo]\nemail = "bo@example.org"\n[users.bo.topics.oil]\nquery = "oil"')
    cli("forget", "ana")
    stored = b"".join(path.read_bytes() for path in (tmp_path / "data").glob("alertd.db*"))
    assert [word for word in (b"ana@example.org", b"zanzibarquery", b"quixoticletter") if word in stored] == []
    assert listed(cli, "alerts", "title") == ["oil"]


def test_an_argument_that_is_not_text_gets_a_message(open_app, cli):
    open_app(CONFIG)
    assert "not UTF-8" in cli("forget", "an\udcff", status=2).stderr


def test_forgetting_a_large_store_lets_other_writers_in_between_its_steps(open_app, monkeypatch):
    app = open_app(CONFIG)
    app.ingest(batch(*(f"gold {number}" for number in range(2500))), source="private")
    real, changes = app.db.write, []

    @contextmanager
    def counting():
        with real():
            before = items.count(app.db)
            yield
            changes.append(before - items.count(app.db))

    monkeypatch.setattr(app.db, "write", counting)
    forget(app, plan_forgetting(app, "ana"))
    assert (items.count(app.db), app.db.value("SELECT count(*) FROM decisions")) == (0, 0)
    assert max(changes) <= 250


def test_forgetting_does_not_hold_up_writers_while_it_waits_for_a_reader(open_app, monkeypatch):
    app = open_app(CONFIG)
    app.ingest(batch("gold"), source="private")
    # The reader stays until `forget` has returned, so a wait for it would never end.
    monkeypatch.setattr(database, "BUSY_SECONDS", 3600)
    with closing(sqlite3.connect(app.db.path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM items")
        forgetting = open_app(CONFIG)
        forget(forgetting, plan_forgetting(forgetting, "ana"))
    assert items.count(app.db) == 0
