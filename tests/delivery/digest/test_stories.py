from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from selectolax.lexbor import LexborHTMLParser

from alertd import Item
from alertd.delivery.links import Links
from alertd.domain.item import StoredItem
from alertd.learning import stories as grouping
from alertd.learning.stories import group
from alertd.learning.story_sketch import sketch
from alertd.store import unsubscribed
from tests.support.feed_server import FeedServer, entry, rss

NOON = datetime(2026, 1, 12, 12, tzinfo=UTC)
TITLE = "Gold miner Norvik agrees to buy Brenna Metals"
STORY = (
    "Norvik said on Monday that it has agreed to buy Brenna Metals for 2.4 billion euros, creating the largest gold "
    "producer in the region. The deal, which still needs the approval of regulators, is expected to close in the "
    "autumn. Shares in both companies rose after the announcement, and unions asked for guarantees on jobs."
)
REWRITE = (
    "Norvik announced on Monday that it has agreed to acquire Brenna Metals for 2.4 billion euros, creating the "
    "biggest gold producer in the region. The deal still needs the approval of regulators and should close in the "
    "autumn. Shares in both firms climbed after the announcement, while unions asked for guarantees on jobs."
)
ADVISORY = (
    "A flaw in {} allows a remote attacker to run code by sending a crafted request. {} All users should upgrade as "
    "soon as they can, and restart the services that use the library. There is no known workaround. For details of "
    "how to apply this update, and for the packages that it affects, see the pages of the security team."
)
EARNINGS = "{} reported net income of {} million dollars for the third quarter, on higher sales. " + STORY[-190:]
RESTORED = "All systems are working normally again. We are sorry for the trouble, and thank you for your patience."
HEADLINE = "Central bank raises rates for the third time"
FLAWS = (
    "When a proxy sends a long name, the buffer on the heap overflows, and the program may crash or be taken over.",
    "Links between files were followed without any check, so that local users could write wherever they liked.",
)
numbers = count(1)


def item(title, text="", source=None, hours=0, url=None, guid=""):
    number = next(numbers)
    source = source or number + 100
    published = None if hours is None else NOON + timedelta(hours=hours)
    url = f"https://site{source}.example/{number}" if url is None else url
    return StoredItem(number, source, Item(url, title, text, published=published, guid=guid), NOON.timestamp())


def story_count(*items, language="en"):
    return len(set(group(sketch(items, language)).values()))


SAME = {
    "a copy": (item(TITLE, STORY), item(TITLE, STORY, hours=100)),
    "a rewrite": (item(TITLE, STORY), item("Norvik to acquire Brenna Metals in gold deal", REWRITE, hours=24)),
    "a rewrite by one publisher": (item(TITLE, STORY, 1), item(TITLE, REWRITE, 1, hours=3)),
    "a summary": (item(TITLE, STORY), item(TITLE, STORY[:134] + " …")),
    "a copy with a credit": (item(TITLE, f"By the Oslo desk. {STORY}"), item(TITLE, f"{STORY} Copyright 2026.")),
    "one link": (item(TITLE, STORY, url="https://a.example/1"), item("Norvik buys Brenna", url="https://a.example/1")),
    "a bare headline": (item(HEADLINE), item(HEADLINE.upper())),
    "a new opaque link": (
        item(f"{HEADLINE} - The Ledger", source=1, url="https://relay.example/articles/CBMiZmh0dHBzOi8v"),
        item(f"{HEADLINE} - The Ledger", source=1, hours=5, url="https://relay.example/articles/CBMiQWxwaGFCZXRh"),
    ),
    "a relayed headline under a plain link": tuple(
        item(f"{HEADLINE} - The Ledger", "Markets had expected it.", 1, hours) for hours in (0, 5)
    ),
    "two agencies' datelines": (item(TITLE, f"OSLO (NTB) - {STORY}"), item(TITLE, f"LONDON (Reuters) - {STORY}")),
    "two blogs' footers": tuple(
        item(TITLE, f"{STORY} The post {TITLE} appeared first on {n}.") for n in ("Ore", "Pit")
    ),
    "a short copy": tuple(item("Gold hits record high", "It rose as investors sought safety.") for _ in "ab"),
    "one link in two newsletters": tuple(
        item(TITLE, text, 1, hours, "https://a.example/1", f"mail:{hours}")
        for hours, text in enumerate((STORY[:80], STORY[-90:]))
    ),
    "a relayed headline": (item(HEADLINE, STORY), item(f"{HEADLINE} - The Ledger", f"{HEADLINE} The Ledger")),
}
DIFFERENT = {
    "two companies' earnings": (
        item("Norvik reports third quarter earnings", EARNINGS.format("Norvik", 41)),
        item("Brenna reports third quarter earnings", EARNINGS.format("Brenna", 41)),
    ),
    "a changed figure": (item(TITLE, STORY), item(TITLE, STORY.replace("2.4", "4.2"))),
    "two advisory numbers": tuple(
        item("Security update for curl", ADVISORY.format("curl", f"It is CVE-2026-{n}.")) for n in (1201, 1210)
    ),
    "two packages": tuple(item(f"Security update for {name}", ADVISORY.format(name, "")) for name in ("curl", "wget")),
    "two products under one title": tuple(
        item("New advisory", ADVISORY.format(name, "")) for name in ("Jira", "Redis")
    ),
    "two lower-case packages under one title": tuple(
        item("Important security update is now available", ADVISORY.format(name, ""), 1) for name in ("curl", "wget")
    ),
    "two flaws in one package": tuple(
        item("Security update for curl", ADVISORY.format("curl", "").replace("run code", harm), 1)
        for harm in ("run code", "read files")
    ),
    "two packages with their own details": tuple(
        item(f"Security update for {name}", ADVISORY.format(name, details), 1)
        for name, details in (
            ("curl", "Proxies and cookies are hit on linux."),
            ("wget", "Mirrors of logs in the cache suffer."),
        )
    ),
    "two bodies under one title and over one footer": tuple(
        item("Important security update is now available", ADVISORY.format("it", flaw), 1) for flaw in FLAWS
    ),
    "a package and its variant": tuple(
        item(f"{name} vulnerabilities", ADVISORY.format(name, "")) for name in ("Linux kernel", "Linux kernel (Azure)")
    ),
    "one advisory number more": tuple(
        item(f"curl: CVE-2026-1201 {more}", ADVISORY.format("curl", "")) for more in ("", "CVE-2026-1210")
    ),
    "two quarters": tuple(
        item("Norvik reports its quarterly earnings", EARNINGS.format("Norvik", 41).replace("third", quarter) * 2, 1)
        for quarter in ("third", "fourth")
    ),
    "a reply that quotes a letter": (
        item(f"Re: {TITLE}", f"Dear Ben, please look. {STORY} Write soon. {RESTORED} Yours, ana", 1, 0, "", "mail:1"),
        item(f"Re: {TITLE}", f"we must sell today. > {STORY} nonsense! {RESTORED} call me", 1, 1, "", "mail:2"),
    ),
    "one text under two titles": tuple(
        item(f"Security update for {name}", ADVISORY.format("it", ""), 1) for name in ("curl", "wget")
    ),
    "one link on every item": tuple(
        item(f"{name} has a flaw", url="https://a.example/advisories") for name in ("Jira", "Redis")
    ),
    "a shared footer": (item("Harvest begins early", ADVISORY), item("New bridge opens downtown", ADVISORY)),
    "a denial": (item(TITLE, STORY), item(TITLE, STORY.replace("has agreed", "has not agreed"))),
    "the opposite": (item(TITLE, STORY), item(TITLE.replace("agrees", "refuses"), STORY.replace("agreed", "refused"))),
    "a correction": (item(TITLE, STORY), item(f"Correction: {TITLE}", STORY)),
    "service restored again": (item("Service restored", RESTORED, 1), item("Service restored", RESTORED, 1, hours=2)),
    "service restored, undated": tuple(item("Service restored", RESTORED, 1, hours=None) for _ in "ab"),
    "two services restored": (item("Service restored", RESTORED * 2), item("Service restored", RESTORED * 2)),
    "a wordy status notice": tuple(item("Errors in the API have stopped", RESTORED * 3, 1, hours) for hours in (0, 9)),
    "a headline a week later": (item(HEADLINE), item(HEADLINE, hours=168)),
    "two endings": (item(f"{HEADLINE} - Norway"), item(f"{HEADLINE} - Chile")),
    "a buyer and the bought": (item("Norvik agrees to buy Brenna"), item("Brenna agrees to buy Norvik")),
    "nothing at all": (item(""), item("")),
}


@pytest.mark.parametrize("case", SAME)
def test_one_story_told_twice_is_grouped(case):
    assert story_count(*SAME[case]) == story_count(*reversed(SAME[case])) == 1


@pytest.mark.parametrize("case", DIFFERENT)
def test_different_stories_in_like_words_stay_apart(case):
    assert story_count(*DIFFERENT[case]) == story_count(*reversed(DIFFERENT[case])) == 2


def test_chinese_copies_are_grouped_and_a_swapped_name_is_not():
    text = "{}今天发布第三季度财报，公司表示收入继续增长，主要来自海外市场的强劲需求，"
    text += "董事会决定维持分红计划不变，并将继续加大研发投入。"
    first, copy, other = (item(f"{name}发布第三季度财报", text.format(name)) for name in ("北辰", "北辰", "南岭"))
    assert (story_count(first, copy, language="none"), story_count(first, other, language="none")) == (1, 2)


def test_a_thousand_items_from_one_template_meet_few_others_and_a_copy_is_still_found(monkeypatch):
    compared, same_story = count(), grouping.same_story
    monkeypatch.setattr(grouping, "same_story", lambda a, b: next(compared) < 0 or same_story(a, b))
    advisories = [(f"Security update {n}", ADVISORY.format("curl", f"It is CVE-2026-{n}.")) for n in range(1000)]
    assert story_count(*(item(*advisory) for advisory in [*advisories, advisories[3]])) == 1000
    assert next(compared) < 7000


def test_a_story_from_several_sources_is_one_entry_and_is_not_sent_again_the_next_day(office, clock):
    app = office.start(more="[sources.late]")
    gold = office.topic("gold")
    [first] = office.arrive(TITLE, text=STORY)
    [copy] = office.arrive(TITLE, text=REWRITE, source="press", url="https://www.press.example/norvik")
    [mail] = office.tick()
    assert len(mail.vote_links("yes")) == 1 and "Also at https://www.press.example/norvik" in mail.text
    assert LexborHTMLParser(mail.html).css_first('a[href$="/norvik"]').text() == "press.example"
    clock.now += 86400
    app = office.start()
    [late] = office.arrive(TITLE, text=STORY, source="late")
    assert not office.tick()
    merges = app.db.rows("SELECT item_id, same_as FROM digest_items WHERE same_as AND subscription_id = ?", [gold.id])
    assert dict(map(tuple, merges)) == {copy.item_id: first.item_id, late.item_id: first.item_id}


def test_a_copy_is_sent_after_all_if_the_mail_with_its_story_is_taken_back(office, clock):
    office.start(more='[sources.private]\nusers = ["ana"]')
    office.smtp.stop()
    for source in ("private", "wire"):
        office.arrive(TITLE, text=STORY, source=source, url=f"https://{source}.example/1")
        office.tick()
    office.edit(more='[sources.private]\nusers = ["bo"]')
    office.smtp.start()
    clock.now += 60
    [mail] = office.tick() + office.tick()
    assert "https://wire.example/1" in mail.text and "private" not in mail.text


def test_an_item_in_two_topics_is_read_once_and_voted_on_for_each(office):
    links = Links.of(office.start())
    office.arrive("Gold and crude oil rise")
    [mail] = office.tick()
    assert len(LexborHTMLParser(mail.html).css("h3")) == 1
    voted = [links.read_vote(link.split("/v/")[1]).subscription_id for link in mail.vote_links("yes")]
    assert voted == [office.topic("gold").id, office.topic("oil").id]


def test_an_item_sent_at_once_carries_the_vote_of_a_later_topic_and_is_not_read_again(office, clock):
    office.start(oil='digest = "daily 08:00"')
    office.arrive("Gold and crude oil rise", "Crude oil alone")
    [instant] = office.tick()
    assert len(instant.vote_links("yes")) == 2
    clock.now += 90000
    [daily] = office.tick()
    assert "Gold and" not in daily.text and "1 sent before" in daily.text


def test_a_story_is_grouped_only_with_what_its_reader_may_see(office):
    office.start(more='[sources.private]\nusers = ["bo"]\n[users.bo.topics.gold]\nquery = "gold"')
    office.arrive(TITLE, text=STORY, source="private", url="https://private.example/1")
    assert [mail.recipients for mail in office.tick()] == [("bo@example.org",)]
    office.arrive(TITLE, text=STORY)
    [mail] = office.tick()
    assert mail.recipients == ("ana@example.org",) and "private" not in mail.text


def test_a_story_that_was_not_mailed_while_unsubscribed_is_not_sent_before(office, clock):
    app = office.start()
    ana = app.roster.user("ana")
    unsubscribed.add(app.db, ana.id, clock.now)
    office.arrive(TITLE, text=STORY)
    assert not office.tick()
    unsubscribed.remove(app.db, ana.id)
    office.arrive(TITLE, text=STORY, source="press")
    [mail] = office.tick()
    assert TITLE in mail.text and "sent before" not in mail.text


@pytest.mark.parametrize("copy_comes_first", [False, True])
def test_a_story_whose_mail_was_refused_is_not_sent_before(office, clock, copy_comes_first):
    office.start()
    office.smtp.recipient_replies = {"ana@example.org": "451 Later" if copy_comes_first else "550 5.1.1 No such user"}
    office.arrive(TITLE, text=STORY)
    assert not office.tick()
    office.arrive(TITLE, text=STORY, source="press", url="https://press.example/1")
    if copy_comes_first:
        assert not office.tick()
        office.smtp.recipient_replies, clock.now = {"ana@example.org": "550 5.1.1 No such user"}, clock.now + 60
        assert not office.tick()
    office.smtp.recipient_replies = {}
    assert "https://press.example/1" in office.tick()[0].text


def test_a_monthly_digest_knows_the_stories_of_the_one_before(office, clock):
    clock.set("2026-01-31T12:00Z")
    office.start(digest="monthly 1 08:00")
    office.arrive(TITLE, text=STORY)
    clock.set("2026-02-01T08:00Z")
    assert len(office.tick()) == 1
    office.arrive(TITLE, text=STORY, source="press")
    clock.set("2026-03-01T08:00Z")
    assert not office.tick()


OPENING = " ".join(f"Section {n} of this gold bulletin repeats the terms on which it is issued." for n in range(50))


@pytest.mark.parametrize(
    ("first", "second", "source", "mails"),
    [
        ("The flaw is in curl.", "The flaw is in wget.", "press", 2),
        (STORY, ADVISORY, "press", 2),
        ("No attack is known.", "No attack is known. Exploits are now public.", "wire", 2),
        (STORY, STORY, "press", 1),
        (STORY, f"{STORY} Follow us for more news.", "press", 1),
    ],
)
@pytest.mark.parametrize("together", [False, True])
def test_long_texts_are_compared_to_their_ends(office, first, second, source, mails, together):
    office.start()
    office.arrive(TITLE, text=f"{OPENING} {first}")
    together or office.tick()
    office.arrive(TITLE, text=f"{OPENING} {second}", source=source)
    office.tick()
    assert sum(len(mail.vote_links("yes")) for mail in office.smtp.mails) == mails


@pytest.mark.parametrize("edited_in_time", [False, True])
def test_an_advisory_that_is_edited_into_another_match_is_sent_as_an_update(office, clock, edited_in_time):
    def publish(words):
        advisory = entry("Gold Server 7 has a serious flaw", ADVISORY.format("it", words), "https://a.example/1", "1")
        server.serve("/feed", rss(advisory))
        clock.now += 7200
        office.app.poller.poll_due()

    with FeedServer() as server:
        urgent = '[users.ana.topics.urgent]\nquery = "exploited"'
        office.start(more=f'[sources.feed]\nurl = "{server.serve("/feed", rss())}"\n{urgent}')
        publish("")
        edited_in_time or office.tick()
        publish("It is being exploited.")
        [mail] = office.tick()
        assert len(LexborHTMLParser(mail.html).css("h3")) == 1
        assert ["pdated" in part for part in (mail.subject, mail.text, mail.html)] == [not edited_in_time] * 3
        publish("It is being exploited widely.")
        assert not office.tick()
