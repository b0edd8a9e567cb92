"""`evaluate`, `tune` and `suggest` on a topic's votes."""

import json
import random

import numpy as np
import pytest
from scipy.sparse import csr_array

from alertd import Item
from alertd.learning.classifiers.corpus import Parts
from alertd.learning.classifiers.methods import METHODS
from alertd.learning.classifiers.rankers import fit_ranker
from alertd.learning.classifiers.spec import WORD_OPTIONS, parse_setup
from alertd.query.rule import Rule
from alertd.store import items
from alertd.workbench.suggest import suggest
from alertd.workbench.voted import TopicVotes

CONFIG = """
    [sources.wire]
    [sources.secret]
    users = {readers}
    [users.bob]
    email = "bob@example.org"
    [users.ana]
    email = "ana@example.org"
    [users.ana.topics.oil]
    query = "{query}"  # hers
    {more}
"""


@pytest.fixture
def start(open_app):
    return lambda query="oil", more="", readers='["ana"]': open_app(
        CONFIG.format(query=query, more=more, readers=readers)
    )


def bring(app, texts, source="wire"):
    """Ingests the texts, and gives their ids."""
    first = items.next_id(app.db)
    app.ingest([Item(url=f"https://a.example/{first + n}", text=text) for n, text in enumerate(texts)], source)
    return list(range(first, first + len(texts)))


def vote(app, ids, relevant):
    for item_id in ids:
        app.vote("ana", "oil", item_id, relevant)


@pytest.fixture
def teach(write_text):
    """The reader wants energy, which says oil or petroleum, and not the olive oil of farming."""

    def run(app, source="wire"):
        bring(app, [write_text(subject) for subject in ["sport", "farming"] * 100])
        vote(app, bring(app, [f"oil {write_text('energy')}" for _ in range(40)])[:15], True)
        vote(app, bring(app, [f"olive oil {write_text('farming')}" for _ in range(30)])[:12], False)
        vote(app, bring(app, [f"petroleum {write_text('energy')}" for _ in range(30)], source)[:8], True)
        return app

    return run


def topic_of(app):
    return app.roster.topic("ana", "oil")


@pytest.mark.parametrize("command", ["evaluate", "tune", "suggest"])
def test_too_few_votes_get_a_plain_message(start, cli, command):
    app = start()
    assert "ana/oil has 0 yes and 0 no" in cli(command, "ana/oil", status=2).stderr
    vote(app, bring(app, ["oil a", "oil b"]), True)
    assert "too few votes to tell: ana/oil has 2 yes" in cli(command, "ana/oil", status=2).stderr


def test_a_topic_is_measured_beside_its_rule(start, teach, cli, tmp_path):
    teach(start())
    lines = cli("evaluate", "ana/oil", "--json", "--folds", 2, "--report", tmp_path / "report.html").stdout.splitlines()
    found = {line["classifier"]: line for line in map(json.loads, lines)}
    assert found["rule"]["confusion"] == [[0, 12], [8, 15]]
    assert found["auto"]["accuracy"] > 0.8
    assert "Nothing to draw" not in (tmp_path / "report.html").read_text()


def test_a_topic_refuses_features_that_the_daemon_lacks(start, teach, cli):
    teach(start())
    assert "not for topics" in cli("evaluate", "ana/oil", "-c", "knn forms=words", status=2).stderr
    assert "knn subset=cfs" in cli("evaluate", "ana/oil", "-c", "knn", "--subset", "cfs", "--folds", 2).stdout


@pytest.mark.parametrize("classifier", ["auto", "knn k=3", "linear-svm weighting=binary vocabulary=40"])
def test_what_is_measured_is_what_the_daemon_runs(start, teach, classifier):
    app = teach(start(more=f'classifier = "{classifier}"'))
    topic = topic_of(app)
    app.decider.refresh(topic)
    stored = [vote.stored for vote in app.decider.examples(topic)[1]]
    daemon = [one.probability - (one.verdict != "alert") for one in app.decider.assess(topic, stored)]
    subject, every = TopicVotes(app, topic), np.arange(len(stored))
    same, other = (subject.predict(parse_setup(one), Parts(every, every)).scores[:, 1] for one in (classifier, "tree"))
    assert same == pytest.approx(daemon, abs=1e-3)
    assert other != pytest.approx(daemon, abs=1e-3)


@pytest.mark.parametrize("name", METHODS)
def test_every_classifier_ranks_by_weighted_examples(name):
    vectors = csr_array(np.eye(2)[[0, 0, 1, 1] * 6])
    ranker = fit_ranker(name, vectors, [True, False] * 12, [1, 0.01, 0.01, 1] * 6)
    first, second = ranker.scores(vectors[1:3])
    assert first > second
    assert fit_ranker(name, vectors, [True] * 24, np.ones(24)).scores(vectors[:2]).tolist() == [0, 0]


def test_tune_changes_nothing_when_auto_is_as_good(start, teach, cli, tmp_path):
    teach(start())
    before = (tmp_path / "config.toml").read_text()
    assert "None beats auto" in cli("tune", "ana/oil", "--apply", "-c", "multinomial-nb", "--folds", 2).stdout
    assert (tmp_path / "config.toml").read_text() == before


def test_a_real_winner_is_written_only_on_request_and_then_decides(start, cli, write_text, tmp_path):
    app, chance = start(), random.Random(0)
    wanted, unwanted = ["oil north said east", "oil south said west"], ["oil north said west", "oil south said east"]
    bring(app, [write_text("sport") for _ in range(100)])
    for text in chance.choices(wanted + unwanted, k=120):
        vote(app, bring(app, [text]), text in wanted)
    assert "Add --apply" in cli("tune", "ana/oil", "-c", "knn k=5", "--folds", 3).stdout
    assert "classifier" not in (tmp_path / "config.toml").read_text()
    assert json.loads(cli("tune", "ana/oil", "-c", "knn k=5", "--folds", 3, "--apply", "--json").stdout)["applied"]
    assert '# hers\nclassifier = "knn k=5"' in (tmp_path / "config.toml").read_text()
    app.reload()
    later = app.ingest(
        [Item(url=f"https://b.example/{n}", text=text) for n, text in enumerate(wanted + unwanted)], "wire"
    )
    assert [decision.verdict == "alert" for decision in later] == [True, True, False, False]


@pytest.mark.parametrize("more", ["", 'mode = "exact"'])
def test_the_first_suggestion_mends_both_kinds_of_mistake(start, teach, write_text, more):
    app = teach(start(more=more))
    best, *others = suggest(app, topic_of(app))
    rule = Rule(best.query, "en")
    assert all(rule.matches(Item(text=f"{word} {write_text('energy')}")) for word in ("oil", "petroleum"))
    assert not rule.matches(Item(text=f"olive oil {write_text('farming')}"))
    assert [("petroleum" in one.item.text) for one in best.adds] == [True] * 3
    assert [("olive" in one.item.text) for one in best.drops] == [True] * 3
    assert best.gain > others[0].gain > 0.01


@pytest.mark.parametrize("subset", WORD_OPTIONS["subset"][1:])
def test_suggest_takes_the_other_scorers_and_searches(start, teach, cli, subset):
    teach(start())
    first = cli("suggest", "ana/oil", "--subset", subset, "--search", "best-first", "--json").stdout.splitlines()[0]
    assert json.loads(first)["gain"] > 0.05


def test_a_suggestion_keeps_the_limits_of_the_rule(start, teach):
    app = teach(start(query="oil -tanker"))
    suggestions = suggest(app, topic_of(app))
    assert any(one.adds for one in suggestions)
    assert all(Rule(one.query, "en").ruled_out_by(Item(text="tanker")) == "-tanker" for one in suggestions)


def test_a_rule_that_is_right_gets_no_suggestion(start, write_text, cli):
    app = start()
    bring(app, [write_text(subject) for subject in ["sport", "farming"] * 100])
    vote(app, bring(app, [f"oil {write_text('energy')}" for _ in range(40)])[:20], True)
    assert "No edit" in cli("suggest", "ana/oil").stdout


def test_no_word_comes_from_a_source_that_the_user_may_no_longer_see(start, teach):
    app = teach(start(), source="secret")
    assert "petroleum" in repr(suggest(app, topic_of(app)))
    app = start(readers='["bob"]')
    left = suggest(app, topic_of(app))
    assert left
    assert "petroleum" not in repr(left)
