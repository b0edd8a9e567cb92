import pytest

from alertd import Item
from alertd.app.explain import explain
from alertd.app.teaching.reading import text_item

CONFIG = """
[sources.wire]
[users.ana]
email = "ana@example.org"
digest = "instant"
[users.ana.topics.pumps]
query = "pump"
always = "pump"
"""
SHARED = """shared_with = ["bo"]
[users.bo]
email = "bo@example.org"
digest = "instant"
[users.bo.topics.heating]
follows = "ana/pumps"
"""
TITLE = "Grants for a heat pump double in northern towns this winter"
TEXT = "Households that swap a boiler for a heat pump will get twice as much from January, the ministry said on Monday."
URL = "https://www.news.example/2027/heat-pump-grants"
STORY = Item(URL, TITLE, TEXT)
OTHER = "A firm has recalled a pump whose seal may crack in frost, and owners are asked to switch it off until spring."


def mailed(app):
    app.sender.send_due()
    return [path.read_text() for path in (app.directory / "mail" / "new").glob("*")]


@pytest.mark.parametrize(
    ("example", "arriving"),
    [
        (STORY, STORY),
        (STORY, Item("http://news.example/2027/heat-pump-grants/?ref=rss#more-1", "Pump aid is up", "A teaser.")),
        (STORY, Item("https://search.example/read/CBMi", f"{TITLE} - The Daily Example")),
        (STORY, Item("https://www.news.example/?p=12", TITLE, TEXT)),
        (Item("https://a.example/1", TITLE, TEXT), Item("https://a.example/1", f"Update: {TITLE}", OTHER)),
        (text_item(f"{TEXT} {TEXT} {OTHER}"), Item(URL, TITLE, f"{TEXT} Read more")),
        (text_item(f"{TITLE}\n{TEXT}"), STORY),
        (text_item(TEXT), STORY),
        (Item("https://doi.org/10.1234/Ab.5", "Pumps"), Item("https://j.example/doi/full/10.1234/ab.5?af=R", "A pump")),
        (Item("https://arxiv.org/pdf/2601.01234v2", "Pumps"), Item("https://arxiv.org/abs/2601.01234", "A pump")),
        (Item(title="Überblick: a pump"), Item(URL, "Uberblick – A Pump", TEXT)),
    ],
)
def test_an_example_that_a_source_brings_later_gets_no_decision(open_app, example, arriving):
    app = open_app(CONFIG)
    app.teach("ana", "pumps", [example])
    assert app.ingest([arriving], "wire") == [] and mailed(app) == []
    subscription = app.roster.subscription("ana", "pumps")
    assert "as an example" in explain(app, subscription, app.item(subscription.user, 1)).text


@pytest.mark.parametrize(
    ("example", "arriving"),
    [
        (Item("https://a.example/log", "Pump 1.2 released"), Item("https://a.example/log", "Pump 1.3 released")),
        (Item("https://a.example/news", TITLE, TEXT), Item("https://a.example/news", "Recall of seals", OTHER)),
        (Item("https://a.example/?id=1", TITLE, TEXT), Item("https://a.example/?id=2", TITLE, OTHER)),
        (Item(title="Weekly pump news", text=TEXT), Item(URL, "Weekly pump news", OTHER)),
        (
            Item("https://a.example/1", "Valves", f"{TEXT} One."),
            Item("https://a.example/2", "Seals", f"{TEXT} {OTHER}"),
        ),
    ],
)
def test_news_that_only_shares_a_link_title_or_opening_with_an_example_is_sent(open_app, example, arriving):
    app = open_app(CONFIG)
    app.teach("ana", "pumps", [example])
    assert [one.verdict for one in app.ingest([arriving], "wire")] == ["alert"]


def test_an_alert_that_waits_is_not_mailed_once_it_is_an_example(open_app):
    app = open_app(CONFIG)
    app.ingest([STORY, Item("https://a.example/2", "Recall", OTHER)], "wire")
    app.teach("ana", "pumps", [STORY], relevant=False)
    [mail] = mailed(app)
    assert "Recall" in mail and "Grants" not in mail


def test_a_removed_example_is_news_again(open_app):
    app = open_app(CONFIG)
    app.teach("ana", "pumps", [STORY])
    app.ingest([Item("https://a.example/2", "Recall", OTHER)], "wire")
    app.remove_examples("ana", "pumps", [one.id for one in app.examples("ana", "pumps")])
    assert len(app.ingest([STORY], "wire")) == 1


def test_a_follower_still_gets_what_the_owner_taught_with(open_app):
    app = open_app(CONFIG + SHARED)
    app.teach("ana", "pumps", [STORY])
    app.ingest([STORY], "wire")
    [mail] = mailed(app)
    assert "To: bo@example.org" in mail
