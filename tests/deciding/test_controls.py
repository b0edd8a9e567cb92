from dataclasses import replace

import pytest

from alertd import Item
from alertd.store import items, models

MAILBOX = """
[sources.inbox]
users = {readers}
[users.bo]
email = "bo@example.org"
"""


def test_an_exact_topic_is_its_rule_whatever_the_votes(jaguar_app, news, verdicts):
    app = jaguar_app('mode = "exact"')
    news.teach(app)
    assert verdicts(app, [news.item("cars", "jaguar"), news.item("cats")]) == ["alert", None]


def test_always_alerts_whatever_the_model_and_the_query_think(jaguar_app, news, verdicts):
    app = jaguar_app('always = "recall"')
    news.teach(app)
    assert verdicts(app, [news.item("cars", "jaguar recall"), news.item("food", "recall")]) == ["alert", "alert"]
    last = list(items.every(app.db))[-1]
    assert app.decider.assess(app.roster.topic("ana", "jaguar"), [last])[0].basis == "always"


@pytest.mark.parametrize(
    ("query", "change"),
    [
        ("jaguar -zoo", {"title": "At the zoo"}),
        ("jaguar NOT (circus OR zoo)", {"title": "Two zoos"}),
        ("jaguar site:news.example", {"url": "https://other.example/1"}),
        ("jaguar -author:smith", {"author": "J. Smith"}),
    ],
)
def test_the_model_never_alerts_on_what_the_query_rules_out(jaguar_app, news, verdicts, query, change):
    app = jaguar_app(query=query)
    news.teach(app)
    cat = Item(url="https://news.example/a", text="rainforest prey predator habitat cubs spotted wildlife")
    assert verdicts(app, [cat, replace(cat, **{"url": "https://news.example/b", **change})]) == ["alert", None]


def test_the_model_finds_nothing_in_a_source_that_the_topic_does_not_follow(jaguar_app, news, verdicts):
    app = jaguar_app('sources = ["wire"]')
    news.teach(app)
    assert "alert" in verdicts(app, news.items(5, "cats"))
    assert verdicts(app, news.items(5, "cats"), source="blog") == [None] * 5


def test_a_paused_topic_decides_nothing_and_resumes_with_its_votes(jaguar_app, news, verdicts):
    news.teach(jaguar_app())
    assert jaguar_app("paused = true").ingest(news.day() + news.items(5, "cats"), "wire") == []
    assert "alert" not in verdicts(jaguar_app(), news.items(5, "cars", "jaguar"))


def test_a_reload_changes_the_rules_of_a_running_app(jaguar_app, news, verdicts):
    app = jaguar_app()
    assert verdicts(app, [news.item("cats", "jaguar"), news.item("cats", "ocelot")]) == ["alert", None]
    jaguar_app(query="ocelot OR margay")
    assert app.reload()
    assert verdicts(app, [news.item("cats", "jaguar"), news.item("cats", "ocelot")]) == [None, "alert"]


GROUP = """
group = "desk"
[users.ana.topics.motors]
query = "jaguar OR bentley"
group = "desk"
always = "recall"
[users.ana.topics.loose]
query = "jaguar"
"""


@pytest.mark.parametrize(
    ("title", "text", "topics"),
    [
        ("A jaguar", "", {"jaguar", "loose"}),
        ("Bentley", "and a jaguar", {"motors", "loose"}),
        ("Jaguar recall", "", {"motors", "loose"}),
    ],
)
def test_in_a_group_an_item_goes_to_the_rule_that_fits_it_best(jaguar_app, title, text, topics):
    made = jaguar_app(GROUP).ingest([Item(url="https://a.example/", title=title, text=text)], "wire")
    assert {one.topic for one in made} == topics


def test_in_a_group_votes_decide_where_an_item_goes(jaguar_app, news):
    app = jaguar_app(GROUP)
    news.teach(app)
    made = app.ingest(news.items(3, "cats", "jaguar") + news.items(3, "cars", "jaguar"), "wire")
    assert [one.topic for one in made if one.topic != "loose"] == ["jaguar"] * 3 + ["motors"] * 3


def test_nothing_is_learned_from_a_source_that_the_user_may_not_see(jaguar_app, news, verdicts):
    app = jaguar_app(MAILBOX.format(readers='["bo"]'))
    app.ingest(news.items(250, "cats", "jaguar secret") + news.items(50, "food", "secret"), "inbox")
    news.teach(app, days=5)
    topic = app.roster.topic("ana", "jaguar")
    app.decider.refresh(topic)
    stored = models.get(app.db, topic.id)
    assert stored.lsa_id
    assert stored.provenance.source_ids == {app.roster.source("wire").id}
    assert app.decider.examples(topic)[0].sampled.sum() == 5 * len(news.day())
    assert "secret" not in app.decider.learned_words(topic, 1000)[0]
    assert verdicts(app, news.items(3, "cats"), source="inbox") == [None] * 3


def test_a_model_forgets_a_source_that_is_closed_to_its_user(jaguar_app, news):
    app = jaguar_app(MAILBOX.format(readers='["ana", "bo"]'))
    news.teach(app, days=1)
    app.ingest(news.items(150, "food") + news.items(50, "cats", "jaguar secret"), "inbox")
    app.vote("ana", "jaguar", items.next_id(app.db) - 1, True)
    app.decider.refresh(topic := app.roster.topic("ana", "jaguar"))
    assert "secret" in app.decider.learned_words(topic, 1000)[0]

    jaguar_app(MAILBOX.format(readers='["bo"]'))
    assert app.reload()
    topic = app.roster.topic("ana", "jaguar")
    assert app.decider.learned_words(topic) == ([], [])
    app.ingest(news.day(), "wire")
    assert models.get(app.db, topic.id).provenance.source_ids == {app.roster.source("wire").id}
    liked = app.decider.learned_words(topic, 1000)[0]
    assert liked
    assert "secret" not in liked


@pytest.mark.parametrize("classifier", ["linear-svm", "multinomial-nb", "knn k=5"])
def test_a_chosen_classifier_ranks_and_is_fitted_again_after_a_restart(jaguar_app, news, verdicts, classifier):
    news.teach(jaguar_app(f'classifier = "{classifier}"'))
    app = jaguar_app(f'classifier = "{classifier}"')
    assert verdicts(app, news.items(5, "cats", "jaguar")) == ["alert"] * 5
    assert verdicts(app, news.items(20, "cars", "jaguar")).count("alert") < 10
    assert "alert" not in verdicts(app, news.items(10, "food"))
    topic = app.roster.topic("ana", "jaguar")
    assert models.get(app.db, topic.id) is None
    assert app.decider.learned_words(topic)[0]


def test_many_learned_topics_each_keep_their_own_opinion(jaguar_app, news):
    names = [f"t{number}" for number in range(70)]
    app = jaguar_app("\n".join(f'[users.ana.topics.{name}]\nquery = "jaguar"' for name in names))
    wanted = {name: ("/cats/", "/cars/")[number % 2] for number, name in enumerate(names)}
    first = [one for one in app.ingest(news.day(each=6, others=8), "wire") if one.topic in wanted]

    def vote(topics):
        with app.db.write():
            for one in first:
                if one.topic in topics:
                    app.vote("ana", one.topic, one.item_id, wanted[one.topic] in one.url)

    for changed in (names, ["t0"]):
        wanted["t0"] = "/cats/" if changed is names else "/cars/"
        vote(changed)
        made = [one for one in app.ingest(news.day(each=1, others=0), "wire") if one.topic in wanted]
        assert len(made) == 140
        assert all((one.verdict == "alert") == (wanted[one.topic] in one.url) for one in made)
