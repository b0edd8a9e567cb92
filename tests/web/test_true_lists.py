"""Lists, feeds, counts and digest pages say what has really happened."""

import re
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import pytest

from alertd import Item
from alertd.app.private_feed import feed_address, set_feed
from alertd.delivery.reasons import for_readers
from alertd.store import sources
from alertd.workspace import poll_timing
from alertd.workspace.source_health import poll_states
from tests.support.feed_server import entry, rss

STORY = "The central bank sold forty tonnes of its reserves on Monday, in the largest sale for a decade, dealers said."
SECOND_TOPIC = '[users.ana.topics.banks]\nquery = "bank"\ndigest = "instant"\n\n[users.bob]\n'


def feed_titles(site, name="gold"):
    subscription = site.app.roster.subscription("ana", name)
    set_feed(site.app, subscription, on=True)
    feed = ElementTree.fromstring(site.visitor().get(feed_address(site.app, subscription)).html)
    return [title.text for title in feed.findall("{*}entry/{*}title")]


def distinct_titles(word, count):
    return [f"{word} {number:03x}q {number * 7919:x}z" for number in range(count)]


def test_the_newest_of_a_large_poll_come_first_everywhere(site, ana, cli):
    titles, now = distinct_titles("Gold", 130), datetime.now(UTC)
    entries = [entry(title, guid=n, date=now - timedelta(minutes=n)) for n, title in enumerate(titles)]
    cli("ingest", "-", "--source", "wire", input=rss(*entries))
    assert feed_titles(site) == titles[:100]
    for path in (f"/topics/{site.gold.id}", "/search?q=gold"):
        assert ana.get(path).texts(".title") == titles[:25]


def test_an_alert_stays_in_its_feed_after_another_topic_has_mailed_it(site):
    site.rewrite("[users.bob]\n", SECOND_TOPIC)
    site.add("sale", "Central bank sells gold", STORY)
    assert "Central bank sells gold" in site.mails()[0].get_body("plain").get_content()
    site.app.sender.send_now()
    assert "Central bank sells gold" in feed_titles(site) and feed_titles(site, "banks") == ["Central bank sells gold"]


def test_a_feed_tells_a_story_once_and_drops_what_is_voted_down(site):
    for outlet in ("first", "second"):
        site.add(outlet, "Central bank sells gold", STORY, url=f"https://{outlet}.example/sale")
    before = feed_titles(site)
    site.app.sender.send_now()
    assert feed_titles(site) == before and before.count("Central bank sells gold") == 1
    site.app.vote("ana", "gold", site.ids["first"], False)
    assert feed_titles(site) == before[1:]


def test_a_held_item_that_is_voted_relevant_becomes_an_alert(site, ana):
    site.train()
    site.add("held", "Gold album for the band", "The singer starts a music tour for the fans of her album.")
    path = f"/topics/{site.gold.id}"
    held = ana.get(f"{path}?list=held")
    assert "Gold album for the band" in held.texts(".title") and "Gold album for the band" not in feed_titles(site)
    after = held.press(f"{site.ids['held']}:yes")
    assert "Gold album for the band" not in after.texts(".title")
    assert ana.get(path).texts(".title")[0] == feed_titles(site)[0] == "Gold album for the band"
    assert "now among your alerts" in ana.get(f"/why?q={site.ids['held']}").text
    assert int(after.texts("#size-alerts")[0]) == int(held.texts("#size-alerts")[0]) + 1


def test_a_held_item_reaches_the_feed_though_a_hundred_alerts_have_come_since(site):
    site.train()
    site.add("held", "Gold album for the band", "The singer starts a music tour for the fans of her album.")
    site.rewrite("# not sport", '\nmode = "exact"')
    site.app.ingest([Item(f"https://many.example/{title}", title) for title in distinct_titles("Gold", 130)], "wire")
    site.app.vote("ana", "gold", site.ids["held"], True)
    titles = feed_titles(site)
    assert titles[0] == "Gold album for the band" and len(titles) == 100


def test_a_list_marks_the_query_that_an_item_met(site, ana):
    site.rewrite('"gold -medal"', '"silver"')
    assert set(ana.get(f"/topics/{site.gold.id}").texts(".title mark")) == {"Gold", "gold"}


def test_more_opens_at_its_own_topic_with_snippets(site, ana):
    site.rewrite("[users.bob]\n", SECOND_TOPIC.replace('digest = "instant"', ""))
    for word in ("Gold", "Bank"):
        items = [
            Item(f"https://many.example/{title}", title, f"On {title[5:]}.") for title in distinct_titles(word, 99)
        ]
        site.app.ingest(items, "wire")
    site.app.sender.send_now()
    [mail] = [mail for mail in site.mails() if "ana@" in mail["To"]]
    count, link = re.findall(r"(\d+) more: (\S+)", mail.get_body("plain").get_content())[-1]
    page = site.visitor().get(link)
    assert page.texts(".caption") == ["banks More alerts", "banks In the mail"]
    assert len(page.select("form")[0].css(".snippet")) == int(count)
    assert "Why?" not in page.text + site.visitor("bob").get(link).text
    assert ana.get(link).follow("Why?").status == 200 and ana.get(link).select("nav[aria-label=Site]")
    assert "Why?" in ana.get(link).texts(".item .meta")[0]


def test_a_digests_page_says_that_it_was_not_mailed_and_has_authors_and_abstracts(site, ana):
    abstract = "We study gold. " + "Its atoms are counted again and again. " * 30 + "That is all."
    site.add("paper", "On gold", abstract, author="A. Author, B. Author")
    ana.get("/settings").press("Unsubscribe")
    site.app.sender.send_now()
    page = ana.get(f"/digests/{site.digest_id('ana')}")
    assert "In the mail" not in page.text and "not mailed" in page.text and "not mailed" in ana.get("/digests").text
    assert "A. Author, B. Author" in page.text and page.texts(".abstract p") == [abstract]


def test_older_digests_show_their_time(site, ana):
    site.app.sender.send_now()
    with site.app.db.write():
        site.app.db.execute("UPDATE digests SET created_at = ?", [datetime(2020, 5, 4, 10, 3, tzinfo=UTC).timestamp()])
    assert "Digest of 4 May 2020 at 10:03" in ana.get("/digests").follow("4 May 2020 at 10:03").text


def test_counts_leave_out_what_the_reader_may_no_longer_see(site, ana):
    site.app.vote("ana", "gold", site.ids["price"], True)
    site.app.sender.send_now()
    site.add("later", "Gold later")
    site.rewrite("[sources.wire]", '[sources.wire]\nusers = ["bob"]')
    page = ana.get(f"/topics/{site.gold.id}")
    assert page.texts(".tabs .tag") == ["0"] * 4 and "0 alerts in 14 days" in page.text and "waiting" not in page.text
    assert "Report card" not in page.text and ana.get("/digests").texts(".head .meta") == ["No longer available"]


def test_only_followed_sources_are_warned_of(site, ana):
    site.rewrite("[sources.wire]", '[sources.wire]\n[sources.broken]\nurl = "missing.xml"')
    broken = site.app.roster.source("broken")
    state = poll_timing.failed(poll_states(site.app, [broken])[broken.id], datetime.now(UTC).timestamp(), "HTTP 500")
    with site.app.db.write():
        sources.put(site.app.db, broken.id, state)
    assert "1 source is failing" in ana.get("/").text and "HTTP 500" in ana.get("/sources").text
    site.rewrite("# not sport", '\nsources = ["wire"]')
    assert "failing" not in ana.get("/").text + ana.get("/sources").text


@pytest.mark.parametrize(
    ("error", "said"),
    [
        ("HTTP 410; it is not polled again until its url changes or `alertd poll x` finds it back", "HTTP 410"),
        ("not a feed; it may be a login page, or `alertd add` may find its feed", "not a feed; it may be a login page"),
        ("HTTP 429 until 2026-07-01 22:30:00 UTC", "HTTP 429 until 2 Jul at 00:30"),
        ("full_text needs the `fulltext` extra", "full_text needs the fulltext extra"),
    ],
)
def test_an_error_is_reworded_for_readers(error, said):
    assert for_readers(error, "Europe/Zurich") == said


def test_settings_left_open_keep_newer_changes_and_show_a_real_conflict(site, ana):
    first, second, third = (ana.get("/settings") for _ in range(3))
    first.press("Save", timezone="Asia/Tokyo")
    second.press("Save", language="de")
    user = site.app.roster.user("ana")
    assert (user.timezone, user.language) == ("Asia/Tokyo", "de")
    conflict = third.press("Save", timezone="Europe/Rome")
    assert "Asia/Tokyo" in conflict.texts("[role=alert]")[0] and site.app.roster.user("ana") == user
    conflict.press("Save")
    user = site.app.roster.user("ana")
    assert (user.timezone, user.language) == ("Europe/Rome", "de")
