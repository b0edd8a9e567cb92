import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from alertd import Item
from alertd.deciding.intake import Arrival
from alertd.store import items, votes

CONFIG = """
[sources.wire]
[users.ana]
email = "ana@example.org"
[users.ana.topics.gold]
query = "gold"
"""


def take(app, new=(), **more):
    return app.intake.take([Arrival(app.roster.source("wire"), new, lambda ids: None, **more)])


def test_items_decisions_and_cursor_commit_together_or_not_at_all(open_app, cli):
    app = open_app(CONFIG)

    def fail(ids):
        raise RuntimeError("while writing the cursor")

    with pytest.raises(RuntimeError):
        app.intake.take([Arrival(app.roster.source("wire"), [Item(title="gold")], fail)])
    assert cli("items", "--json").stdout == cli("alerts", "--json").stdout == ""
    assert len(take(app, [Item(title="gold")])) == 1


def test_a_first_poll_stores_old_items_without_deciding_on_them(open_app):
    app, now = open_app(CONFIG), datetime.now(UTC)
    dated = {"old": now - timedelta(days=8), "recent": now - timedelta(days=6), "undated": None}
    new = [Item(title=f"gold {name}", published=date) for name, date in dated.items()]
    assert [decision.title for decision in take(app, new, first_poll=True)] == ["gold recent", "gold undated"]
    assert items.count(app.db) == 3
    assert len(take(app, new[:1])) == 1


def test_an_edit_alerts_only_when_it_makes_the_item_match(open_app):
    app = open_app(CONFIG)
    take(app, [Item(title="metal and oil")])
    app = open_app(CONFIG + '[users.ana.topics.oil]\nquery = "oil"')
    assert [decision.topic for decision in take(app, edited={1: Item(title="gold and oil")})] == ["gold"]
    for title in ("gold and oil rise", "oil", "gold and oil"):
        assert take(app, edited={1: Item(title=title)}) == []


def test_a_vote_keeps_the_text_that_was_voted_on(open_app):
    app = open_app(CONFIG)
    [decision] = take(app, [Item(title="gold", text="as first published")])
    app.vote("ana", "gold", decision.item_id, relevant=True)
    take(app, edited={decision.item_id: Item(title="gold", text="withdrawn")})
    topic = app.roster.topic("ana", "gold")
    assert votes.of_topic(app.db, topic.id, topic.user.id)[0].stored.item.text == "as first published"


def test_broken_characters_are_stored_and_never_reach_a_terminal(open_app, cli):
    item = Item(url="https://a.example/1", title="gold \x1b[2J\n\ud83d\ude00 \ud83d", text="a\0b")
    open_app(CONFIG).ingest([item], source="wire")
    stored = json.loads(cli("items", "--json").stdout)
    assert (stored["title"], stored["text"]) == ("gold \x1b[2J 😀 \ufffd", "ab")
    assert "[2J" in cli("items").stdout
    assert "\x1b" not in cli("items").stdout


def test_writers_side_by_side_decide_each_item_once(open_app):
    apps = [open_app(CONFIG) for _ in range(3)]
    batch = [Item(url=f"https://a.example/{number}", title="gold") for number in range(600)]
    with ThreadPoolExecutor() as pool:
        made = [decision.url for part in pool.map(lambda app: app.ingest(batch, "wire"), apps) for decision in part]
    assert sorted(made) == sorted(item.url for item in batch)


def test_the_vote_command_sets_changes_and_clears_a_vote(open_app, cli):
    [decision] = open_app(CONFIG).ingest([Item(url="https://a.example/1", title="gold")], source="wire")
    for answer, expected in (("yes", True), ("no", False), ("clear", None)):
        cli("vote", "ana/gold", decision.item_id, answer)
        assert json.loads(cli("--json", "alerts", "ana/gold").stdout)["vote"] is expected
    assert "ana/gold" in cli("vote", "gold", 1, "yes").stdout
    assert "gold" in cli("vote", "golf", 1, "yes", status=2).stderr
    assert "no item" in cli("vote", "ana/gold", 10**30, "yes", status=2).stderr
