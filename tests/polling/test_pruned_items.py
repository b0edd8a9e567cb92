"""Edits of items that retention has deleted."""

import time

import pytest

from alertd import Item
from alertd.app.retention import prune
from tests.support.feed_reader import Reader, config_text
from tests.support.feed_server import entry, rss

TEXT = "Workers at three silver pits walked out on Monday after talks over pay broke down"


@pytest.fixture
def reader(server, open_app):
    return Reader(open_app(config_text(news=server.url("/feed"), wire={}) + '\n[users.ana.topics.s]\nquery = "silver"'))


def prune_all(reader):
    reader.app.sender.send_now()
    prune(reader.app, time.time() + 365 * 86400)
    assert reader.items == []


def polled(server, reader, text, date=None):
    server.serve("/feed", rss(entry("Strike", text, "https://a.example/1", "1", date)))
    result = reader.poll("news")
    return result.new, result.decisions


def test_an_edit_is_news_once_and_only_to_the_topic_that_it_has_come_to_match(server, reader):
    assert polled(server, reader, TEXT) == (1, 1)
    prune_all(reader)
    assert polled(server, reader, TEXT + " again") == (0, 0)
    assert polled(server, reader, TEXT + ", and gold pits followed") == (1, 1)
    assert reader.alerts == ["Strike"]
    assert polled(server, reader, TEXT + ", and gold pits followed suit") == (0, 0)
    prune_all(reader)
    assert polled(server, reader, TEXT + ", and the gold pits followed") == (0, 0)


def test_a_match_that_was_backlog_does_not_alert_for_a_small_edit(server, reader):
    assert polled(server, reader, TEXT, "2016-06-29") == (1, 0)
    prune_all(reader)
    assert polled(server, reader, TEXT + " again", "2016-06-29") == (0, 0)


def test_a_pushed_item_comes_back_only_if_it_was_edited_into_a_match(reader, open_app):
    def push(app, text):
        return [one.topic for one in app.ingest([Item(url="https://a.example/1", text=text)], "wire")]

    assert push(reader.app, TEXT) == ["s"]
    prune_all(reader)
    assert push(open_app(config_text("workers", wire={})), TEXT) == []
    app = open_app(config_text(wire={}) + '\n[users.ana.topics.s]\nquery = "silver"')
    assert [push(app, TEXT + " over gold") for _ in range(2)] == [["t"], []]


def test_an_item_that_was_pruned_without_a_note_of_its_matches_comes_back_if_it_is_reworded(server, reader):
    polled(server, reader, "Flaw 1 was found in a parser")
    prune_all(reader)
    with reader.app.db.write():
        reader.app.db.execute("DELETE FROM pruned")
    assert polled(server, reader, "Flaw 1 was found in a gold parser") == (1, 1)


def test_each_release_of_a_rolling_entry_is_mailed(server, reader, tmp_path):
    notes = [
        "Gold exports now keep their column order on every platform",
        "A crash while resizing gold charts is fixed",
    ]
    for hours, text in enumerate(notes):
        polled(
            server, reader, text, time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 7200 + 3600 * hours))
        )
        reader.app.sender.send_now()
    mails = [path.read_text().replace("=\n", "") for path in tmp_path.glob("data/**/new/*")]
    assert [sum(text in mail for mail in mails) for text in notes] == [1, 1]


def test_a_rolling_release_is_news_in_a_feed_that_dates_every_entry_anew(server, follow):
    reader, new = follow(news=server.url("/feed")), []
    first, second = "Gold exports now keep their column order", "A crash while resizing gold charts is fixed"
    for hour, text in enumerate([first, first, second, second]):
        date = f"2026-01-12T0{hour}:00:00Z"
        others = (entry(word, f"All about {word}", f"https://a.example/{word}", word, date) for word in "abc")
        server.serve("/feed", rss(entry("Nightly", text, "https://a.example/nightly", "nightly", date), *others))
        new.append(reader.poll().new)
    assert new == [4, 0, 1, 0]
