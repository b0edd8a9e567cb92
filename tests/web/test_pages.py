import io
from dataclasses import replace
from datetime import UTC, datetime

import feedparser
import pytest
from prometheus_client.parser import text_string_to_metric_families

from alertd import Item
from alertd.delivery.reasons import reason
from alertd.domain.decision import Assessment
from alertd.store import atom_feeds
from tests.support.site import PRIVATE

MARKUP = '<script>alert(1)</script><img src=x onerror="alert(1)">'


def feed_of(page):
    return page.select("input[readonly]")[0].attributes["value"]


def test_home_shows_each_topic_with_its_query_volume_and_next_digest(site, ana):
    [row] = ana.get("/").texts(".topic")
    assert all(words in row for words in ("gold -medal", "4 alerts in 14 days", "at 08:00", "4 alerts waiting"))


def test_a_vote_on_a_topics_page_leads_back_to_its_item_and_can_be_undone(site, ana):
    page = ana.get("/").follow("gold").press(f"{site.ids['album']}:no")
    assert page.select("#" + page.url.partition("#")[2])[0].attributes["data-answer"] == "no"
    assert page.follow("Your votes").texts(".title") == ["Singer's album goes gold"]
    page.press(f"{site.ids['album']}:clear")
    assert site.votes() == {}


@pytest.mark.parametrize(("start", "more"), [("/topics/1", "Older items"), ("/search?q=gold+-medal", "Look further")])
def test_paging_shows_each_item_once(site, ana, start, more):
    site.app.ingest([Item(f"https://many.example/{n}", f"Gold {n}") for n in range(60)], "wire")
    page = ana.get(start)
    titles = page.texts(".title")
    while more in page.text:
        page = page.follow(more)
        titles += page.texts(".title")
    assert len(titles) == len(set(titles)) == 64


def test_a_trained_topic_shows_its_report_card_and_what_it_holds_back(site, ana):
    site.train()
    site.add("pop", "Another gold album", "The band's singer ends a music tour.")
    page = ana.get("/topics/1").follow("Held back")
    assert page.texts(".title")[0] == "Another gold album" and "held back by your votes" in page.text
    assert "Your votes 6 relevant, 6 not12" in page.texts(".figures")[0] and "album" in page.texts(".words .bad")
    assert "Would be held back" in ana.get("/topics/1/edit").texts(".item")[0]
    assert "7 relevant, 6 not" in page.press(f"{site.ids['pop']}:yes").text


def test_search_means_what_a_topic_means_and_points_at_a_mistake(site, ana):
    assert ana.get("/search?q=gold+-medal").texts(".title") == ana.get("/topics/1").texts(".title")
    assert ana.get("/search?q=mines").texts(".title mark") == ["mine"]
    page = ana.get("/search?q=gold+titel:price")
    assert page.status == 400 and "column 6" in page.text


def test_a_snippet_shows_a_phrase_wherever_it_stands_in_a_long_text(site, ana):
    texts = ["word " * before + "interest rate " + "word " * 200 for before in (0, *range(76, 84), 1500)]
    site.app.ingest([Item(f"https://long.example/{n}", "Long", text) for n, text in enumerate(texts)], "wire")
    page = ana.get("/search?q=%22interest+rate%22")
    assert page.texts(".snippet mark") == ["interest rate"] * len(texts)
    assert all(text.endswith("…") and "… …" not in text for text in page.texts(".snippet"))


def test_an_items_why_link_explains_it_for_that_topic(site, ana):
    link = ana.get("/topics/1").select(".item .meta a")[0].attributes["href"]
    assert link == f"/why?q={site.ids['record']}&topic=1" and "An alert (matched gold)" in ana.get(link).text


def test_past_digests_are_listed_and_open(site, ana):
    site.app.sender.send_now()
    page = ana.get("/digests")
    assert "gold (4)" in page.text
    assert len(ana.get(page.select("h2 a")[0].attributes["href"]).select(".item")) == 4


def test_a_failing_source_is_named_without_its_secret(site, ana):
    address = f"{site.base}/missing.xml?token=hunter2"
    site.rewrite("[sources.wire]", f'[sources.wire]\n[sources.broken]\nurl = "{address}"')
    site.app.poller.poll([site.app.roster.source("broken")])
    page = ana.get("/").follow("See which")
    assert page.texts("li h2") == ["broken", "wire"] and "404" in page.text and "hunter2" not in page.html


def test_text_from_feeds_stays_text_and_odd_dates_break_nothing(site, ana):
    site.add(
        "odd",
        f"Gold {MARKUP}",
        f"gold {MARKUP} \x0b",
        url="javascript:alert(1)",
        published=datetime(1, 1, 2, tzinfo=UTC),
    )
    site.app.sender.send_now()
    id = site.ids["odd"]
    urls = ["/topics/1", "/topics/1/edit", "/search?q=gold", f"/why?q={id}", f"/digests/{site.digest_id('ana')}"]
    for url in (*urls, site.links.vote(site.gold.id, id, True)):
        page = ana.get(url)
        assert MARKUP in page.text and not page.select("main script, main img, [href^=javascript]"), url


@pytest.mark.parametrize(
    "url",
    [
        "/topics/" + "9" * 30,
        "/topics/1?list=x",
        "/topics/1?before=%C2%B2",
        "/why?q=" + "9" * 30,
        "/why?q=http://[",
        "/static/..",
        "/search?q=%00%ff",
    ],
)
def test_a_mangled_address_is_no_server_error(ana, url):
    assert ana.get(url).status in (200, 400, 404)


def test_a_private_feed_parses_keeps_its_ids_and_can_be_revoked(site, ana):
    site.add("odd", f"Gold {MARKUP}", f"gold & \x01 {MARKUP}")
    page = ana.get("/topics/1").press("Make an Atom address")
    first = site.visitor().get(feed_of(page))
    feed = feedparser.parse(io.BytesIO(first.html.encode()), sanitize_html=False)
    assert not feed.bozo and feed.version == "atom10"
    assert (len(feed.entries), feed.entries[0].title) == (5, f"Gold {MARKUP}")
    assert "<script" not in feed.entries[0].content[0].value and "<mark>gold</mark>" in feed.entries[0].content[0].value

    unchanged = {"If-None-Match": first.headers["ETag"]}
    assert site.visitor().get(first.url, headers=unchanged).status == 304
    site.add("later", "Gold later")
    assert site.visitor().get(first.url, headers=unchanged).status == 200

    page = page.press("New address")
    assert site.visitor().get(first.url).status == 404 and feed.entries[0].id in site.visitor().get(feed_of(page)).html
    page.press("Revoke")
    assert site.visitor().get(feed_of(page)).status == 404


def test_deleting_a_topic_revokes_its_feed(site, ana):
    atom_feeds.renew(site.app.db, site.gold.id)
    ana.get("/topics/1/delete").press("Delete topic")
    assert atom_feeds.token_of(site.app.db, site.gold.id) is None


def test_metrics_hold_totals_and_no_ones_words(site):
    site.app.vote("ana", "gold", 1, True)
    text = site.visitor().get("/metrics").html
    values = {family.name: sum(s.value for s in family.samples) for family in text_string_to_metric_families(text)}
    assert [values[f"alertd_{name}"] for name in ("items", "votes", "users", "sources", "config_ok")] == [7, 1, 2, 2, 1]
    assert not any(word in text.lower() for word in ("gold", "bob", "example", "wire"))
    assert site.visitor().get("/healthz").html == "ok\n"


def test_the_operator_can_override_a_template_and_a_style_sheet(site, write_config):
    write_config("<h1>Ours</h1>", "templates/web/sign_in.html")
    write_config("body { color: red }", "templates/web/static/base.css")
    assert site.visitor().get("/sign-in").text == "Ours"
    assert "color: red" in site.visitor().get("/static/base.css").html


def test_a_failure_is_logged_without_the_links_token(site, write_config, caplog):
    write_config("{{ 1 / 0 }}", "templates/web/vote.html")
    link = site.links.vote(site.gold.id, 1, True)
    page = site.visitor().get(link)
    assert page.status == 500 and "Traceback" not in page.html
    assert "division by zero" in caplog.text and link.rpartition("-")[2] not in caplog.text


def test_a_question_marks_its_match_and_not_the_words_that_count_against_it(site, ana):
    with site.app.db.write():
        sql = "UPDATE decisions SET verdict = 'ask', basis = 'model', words = 'band' WHERE item_id = ?"
        site.app.db.execute(sql, [site.ids["album"]])
    assert ana.get(f"/topics/{site.gold.id}?list=questions").texts("mark") == ["gold"]


def test_a_topic_without_a_query_credits_its_examples(site):
    found, topic = Assessment("alert", 0.9, False, 1.0, "model", ("ounce",)), replace(site.gold, query="")
    assert reason(topic, PRIVATE, found) == "found by your examples and votes: ounce"
