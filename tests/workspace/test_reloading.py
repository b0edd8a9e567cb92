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


def test_a_topic_that_comes_back_a_line_at_a_time_misses_nothing(open_app):
    whole = WHOLE + 'always = "bullion"\n'
    open_app(whole)
    app = open_app(ANA)
    for title in ("gold", "bullion"):
        arrive(app, title)
    open_app(ANA + BO + "[users.bo.topics.gold]\n")
    arrive(open_app(WHOLE), "more-bullion")
    assert decided(open_app(whole)) == ["bullion", "gold", "more-bullion"]


def test_a_line_that_was_removed_long_ago_does_not_spoil_a_later_return(open_app, clock):
    open_app(WHOLE + 'always = "bullion"\n')
    open_app(WHOLE)
    clock(30 * 86400)
    arrive(open_app(ANA), "gold")
    assert decided(open_app(WHOLE)) == ["gold"]


OWNER = '[users.ana.topics.oil]\nquery = "oil"\nshared_with = ["bo"]\n'
FOLLOWER = '[users.bo.topics.crude]\nfollows = "ana/oil"\n'
USERS = SOURCE + BO + '[users.ana]\nemail = "ana@example.org"\n'


@pytest.mark.parametrize("topics", [OWNER + FOLLOWER, FOLLOWER + OWNER], ids=["owner first", "follower first"])
@pytest.mark.parametrize("lines", range(5))
def test_a_follower_misses_nothing_wherever_the_file_was_cut(open_app, topics, lines):
    app = open_app(USERS + topics)
    arrive(app, "oil-sent")
    app.sender.send_now()
    arrive(app, "oil-waiting")
    arrive(open_app(USERS + "".join(topics.splitlines(keepends=True)[:lines])), "oil-meanwhile")
    previews = open_app(USERS + topics).sender.send_now(dry_run=True).previews
    told = {one.user: [word in one.text for word in ("oil-sent", "oil-waiting", "oil-meanwhile")] for one in previews}
    assert told == {"ana": [False, True, True], "bo": [False, True, True]}


def test_a_follow_that_was_away_for_longer_starts_with_new_items(open_app, clock):
    open_app(USERS + OWNER + FOLLOWER)
    arrive(open_app(USERS + OWNER), "oil")
    clock(25 * 3600)
    assert [sent.user for sent in open_app(USERS + OWNER + FOLLOWER).sender.send_now().delivered] == ["ana"]
