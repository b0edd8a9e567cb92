import subprocess
import sys
import time
from dataclasses import replace

import pytest

from alertd import Item
from alertd.app import retention
from alertd.deciding.report_card import VotedDecisions, report_card
from alertd.learning.disagreement import lapsed_clicks
from alertd.learning.recipe import RECIPE
from alertd.store import decisions, items, models


def topic_of(app):
    return app.roster.topic("ana", "jaguar")


def test_until_its_first_vote_a_topic_is_exactly_its_rule(jaguar_app, news):
    made = jaguar_app().ingest(news.day(), "wire")
    assert [(one.verdict, one.probability) for one in made] == [("alert", 1.0)] * 8


def test_topics_without_votes_load_no_learning_library(jaguar_app, tmp_path):
    jaguar_app()
    script = """
import sys; from alertd import Alertd, Item
with Alertd.open(sys.argv[1]) as app:
    [made] = app.ingest([Item(url="https://a.example/", title="jaguar")], "wire")
    app.vote("ana", "jaguar", made.item_id, True)
print(sorted({"sklearn", "scipy"} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "config.toml"], text=True) == "[]\n"


def test_votes_hold_back_the_wrong_sense_and_find_what_the_rule_misses(jaguar_app, news, verdicts):
    app = jaguar_app()
    news.teach(app)
    assert verdicts(app, news.items(5, "cats", "jaguar")) == ["alert"] * 5
    assert verdicts(app, news.items(5, "cars", "jaguar")).count("hold") >= 4
    assert verdicts(app, news.items(5, "cats")).count("alert") >= 4
    assert verdicts(app, news.items(20, "banks")) == [None] * 20


@pytest.mark.parametrize("others", [0, 2])
def test_a_handful_of_votes_teach_a_topic_that_has_seen_little_else(jaguar_app, news, verdicts, others):
    app = jaguar_app()
    news.teach(app, days=1, others=others)
    assert verdicts(app, news.items(5, "cats", "jaguar")) == ["alert"] * 5
    assert "alert" not in verdicts(app, news.items(5, "cars", "jaguar"))
    assert verdicts(app, news.items(10, "space")) == [None] * 10


@pytest.mark.parametrize("relevant", [True, False])
def test_one_vote_moves_its_look_alike_and_neither_floods_nor_silences(jaguar_app, news, verdicts, relevant):
    app, day = jaguar_app(), news.day()
    app.vote("ana", "jaguar", app.ingest(day, "wire")[0].item_id, relevant)
    alike, unlike = app.ingest([replace(item, url=f"{item.url}/again") for item in day[:2]], "wire")
    assert (alike.probability > unlike.probability) == relevant
    later = verdicts(app, news.day())
    assert later[:8].count("alert") >= 4
    assert later[8:] == [None] * 60


def test_a_topic_follows_a_reader_who_changes_their_mind(jaguar_app, news, verdicts):
    app = jaguar_app()
    news.teach(app, "cats", days=8)
    assert "alert" not in verdicts(app, news.items(5, "cars", "jaguar"))
    news.teach(app, "cars", days=14)
    assert verdicts(app, news.items(10, "cars", "jaguar")).count("alert") >= 9
    assert verdicts(app, news.items(10, "cats", "jaguar")).count("alert") <= 1


def test_voting_all_yeses_and_then_all_noes_is_no_change_of_mind(jaguar_app, news):
    app = jaguar_app()
    for one in sorted(app.ingest(news.day(each=12), "wire"), key=lambda one: "/cars/" in one.url):
        app.vote("ana", "jaguar", one.item_id, "/cats/" in one.url)
    examples, _ = app.decider.examples(topic_of(app))
    assert not lapsed_clicks(examples.clicks, examples.terms, RECIPE).any()


def test_a_topic_that_is_refused_everything_still_asks(jaguar_app, news, verdicts):
    app = jaguar_app()
    news.teach(app, "nothing", days=12)
    later = verdicts(app, news.day(each=25, others=0))
    assert "alert" not in later
    assert "ask" in later
    assert None not in later


def test_a_rule_that_matches_a_whole_source_learns_to_choose_from_it(jaguar_app, news, verdicts):
    app = jaguar_app(query="source:wire")
    for one in app.ingest(news.day(each=15), "wire")[:40:3]:
        app.vote("ana", "jaguar", one.item_id, "/cats/" in one.url)
    assert verdicts(app, news.items(5, "cats")) == ["alert"] * 5
    assert "alert" not in verdicts(app, news.items(5, "cars"))


def test_taking_back_every_vote_leaves_the_rule(jaguar_app, news):
    app = jaguar_app()
    first = app.ingest(news.day(), "wire")[0]
    app.vote("ana", "jaguar", first.item_id, False)
    assert all(one.probability < 1 for one in app.ingest(news.day(), "wire"))
    app.vote("ana", "jaguar", first.item_id, None)
    assert [one.probability for one in app.ingest(news.day(), "wire")] == [1.0] * 8
    assert models.get(app.db, topic_of(app).id) is None


def test_votes_from_another_process_count_from_the_next_ingest(jaguar_app, news, verdicts):
    daemon, command = jaguar_app(), jaguar_app()
    for one in daemon.ingest(news.day(each=8), "wire"):
        command.vote("ana", "jaguar", one.item_id, "/cats/" in one.url)
    assert "alert" not in verdicts(daemon, news.items(5, "cars", "jaguar"))


def test_a_restart_reads_the_model_back_and_does_not_fit_it_again(jaguar_app, news):
    app = jaguar_app()
    news.teach(app, days=5)
    app.decider.refresh(topic := topic_of(app))
    stored, some = models.get(app.db, topic.id), list(items.by_ids(app.db, range(1, 20)).values())
    assert stored.lsa_id
    restarted = jaguar_app()
    restarted.decider.refresh(topic)
    assert models.get(app.db, topic.id).provenance == stored.provenance
    assert restarted.decider.assess(topic, some) == app.decider.assess(topic, some)


def test_an_item_gets_the_same_opinion_alone_as_in_a_batch(jaguar_app, news):
    app = jaguar_app()
    news.teach(app, days=4)
    app.decider.refresh(topic_of(app))
    made = app.ingest(news.day(), "wire")
    assert len(made) >= 8
    for one in made:
        [alone] = app.decider.assess(topic_of(app), [app.item(topic_of(app).user, one.item_id)])
        assert (alone.verdict, alone.probability) == (one.verdict, pytest.approx(one.probability, abs=1e-4))


def test_editing_a_query_keeps_the_votes(jaguar_app, news, verdicts):
    news.teach(jaguar_app())
    edited = jaguar_app(query="jaguar OR puma")
    assert verdicts(edited, news.items(5, "cats", "puma")) == ["alert"] * 5
    assert "alert" not in verdicts(edited, news.items(5, "cars", "jaguar"))


def test_a_new_topic_learns_from_hits_that_arrived_before_it(jaguar_app, news):
    assert jaguar_app(query="tapir").ingest(news.day(each=10), "wire") == []
    app = jaguar_app()
    app.vote("ana", "jaguar", 1, True)
    examples, _ = app.decider.examples(topic_of(app))
    assert ((examples.hit & examples.sampled).sum(), examples.background.sum()) == (20, 60)


def test_a_topic_still_learns_once_retention_has_pruned_all_but_the_voted_items(jaguar_app, news, verdicts):
    app = jaguar_app()
    news.teach(app)
    assert retention.prune(app, time.time() + 1e9) >= 180
    restarted = jaguar_app()
    assert verdicts(restarted, news.items(5, "cats", "jaguar")) == ["alert"] * 5
    assert "alert" not in verdicts(restarted, news.items(5, "cars", "jaguar") + news.items(20, "food"))


def test_a_model_without_new_votes_is_renewed_as_the_stream_grows(jaguar_app, news):
    app = jaguar_app()
    news.teach(app, days=1)
    app.ingest(news.day(), "wire")
    assert models.get(app.db, topic_of(app).id).lsa_id is None
    for _ in range(3):
        app.ingest(news.day(each=10, others=35), "wire")
    assert models.get(app.db, topic_of(app).id).lsa_id is not None


def test_items_without_words_are_learned_from_and_judged(jaguar_app, verdicts):
    app = jaguar_app(query="source:wire")
    for one in app.ingest([Item(url=f"https://a.example/{number}", title="…") for number in range(9)], "wire"):
        app.vote("ana", "jaguar", one.item_id, True)
    assert verdicts(app, [Item(url="https://a.example/new")]) == ["alert"]
    assert app.decider.learned_words(topic_of(app)) == ([], [])


def test_a_stream_of_copies_gives_sound_probabilities(jaguar_app):
    app, text = jaguar_app(), " ".join(f"word{number}" for number in range(300))
    copies = [Item(url=f"https://a.example/{n}", title="" if n % 9 else "jaguar", text=text) for n in range(230)]
    for one in app.ingest(copies[:220], "wire")[:4]:
        app.vote("ana", "jaguar", one.item_id, True)
    [made] = app.ingest(copies[220:], "wire")
    assert made.verdict == "alert"
    assert 0.5 < made.probability <= 1


def test_reasons_and_learned_words_name_what_weighed(jaguar_app, news):
    app = jaguar_app()
    news.teach(app)
    cat = Item(
        url="https://a.example/1", title="Predator cubs", text="the rainforest habitat said today, wildlife prey"
    )
    car = Item(url="https://a.example/2", title="Jaguar sedan", text="the engine and the gearbox said today")
    found, held = (decisions.get(app.db, topic_of(app).id, one.item_id) for one in app.ingest([cat, car], "wire"))
    assert len(found.words) == 4
    assert set(found.words) <= {"predator", "cubs", "rainforest", "habitat", "wildlife", "prey"}
    assert set(held.words[:2]) < {"sedan", "engine", "gearbox"}
    liked, disliked = app.decider.learned_words(topic_of(app), 5)
    cats, cars = (" ".join(item.text for item in news.items(30, subject)) for subject in ("cats", "cars"))
    assert len(liked) == len(disliked) == 5
    assert all(word in cats and word not in cars for word in liked)
    assert all(word in cars and word not in cats for word in disliked)


def test_the_report_card_judges_what_was_predicted_before_each_vote(jaguar_app, news):
    app = jaguar_app()
    news.teach(app, days=1, each=10)
    found, held = app.ingest([news.item("cats"), news.item("cars", "jaguar")], "wire")
    assert found.verdict == "alert" != held.verdict
    for one in (found, held):
        app.vote("ana", "jaguar", one.item_id, True)
    app.ingest(news.items(1, "banks"), "wire")
    card = report_card(app.db, topic_of(app))
    assert (card.votes, card.relevant, card.precision) == (22, 12, 11 / 21)
    assert card.added == card.held == VotedDecisions(items=1, voted=1, relevant=1)
