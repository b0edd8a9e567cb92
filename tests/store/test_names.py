import pytest

from alertd import Item, UsageError
from alertd.store import votes


def config(user="ana", email="ana@example.org", topic="gold", user_extra="", topic_extra="", sources="[sources.wire]"):
    return f"""{sources}
[users.{user}]
email = "{email}"
{user_extra}
[users.{user}.topics.{topic}]
query = "gold"
{topic_extra}
"""


def vote_on(app, word, user="ana", topic="gold", source="wire"):
    made = app.ingest([Item(url=f"https://a.example/{word}", title=f"gold {word}")], source=source)
    app.vote(user, topic, made[0].item_id, relevant=True)
    return made[0].item_id


def voted(app, user="ana", topic="gold"):
    found = app.roster.topic(user, topic)
    return sorted(vote.stored.item.title for vote in votes.of_topic(app.db, found.id, found.user.id))


@pytest.fixture
def first(open_app):
    app = open_app(config())
    vote_on(app, "bars")
    return app


def test_a_removed_topic_finds_its_votes_when_it_returns(first, open_app):
    assert voted(open_app(config(topic="other")), topic="other") == []
    assert voted(open_app(config())) == ["gold bars"]


def test_history_follows_a_renamed_user_topic_and_source(first, open_app):
    renamed = config("ann", "ann@example.org", "metal", 'was = "ana"', 'was = "gold"', '[sources.news]\nwas = "wire"')
    for app in (open_app(renamed), open_app(renamed)):
        assert voted(app, "ann", "metal") == ["gold bars"]
        assert app.ingest([Item(url="https://a.example/bars", title="gold bars")], source="news") == []


def test_a_name_with_another_address_inherits_nothing(first, open_app):
    stranger = open_app(config(email="other@example.org"))
    assert voted(stranger) == []
    assert stranger.roster.user("ana").id != first.roster.user("ana").id


def test_was_added_late_joins_both_histories(first, open_app):
    vote_on(open_app(config(email="new@example.org")), "coins")
    assert voted(open_app(config(email="new@example.org", user_extra='was = "ana"'))) == ["gold bars", "gold coins"]


def test_was_added_late_to_a_topic_joins_both_histories(first, open_app):
    vote_on(open_app(config(topic="metal")), "coins", topic="metal")
    assert voted(open_app(config(topic="metal", topic_extra='was = "gold"')), topic="metal") == [
        "gold bars",
        "gold coins",
    ]


def test_was_does_not_take_a_later_topic_of_the_old_name(first, open_app):
    renamed = config(topic="metal", topic_extra='was = "gold"')
    app = open_app(renamed + '[users.ana.topics.gold]\nquery = "gold"')
    assert (voted(app, topic="metal"), voted(app)) == (["gold bars"], [])
    vote_on(app, "coins")
    assert voted(open_app(renamed), topic="metal") == ["gold bars"]


def test_two_topics_can_swap_names(open_app):
    both = config(topic_extra="{}") + '[users.ana.topics.metal]\nquery = "gold"\n{}'
    vote_on(open_app(both.format("", "")), "bars")
    swapped = both.format('was = "metal"', 'was = "gold"')
    for app in (open_app(swapped), open_app(swapped)):
        assert (voted(app), voted(app, topic="metal")) == ([], ["gold bars"])


def test_a_private_source_reaches_its_readers_alone_even_after_it_is_removed(open_app):
    bo = '[users.bo]\nemail = "bo@example.org"\n[users.bo.topics.gold]\nquery = "gold"'
    app = open_app(config(sources='[sources.wire]\nusers = ["ana"]') + bo)
    [decision] = app.ingest([Item(url="https://a.example/1", title="gold")], source="wire")
    assert decision.user == "ana"
    for later in (app, open_app(config(sources="") + bo)):
        later.vote("ana", "gold", decision.item_id, relevant=True)
        with pytest.raises(UsageError, match="no item"):
            later.vote("bo", "gold", decision.item_id, relevant=True)
