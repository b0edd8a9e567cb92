"""An edit that makes an item an alert is news, whatever a model had made of it before."""

from dataclasses import replace

import pytest

from tests.support.feed_server import entry, rss

HTML = {"Content-Type": "text/html"}


def mailed(app):
    return "".join(preview.text for preview in app.sender.send_now(dry_run=True).previews)


@pytest.mark.parametrize("digest_between", [False, True])
def test_a_held_item_that_is_edited_into_always_alerts_once(jaguar_app, news, verdicts, digest_between):
    news.teach(app := jaguar_app('always = "recalled"'))
    car = news.item("cars", "jaguar")
    assert verdicts(app, [car, news.item("cats", "jaguar")]) == ["hold", "alert"]
    if digest_between:
        app.sender.send_now()
    assert verdicts(app, [replace(car, text=f"{car.text} corrected")]) == [None]
    assert verdicts(app, [replace(car, text=f"{car.text} recalled")]) == ["alert"]
    assert car.url in mailed(app)
    app.sender.send_now()
    assert verdicts(app, [replace(car, text=f"{car.text} recalled again")]) == [None]
    assert not mailed(app)


def test_a_question_that_is_edited_into_a_match_alerts(jaguar_app, news, verdicts):
    news.teach(app := jaguar_app())
    app.sender.send_now()
    near = [
        replace(item, title="", text=f"{item.text} {other.text}")
        for item, other in zip(news.items(40, "cats"), news.items(40, "food"), strict=True)
    ]
    asked = next(item for item, verdict in zip(near, verdicts(app, near), strict=True) if verdict == "ask")
    app.sender.send_now()
    assert verdicts(app, [replace(asked, text=news.item("cats", "jaguar").text, title="Jaguar cubs")]) == ["alert"]
    assert asked.url in mailed(app)


def test_a_topic_without_a_query_reads_an_article_that_comes_late(jaguar_app, news, server):
    link = server.serve("/story", status=503)
    feed = server.serve("/feed", rss(entry("Seen today", "Read on.", link)))
    app = jaguar_app(f'[sources.feed]\nurl = "{feed}"\nfull_text = true', query="")
    for _ in range(3):
        app.ingest(news.day(), "wire")
    app.teach("ana", "jaguar", news.items(8, "cats"))
    source = [app.roster.source("feed")]
    assert app.poller.poll(source)[0].new == 1 and link not in mailed(app)
    paragraphs = "".join(f"<p>{item.title} {item.text}.</p>" for item in news.items(4, "cats"))
    server.serve("/story", f"<html><body><article>{paragraphs}</article></body></html>", headers=HTML)
    assert [app.poller.poll(source)[0].decisions for _ in range(2)] == [1, 0]
    assert link in mailed(app)
