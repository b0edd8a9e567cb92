import pytest

from alertd import Item
from alertd.base.errors import UsageError
from alertd.store import examples

CONFIG = """
[sources.wire]
[users.ana]
email = "ana@example.org"
[users.ana.topics.pumps]
[users.ana.topics.gold]
query = "gold"
"""
PUMP = Item(url="https://a.example/1", title="Grants for heat pumps double", text="Homes get more for a heat pump.")


def test_a_topic_without_query_examples_or_votes_decides_nothing(open_app):
    app = open_app(CONFIG)
    made = app.ingest([PUMP, Item(url="https://a.example/2", title="Gold rises")], source="wire")
    assert [(decision.topic, decision.title) for decision in made] == [("gold", "Gold rises")]


def test_teaching_a_document_again_replaces_it(open_app):
    app = open_app(CONFIG)
    assert app.teach("ana", "pumps", [PUMP, PUMP]) == 1
    app.teach("ana", "pumps", [PUMP], relevant=False)
    [stored] = examples.of_topic(app.db, app.roster.topic("ana", "pumps").id)
    assert (stored.item, stored.relevant) == (PUMP, False)


def test_an_example_without_words_is_refused_with_its_batch(open_app):
    app = open_app(CONFIG)
    with pytest.raises(UsageError, match="example 2 has neither a title nor a text"):
        app.teach("ana", "pumps", [PUMP, Item(url="https://a.example/2")])
    assert not examples.count(app.db, app.roster.topic("ana", "pumps").id)
