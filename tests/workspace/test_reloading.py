"""An open alertd follows its config, and a config that was cut off for a while costs no alert."""

import logging

import pytest

from alertd import Item
from alertd.app import reports

SOURCE = "[sources.wire]\n"
ANA = SOURCE + '[users.ana]\nemail = "ana@example.org"\n[users.ana.topics.oil]\nquery = "oil"\n'
BO = '[users.bo]\nemail = "bo@example.org"\n'
WHOLE = ANA + BO + '[users.bo.topics.gold]\nquery = "gold"\n'


def arrive(app, title):
    return [(one.user, one.topic) for one in app.ingest([Item(url=f"https://a.example/{title}", title=title)], "wire")]


def decided(app):
    return sorted(row["title"] for one in app.roster.subscriptions.values() for row in reports.decisions(app, one))


def test_ingest_takes_up_a_topic_and_a_source_that_were_added_meanwhile(open_app, write_config):
    app = open_app(ANA)
    write_config(WHOLE + "[sources.press]")
    assert arrive(app, "gold") == [("bo", "gold")]
    assert len(app.ingest([Item(url="https://b.example/1", title="oil")], "press")) == 1


@pytest.mark.parametrize("cut", [ANA, ANA + BO, ANA + BO + "[users.bo.topics.gold]\n"])
@pytest.mark.parametrize("restart", [False, True])
def test_a_topic_that_is_back_within_a_day_decides_on_what_came_meanwhile(open_app, write_config, clock, cut, restart):
    app = open_app(WHOLE)
    arrive(app, "gold-before")
    write_config(cut)
    assert arrive(app, "gold-and-oil") == [("ana", "oil")]
    clock(23 * 3600)
    write_config(WHOLE)
    app = open_app(WHOLE) if restart else app
    app.reload()
    assert decided(app) == ["gold-and-oil", "gold-and-oil", "gold-before"]
    assert sorted(sent.user for sent in app.sender.send_now().delivered) == ["ana", "bo"]


def test_a_topic_that_was_away_for_longer_starts_with_new_items(open_app, clock):
    open_app(WHOLE)
    arrive(open_app(ANA), "gold")
    clock(25 * 3600)
    assert decided(open_app(WHOLE)) == []


def test_a_reload_logs_what_it_added_and_removed(open_app, write_config, caplog):
    app = open_app(WHOLE)
    write_config(ANA + "[sources.press]")
    with caplog.at_level(logging.INFO, "alertd"):
        app.reload()
    assert "added source press; removed user bo, topic bo/gold" in caplog.text
