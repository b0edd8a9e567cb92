import json
from datetime import UTC, datetime

import pytest

from alertd import Item
from alertd.app.preview import per_day
from alertd.domain.item import StoredItem
from alertd.workspace.search import Found

DAY, NOW = 86400, 2e9
STORY = (
    "The central bank of Ruritania bought forty tonnes of gold in March, its governor said on Tuesday, "
    "lifting reserves to their highest level since the currency was floated and surprising most analysts."
)


@pytest.fixture
def why(site, cli):
    def ask(wanted, topic="ana/gold"):
        return json.loads(cli("why", topic, site.ids.get(wanted, wanted), "--json").stdout)

    return ask


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize(
    ("wanted", "outcome", "clause"),
    [
        ("price", "alert", None),
        ("silver", "failed_clause", "gold"),
        ("medal", "ruled_out", "-medal"),
        ("private", "never_fetched", None),
        ("https://letters.example/1", "never_fetched", None),
        ("https://news.example/unknown", "never_fetched", None),
    ],
)
def test_the_command_and_the_page_give_the_same_reason(site, ana, why, wanted, outcome, clause):
    row = why(wanted)
    assert (row["outcome"], row["clause"]) == (outcome, clause)
    assert row["explanation"] in ana.get(f"/why?q={site.ids.get(wanted, wanted)}").text


@pytest.mark.parametrize(
    "address",
    [
        "news.example/price",
        " <http://www.news.example/price/> ",
        "https://news.example/price?utm_source=mail#top",
        "https://www.google.com/url?url=https://news.example/price",
    ],
)
def test_an_address_is_found_as_people_copy_it(site, why, address):
    assert why(address)["item_id"] == site.ids["price"]


def test_an_item_that_was_missed_can_be_voted_in_from_its_explanation(site, ana):
    page = ana.get(f"/why?q={site.ids['silver']}&topic={site.gold.id}").press(f"{site.ids['silver']}:yes")
    assert site.votes() == {"silver": True} and page.texts("[aria-pressed=true]") == ["Relevant"]


def test_a_story_that_was_sent_already_names_the_item_that_stood_for_it(site, why):
    site.add("first", "Ruritania buys forty tonnes of gold", STORY)
    site.app.sender.send_now()
    site.add("copy", "Ruritania buys forty tonnes of gold", STORY, "bobs-letters", url="https://other.example/copy")
    site.app.sender.send_now()
    row = why("copy", "bob/zeppelins")
    assert (row["outcome"], row["same_as"]) == ("same_story", site.ids["first"])
    assert "It was in a digest" in why("first")["explanation"]


def test_an_item_that_is_held_back_names_the_words(site, why):
    site.train()
    site.add("pop", "Another gold album", "The band's singer ends a music tour.")
    row = why("pop")
    assert row["outcome"] == "hold" and row["words"] and row["words"][0] in row["explanation"]


def test_a_match_without_a_decision_says_what_stood_in_its_way(site, why):
    more = (
        '[users.ana.topics.late]\nquery = "silver"\n[users.bob.topics.own]\nquery = "gold"\nsources = "bobs-letters"\n'
    )
    site.rewrite("[users.bob]\n", f"{more}[users.bob]\n")
    site.rewrite("gold -medal", "gold")
    assert why("silver", "ana/late")["outcome"] == "before_topic"
    assert why("price", "bob/own")["outcome"] == "other_source"
    assert why("medal")["outcome"] == "not_then"


def test_preview_lists_what_one_user_may_see(site, cli):
    assert len(lines(cli("preview", "-medal gold", "--json"))) == 4
    assert len(lines(cli("preview", "-medal gold", "--user", "bob", "--json"))) == 5
    assert "Stored matches: 1\n" in cli("preview", "silver").stdout
    assert "column 1" in cli("preview", "-medal", status=2).output


@pytest.mark.parametrize("language", ["en", "none"])
def test_preview_compares_a_query_with_a_topics_own(site, cli, language):
    site.app.vote("ana", "gold", site.ids["price"], True)
    rows = lines(cli("preview", "mine OR silver", "--topic", "ana/gold", "--language", language, "--json"))
    ids = {kind: [row["item_id"] for row in rows if row["kind"] == kind] for kind in ("added", "dropped")}
    assert ids == {"added": [site.ids["silver"]], "dropped": [site.ids[name] for name in ("price", "record", "album")]}


def stored(seen_days_ago, published_days_ago=None, backlog=False):
    published = None if published_days_ago is None else datetime.fromtimestamp(NOW - published_days_ago * DAY, UTC)
    return StoredItem(1, 1, Item(published=published), NOW - seen_days_ago * DAY, backlog)


@pytest.mark.parametrize(
    ("items", "days_stored", "expected"),
    [
        ([stored(day / 2) for day in range(20)], 10, 2),
        ([], 10, 0),
        ([stored(day + 0.5) for day in range(90)], 900, 1),
        ([stored(0, day / 4) for day in range(1, 25)] + [stored(0, 99, backlog=True)] * 50, 0, 4),
        ([stored(0)] * 50, 0.01, None),
    ],
    ids=["steady", "none", "years stored", "a first poll of dated items", "a first poll of undated items"],
)
def test_the_daily_estimate(items, days_stored, expected):
    assert per_day(Found(items, None, NOW - days_stored * DAY), NOW) == pytest.approx(expected)
