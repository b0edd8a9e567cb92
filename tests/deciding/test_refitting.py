import json

import pytest

from alertd.deciding import trainer
from alertd.store import models
from tests.support.programs import wait_until

OTHER = '[users.ana.topics.banks]\nquery = "mortgage"'


def problems(cli):
    rows = map(json.loads, cli("status", "--json").stdout.splitlines())
    return [row["problem"] for row in rows if row["kind"] == "learning"]


def break_fits(monkeypatch):
    monkeypatch.setattr(trainer, "fit_topic", lambda *_, **__: 1 / 0)


def test_a_topic_whose_first_fit_raises_follows_its_rule_and_says_so(jaguar_app, news, verdicts, monkeypatch, cli):
    app = jaguar_app(OTHER)
    break_fits(monkeypatch)
    news.teach(app)
    assert verdicts(app, news.items(3, "cars", "jaguar")) == ["alert"] * 3
    assert verdicts(app, news.items(1, "banks", "mortgage"), "banks") == ["alert"]
    [problem] = problems(cli)
    assert problem.startswith("ana/jaguar: learning failed, so its query alone decides") and "ZeroDivision" in problem


def test_a_topic_whose_fit_raises_keeps_its_last_model_until_one_succeeds(jaguar_app, news, verdicts, cli):
    news.teach(app := jaguar_app())
    [cat] = app.ingest(news.items(1, "cats", "jaguar"), "wire")
    with pytest.MonkeyPatch.context() as patch:
        break_fits(patch)
        app.vote("ana", "jaguar", cat.item_id, True)
        for process in (app, jaguar_app()):
            assert "alert" not in verdicts(process, news.items(3, "cars", "jaguar"))
        assert "its last model decides" in cli("status").stdout
    app.vote("ana", "jaguar", cat.item_id, None)
    app.ingest(news.items(1, "food"), "wire")
    assert problems(cli) == []


def test_a_damaged_stored_model_stops_nothing(jaguar_app, news, verdicts):
    news.teach(app := jaguar_app(OTHER))
    app.decider.refit()
    with app.db.write():
        app.db.execute("UPDATE models SET dense = x'0000803f'")
    assert verdicts(jaguar_app(OTHER), news.items(1, "banks", "mortgage"), "banks") == ["alert"]


def test_a_vote_is_fitted_in_the_background_so_the_next_batch_need_not(jaguar_app, news, verdicts, monkeypatch, cli):
    news.teach(app := jaguar_app())
    topic_id = app.roster.topic("ana", "jaguar").id
    wait_until(
        lambda: (stored := models.get(app.db, topic_id)) and stored.revision == models.revision(app.db, topic_id)
    )
    break_fits(monkeypatch)
    assert verdicts(app, news.items(3, "cats", "jaguar")) == ["alert"] * 3 and problems(cli) == []
